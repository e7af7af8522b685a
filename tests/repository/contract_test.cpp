#include "repository_contract/contract.h"

#include "repository/cache.h"
#include "repository/filesystem.h"
#include "repository/fixtures.h"
#include "repository/layered.h"
#include "repository/memory.h"

namespace lockstep::repository_contract {
namespace {

Subject memory() { return {std::make_shared<repository::MemoryRepository>(), "acme"}; }

Subject filesystem() {
  struct OnDisk {
    repository::TemporaryDirectory directory;
    repository::FilesystemRepository files{directory.path() / "root", {.org = "acme"}};
  };
  const auto on_disk = std::make_shared<OnDisk>();
  return {{on_disk, &on_disk->files}, "acme"};
}

Subject layered() {
  const std::vector<repository::Layer> layers{{"overlay", memory().repository}, {"base", memory().repository, true}};
  return {std::make_shared<repository::LayeredRepository>(layers), "acme"};
}

Subject cached(const Subject& source, const repository::CacheLimits& limits = {}) {
  return {std::make_shared<repository::CachedRepository>(source.repository, limits), source.org};
}

INSTANTIATE_TEST_SUITE_P(
    Library, RepositoryContract,
    testing::Values(Implementation{"memory", memory}, Implementation{"filesystem", filesystem},
                    Implementation{"layered", layered}, Implementation{"cache", [] { return cached(memory()); }},
                    Implementation{"small_cache_over_files", [] { return cached(filesystem(), {.entries = 2}); }}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace lockstep::repository_contract
