#include <gtest/gtest.h>

#include "hooks/sandbox.h"

int main(int argc, char** argv) {
  lockstep::hooks::serve_if_child(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
