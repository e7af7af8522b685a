#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "catalog/catalog.h"
#include "engine/flows/node_performer.h"
#include "model/automation/app_code.h"

namespace lockstep::engine {

// A function of an app's runtime module.
struct AppFunction {
  std::shared_ptr<const model::AppCode> code;
  std::string handler;

  scripts::FunctionRun run_for(scripts::FunctionCaller caller, std::chrono::milliseconds time) const {
    return {{code->key, code->source}, handler, caller, time, time};
  }
};

// That of the package of `user`, which may be null, or else of any app. Nothing if there is none.
std::optional<AppFunction> find_function(const catalog::Catalog& catalog, const std::string& name,
                                         const catalog::LiveItem* user);

// Why a function did not return. Empty if it did.
std::string failure_of(const std::string& name, const scripts::Outcome& outcome);

// The `script` node, which calls a function that has no access to records.
class ScriptNode final : public NodePerformer {
 public:
  explicit ScriptNode(NodeRegistry& registry) { registry.performers[model::NodeKind::script] = this; }

  flow::NodeResult perform(UnitOfWork& unit, const plan::Context& context, const NodeCall& call) const override;
};

}  // namespace lockstep::engine
