#include "model/fields/secret_key.h"

#include <gtest/gtest.h>

namespace lockstep::model {
namespace {

TEST(SecretKey, OpensOnlyWhatItSealedForThatPlace) {
  const SecretKey key = SecretKey::parse(std::string(64, 'a')).value();
  const std::string sealed = key.seal("hunter2", "vault.pin");
  EXPECT_EQ(key.open(sealed, "vault.pin"), "hunter2");
  EXPECT_NE(key.seal("hunter2", "vault.pin"), sealed);

  std::string altered = sealed;
  altered[20] = altered[20] == 'A' ? 'B' : 'A';
  EXPECT_EQ(key.open(altered, "vault.pin"), std::nullopt);
  EXPECT_EQ(key.open(sealed.substr(0, 16), "vault.pin"), std::nullopt);
  EXPECT_EQ(key.open(sealed, "vault.other"), std::nullopt);
  EXPECT_EQ(SecretKey::parse(std::string(64, 'b')).value().open(sealed, "vault.pin"), std::nullopt);
}

TEST(SecretKey, NeedsSixtyFourHexDigits) {
  for (const std::string& text : {std::string(), std::string(62, 'a'), std::string(64, 'g')}) {
    EXPECT_FALSE(SecretKey::parse(text).has_value()) << text;
  }
}

}  // namespace
}  // namespace lockstep::model
