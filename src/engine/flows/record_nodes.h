#pragma once

#include "engine/flows/node_performer.h"

namespace lockstep::engine {

// The four nodes that read and write records, through the same path as every other writer.
class RecordNodes final : public NodePerformer {
 public:
  explicit RecordNodes(NodeRegistry& registry);

  bool writes_foreign(const catalog::Catalog& catalog, const NodeCall& call) const override;
  flow::NodeResult perform(UnitOfWork& unit, const plan::Context& context, const NodeCall& call) const override;
};

}  // namespace lockstep::engine
