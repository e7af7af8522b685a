#pragma once

#include <exception>
#include <optional>
#include <vector>

#include "engine/flows/node_performer.h"
#include "engine/flows/run_progress.h"

namespace lockstep::engine {

// Someone else has resumed or cancelled the run since it was read.
class RunMoved : public std::exception {};

// Where a transaction has left its run.
struct RunStop {
  enum class Kind {
    ruled_out,  // Its start condition does not hold, or its flow is gone. There is no run.
    ended,
    paused,
    unfinished,  // Its task goes on, here if it is still held.
  };

  Kind kind = Kind::unfinished;
  std::optional<flow::FlowRun> ended;  // The outermost run.
  json::Value screen;
  std::chrono::milliseconds backoff{0};  // To wait before it goes on.
  bool needs_outside_work = false;       // Its next node has no place in this transaction.
};

// How a failing node is undone.
enum class NodeUndo {
  // It is not: the transaction is rolled back with store::DeferredFailed, to be run again with savepoints. Most runs
  // have no such node, so they need no subtransaction, and their last writes go in the round that commits.
  by_rerun,
  by_savepoint,
};

// One transaction of a run: from where it stands until it ends, pauses, has to wait, or has gone on for long. The
// nodes' writes commit with the run's new state and with the task's new token, so each step changes the database
// exactly once.
class RunTransaction final : private flow::Environment {
 public:
  // The references must outlive this. The context's caller is the run's user.
  RunTransaction(UnitOfWork& unit, const plan::Context& context, const NodeRegistry& nodes, RunProgress& progress,
                 NodeUndo undo);

  // Call it once. It changes the progress, also when it throws. Suspends.
  RunStop run(HeldTask& held, const TaskTerms& terms);

 private:
  expr::Clock clock() override;
  const json::Value& user() override { return user_; }
  std::string new_run_id() override;
  double chance() override;
  std::shared_ptr<const model::Flow> find_flow(const std::string& name) override;

  void take_news();
  void begin(FlowStart start);
  flow::Next advance();
  void perform(const NodePerformer& performer, const NodeCall& call);
  RunStop commit(const flow::Next& next, HeldTask& held, const TaskTerms& terms);

  UnitOfWork& unit_;
  const plan::Context& context_;
  const NodeRegistry& nodes_;
  RunProgress& progress_;
  const NodeUndo undo_;
  const net::Clock::time_point opened_ = net::Clock::now();
  const std::int64_t earlier_steps_ = progress_.stack.steps;
  const bool has_news_ = !std::holds_alternative<std::monostate>(progress_.news);
  json::Value user_;
  flow::Interpreter interpreter_{progress_.stack, *this};
  std::vector<flow::FlowRun> ended_;
  std::size_t savepoints_ = 0;
};

// Performs a node, and gives what came of it. Only what would end the whole transaction is thrown.
std::variant<flow::NodeResult, flow::NodeFailure> try_node(UnitOfWork& unit, const plan::Context& context,
                                                           const NodePerformer& performer, const NodeCall& call);

}  // namespace lockstep::engine
