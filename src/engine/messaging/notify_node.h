#pragma once

#include "engine/flows/node_performer.h"

namespace lockstep::engine {

// The `notify` node. An inbox is in the database, so its messages commit with the run, and each is there exactly once.
class NotifyNode final : public NodePerformer {
 public:
  explicit NotifyNode(NodeRegistry& registry) { registry.performers[model::NodeKind::notify] = this; }

  flow::NodeResult perform(UnitOfWork& unit, const plan::Context& context, const NodeCall& call) const override;
};

}  // namespace lockstep::engine
