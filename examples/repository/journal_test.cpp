#include "journal.h"

#include "repository_contract/contract.h"
#include "repository_contract/support.h"

namespace {

namespace contract = lockstep::repository_contract;
using contract::RepositoryContract;

contract::Subject empty_journal() { return {std::make_shared<example::Journal>(), "acme"}; }

INSTANTIATE_TEST_SUITE_P(Example, RepositoryContract,
                         testing::Values(contract::Implementation{"journal", empty_journal}),
                         testing::PrintToStringParamName());

TEST(Journal, FindsOldVersionsByHash) {
  example::Journal journal;
  const lockstep::repository::Ref ref{"acme", "doc", "a"};
  const std::string old = contract::save(journal, ref, contract::body(1)).hash;
  contract::save(journal, ref, contract::body(2));
  EXPECT_EQ(journal.get_by_hash(ref, old).value().body, contract::body(1));
}

}  // namespace
