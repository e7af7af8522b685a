#include "base/spool.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace lockstep::base {
namespace {

TEST(Spool, GivesBackWhatItTookOnEitherSideOfItsMemory) {
  for (const int lines : {0, 10, 400'000}) {
    Spool spool;
    std::string wanted;
    for (int i = 0; i < lines; ++i) {
      const std::string line = std::to_string(i) + "\n";
      spool.append(line);
      wanted += line;
    }
    EXPECT_EQ(spool.is_in_memory(), lines < 100);

    Spool moved = std::move(spool);
    std::string read;
    EXPECT_TRUE(moved.read([&](std::string_view piece) { return !read.append(piece).empty(); }));
    EXPECT_TRUE(read == wanted) << lines;
    EXPECT_TRUE(moved.view() == wanted) << lines;
  }
}

TEST(Spool, RefusesWhatPassesItsLimit) {
  Spool spool(4);
  spool.append("1234");
  EXPECT_THROW(spool.append("5"), Error);
  EXPECT_EQ(spool.view(), "1234");
}

}  // namespace
}  // namespace lockstep::base
