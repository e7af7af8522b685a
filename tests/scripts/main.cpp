#include <gtest/gtest.h>

#include "scripts/sandbox.h"

int main(int argc, char** argv) {
  lockstep::scripts::serve_if_child(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
