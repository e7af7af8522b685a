#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <string>

#include <gtest/gtest.h>

#include "repository/repository.h"

// The tests that every repository must pass. To run them on yours:
//
//   using lockstep::repository_contract::RepositoryContract;
//   INSTANTIATE_TEST_SUITE_P(Mine, RepositoryContract, testing::Values(Implementation{"mine", make_mine}),
//                            testing::PrintToStringParamName());
//
// They use one organization, ask get_by_hash for the current version only, and let seq start anywhere and jump.
namespace lockstep::repository_contract {

struct Subject {
  // Empty, and used from several threads. It is released after the test, so its deleter can clean up.
  std::shared_ptr<repository::Repository> repository;
  std::string org;
};

struct Implementation {
  std::string name;               // Letters, digits and underscores.
  std::function<Subject()> make;  // Called once for each test. It may call GTEST_SKIP() through a void function.
};

std::ostream& operator<<(std::ostream& out, const Implementation& implementation);

class RepositoryContract : public testing::TestWithParam<Implementation> {
 protected:
  void SetUp() override;

  repository::Repository& repo() const { return *subject_.repository; }
  const std::string& org() const { return subject_.org; }
  repository::Ref doc(const std::string& name) const { return {org(), "doc", name}; }
  repository::Ref view(const std::string& name) const { return {org(), "view", name}; }

 private:
  Subject subject_;
};

}  // namespace lockstep::repository_contract
