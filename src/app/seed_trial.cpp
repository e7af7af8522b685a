#include "app/seed_trial.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fmt/format.h>

#include "app/node.h"
#include "base/log.h"
#include "base/scope_exit.h"
#include "engine/install/installer.h"

namespace lockstep::app {

std::vector<std::string> find_unloadable_seeds(const model::Artifact& artifact) {
  if (artifact.seeds.empty()) return {};
  log::set_level(log::Level::error);
  try {
    std::string folder = std::filesystem::temp_directory_path() / "lockstep-check-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) throw std::system_error(errno, std::generic_category(), folder);
    const base::ScopeExit clean_up([&] {
      std::error_code ignored;
      std::filesystem::remove_all(folder, ignored);
    });
    ServeOptions options;
    options.database = fmt::format("file:{}/seeds.db", folder);
    options.data_directory = folder;
    Node node(options);
    return engine::try_seeds(node.engine().fence, artifact);
  } catch (const std::exception& error) {
    return {fmt::format("the seeds could not be tried: {}", error.what())};
  }
}

}  // namespace lockstep::app
