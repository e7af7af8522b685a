#include "flow/history.h"

#include <algorithm>

namespace lockstep::flow {
namespace {

constexpr std::size_t kMostSteps = 200;

json::Object new_step(const model::FlowNode& node, base::Instant now) {
  const std::string time = base::format_instant(now);
  std::vector<json::Member> members;
  members.reserve(8);
  members.push_back({"nodeId", node.id});
  members.push_back({"nodeType", node.type->name});
  members.push_back({"status", "success"});
  members.push_back({"startedAt", time});
  members.push_back({"completedAt", time});
  members.push_back({"durationMs", 0});
  return json::Object(std::move(members));
}

void add_counts(json::Object& entry, const Effects& effects) {
  if (effects.selected > 0) entry.set("selected", effects.selected);
  if (effects.acted > 0) entry.set("acted", effects.acted);
  if (effects.unmeasured > 0) entry.set("unmeasured", effects.unmeasured);
}

void add_up(Effects& sum, const Effects& more) {
  sum.selected += more.selected;
  sum.acted += more.acted;
  sum.unmeasured += more.unmeasured;
}

}  // namespace

History::History(json::Array steps, const json::Value& summary)
    : steps_(std::move(steps)),
      gates_(read_counts(summary["gates"], "skipped")),
      taken_(read_counts(summary["edges"], "taken")) {
  for (const json::Value& node : summary["nodes"].array()) {
    const auto count = [&](std::string_view key) { return node[key].integer().value_or(0); };
    tallies_.push_back({node["nodeId"].string(), node["nodeType"].string(), count("runs"), count("failures"),
                        count("skipped"), Effects{count("selected"), count("acted"), count("unmeasured")}});
  }
}

History::StepNumber History::begin(const model::FlowNode& node, const json::Object& place, base::Instant now) {
  ++tally_of(node).runs;
  return append(node, place, now);
}

void History::succeed(const model::FlowNode& node, StepNumber step, const Effects& effects, base::Instant now) {
  add(node, effects);
  if (!step) return;
  json::Object metrics;
  add_counts(metrics, effects);
  json::Object& entry = end(*step, "success", now);
  if (!metrics.empty()) entry.set("metrics", std::move(metrics));
}

void History::fail(const model::FlowNode& node, StepNumber step, const NodeFailure& failure, base::Instant now) {
  ++tally_of(node).failures;
  if (!step) {
    steps_.resize(std::min(steps_.size(), kMostSteps));
    steps_.emplace_back(new_step(node, now));
  }
  const char* code = failure.cause() == NodeFailure::Cause::duplicate ? "DUPLICATE_RECORD" : "NODE_FAILURE";
  end(step.value_or(steps_.size() - 1), "failure", now)
      .set("error", json::Object{{"code", code}, {"message", failure.what()}});
}

void History::skip(const model::FlowNode& from, const model::FlowEdge& edge, const model::FlowNode& target,
                   const json::Object& place, base::Instant now) {
  ++tally_of(target).skipped;
  count_edge(gates_, from.id, edge.id, target.id);
  if (const StepNumber step = append(target, place, now)) end(*step, "skipped", now);
}

void History::follow(const model::FlowNode& from, const std::string& edge, const std::string& target) {
  count_edge(taken_, from.id, edge, target);
}

void History::add(const model::FlowNode& node, const Effects& effects) { add_up(tally_of(node).effects, effects); }

json::Object History::summary() const {
  json::Array nodes;
  std::int64_t failed = 0;
  for (const Tally& tally : tallies_) {
    const char* unless_failed = tally.runs > 0 ? "success" : "skipped";
    json::Object entry{{"nodeId", tally.node},
                       {"nodeType", tally.type},
                       {"status", tally.failures > 0 ? "failure" : unless_failed},
                       {"runs", tally.runs},
                       {"failures", tally.failures},
                       {"skipped", tally.skipped}};
    add_counts(entry, tally.effects);
    nodes.emplace_back(std::move(entry));
    failed += tally.failures;
  }
  const Effects all = effects();
  json::Object summary{{"selected", all.selected},
                       {"acted", all.acted},
                       {"skipped", skipped()},
                       {"unmeasured", all.unmeasured},
                       {"failed", failed}};
  summary.set("nodes", std::move(nodes));
  summary.set("gates", write_counts(gates_, "skipped"));
  summary.set("edges", write_counts(taken_, "taken"));
  return summary;
}

Effects History::effects() const {
  Effects all;
  for (const Tally& tally : tallies_) add_up(all, tally.effects);
  return all;
}

std::int64_t History::skipped() const {
  std::int64_t count = 0;
  for (const Tally& tally : tallies_) count += tally.skipped;
  return count;
}

void History::count_edge(std::vector<EdgeCount>& counts, const std::string& node, const std::string& edge,
                         const std::string& target) {
  auto found = std::ranges::find_if(counts, [&](const EdgeCount& one) { return one.node == node && one.edge == edge; });
  if (found == counts.end()) found = counts.insert(found, {node, target, edge});
  ++found->times;
}

std::vector<History::EdgeCount> History::read_counts(const json::Value& entries, std::string_view key) {
  std::vector<EdgeCount> counts;
  for (const json::Value& entry : entries.array()) {
    counts.push_back({entry["nodeId"].string(), entry["targetNodeId"].string(), entry["edgeId"].string(),
                      entry[key].integer().value_or(0)});
  }
  return counts;
}

json::Array History::write_counts(const std::vector<EdgeCount>& counts, std::string_view key) {
  json::Array entries;
  for (const EdgeCount& one : counts) {
    json::Object entry{{"nodeId", one.node}, {"targetNodeId", one.target}};
    if (!one.edge.empty()) entry.set("edgeId", one.edge);
    entry.set(key, one.times);
    entries.emplace_back(std::move(entry));
  }
  return entries;
}

History::Tally& History::tally_of(const model::FlowNode& node) {
  const auto found = std::ranges::find(tallies_, node.id, &Tally::node);
  return found != tallies_.end() ? *found : tallies_.emplace_back(Tally{node.id, std::string(node.type->name)});
}

History::StepNumber History::append(const model::FlowNode& node, const json::Object& place, base::Instant now) {
  if (steps_.size() >= kMostSteps) return std::nullopt;
  json::Object& step = steps_.emplace_back(new_step(node, now)).edit_object();
  for (const auto& [key, value] : place) step.set(key, value);
  return steps_.size() - 1;
}

json::Object& History::end(std::size_t step, std::string_view status, base::Instant now) {
  json::Object& entry = steps_.at(step).edit_object();
  const base::Instant started = base::parse_instant(entry["startedAt"].string()).value_or(now);
  entry.set("status", status);
  if (now <= started) return entry;
  entry.set("completedAt", base::format_instant(now));
  entry.set("durationMs", (now - started).count());
  return entry;
}

}  // namespace lockstep::flow
