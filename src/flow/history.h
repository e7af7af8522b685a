#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "flow/variables.h"
#include "model/automation/flow.h"

namespace lockstep::flow {

// What a node has touched.
struct Effects {
  std::int64_t selected = 0;    // Rows read.
  std::int64_t acted = 0;       // Rows written.
  std::int64_t unmeasured = 0;  // Calls to other systems.
};

// The steps of one run and their summary. It keeps the first 200 steps and the last failure, and counts them all.
class History {
 public:
  // Which step is meant. Nothing for one that is not kept.
  using StepNumber = std::optional<std::size_t>;

  History() = default;
  History(json::Array steps, const json::Value& summary);

  // `place` says which region the step is in.
  StepNumber begin(const model::FlowNode& node, const json::Object& place, base::Instant now);
  void succeed(const model::FlowNode& node, StepNumber step, const Effects& effects, base::Instant now);
  void fail(const model::FlowNode& node, StepNumber step, const NodeFailure& failure, base::Instant now);
  void skip(const model::FlowNode& from, const model::FlowEdge& edge, const model::FlowNode& target,
            const json::Object& place, base::Instant now);

  // `edge` is empty for the node's fault edge.
  void follow(const model::FlowNode& from, const std::string& edge, const std::string& target);

  // For what a subflow did.
  void add(const model::FlowNode& node, const Effects& effects);

  const json::Array& steps() const { return steps_; }
  json::Object summary() const;
  Effects effects() const;
  std::int64_t skipped() const;

 private:
  struct Tally {
    std::string node;
    std::string type;
    std::int64_t runs = 0;
    std::int64_t failures = 0;
    std::int64_t skipped = 0;
    Effects effects;
  };

  // How often an edge was taken, or how often it was not.
  struct EdgeCount {
    std::string node;
    std::string target;
    std::string edge;
    std::int64_t times = 0;
  };

  static void count_edge(std::vector<EdgeCount>& counts, const std::string& node, const std::string& edge,
                         const std::string& target);
  static std::vector<EdgeCount> read_counts(const json::Value& entries, std::string_view key);
  static json::Array write_counts(const std::vector<EdgeCount>& counts, std::string_view key);

  Tally& tally_of(const model::FlowNode& node);
  StepNumber append(const model::FlowNode& node, const json::Object& place, base::Instant now);
  json::Object& end(std::size_t step, std::string_view status, base::Instant now);

  json::Array steps_;
  std::vector<Tally> tallies_;
  std::vector<EdgeCount> gates_;
  std::vector<EdgeCount> taken_;
};

}  // namespace lockstep::flow
