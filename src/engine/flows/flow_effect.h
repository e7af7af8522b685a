#pragma once

#include "engine/transaction/record_change.h"

namespace lockstep::engine {

// Queues a start for each record flow that a change matches. The task commits with the write, so none is lost, and none
// runs for a write that rolled back.
class FlowEffect final : public ChangeEffect {
 public:
  EffectKind kind() const override { return EffectKind::flows; }
  bool observes(const catalog::Catalog& catalog, const model::ObjectSchema& object,
                model::RecordOperation operation) const override;
  void append(const RecordChange& change, UnitOfWork& unit, sql::Statements& round) const override;
};

}  // namespace lockstep::engine
