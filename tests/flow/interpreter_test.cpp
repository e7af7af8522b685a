#include "flow/interpreter.h"

#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "flow/start.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::flow {
namespace {

using testing::ElementsAre;

// Nodes and edges are given as the JSON inside their lists. The start node is added.
std::shared_ptr<const model::Flow> flow_of(std::string_view nodes, std::string_view edges, std::string_view rest = "") {
  json::Object body = json::parse(fmt::format(R"({{"name": "f", "label": "F", "type": "autolaunched", {}
      "nodes": [{{"id": "start", "type": "start", "label": "S"}}, {}], "edges": [{}]}})",
                                              rest, nodes, edges))
                          .object();
  model::Issues issues;
  std::shared_ptr<const model::Flow> flow = model::compile_flow(body, issues);
  if (!flow) throw std::invalid_argument(model::summarize(issues));
  return flow;
}

std::string node(std::string_view id, std::string_view type, std::string_view config) {
  return fmt::format(R"({{"id": "{0}", "type": "{1}", "label": "{0}", "config": {{{2}}}}})", id, type, config);
}

// A node that is performed, and shows as this text.
std::string note(std::string_view id, std::string_view text) {
  return node(id, "create_record", fmt::format(R"("objectName": "log", "fields": {{"text": "{}"}})", text));
}

std::string edge(std::string_view source, std::string_view target, std::string_view rest = "") {
  return fmt::format(R"({{{2} "id": "{0}_{1}", "source": "{0}", "target": "{1}"}})", source, target, rest);
}

std::string region(std::string_view only_node) { return fmt::format(R"({{"nodes": [{}], "edges": []}})", only_node); }

template <typename... Parts>
std::string list(const Parts&... parts) {
  return base::join(std::vector<std::string>{parts...}, ", ");
}

// Runs a flow to its end, resuming each pause. A note fails if its text starts with "bad".
class Driver final : public Environment {
 public:
  explicit Driver(std::shared_ptr<const model::Flow> flow) : flow_(std::move(flow)) {}

  // Gives the notes and the pauses, and then the status of each run. Whenever `is_stored` says so, all that is kept of
  // the run is its stored form.
  std::vector<std::string> run(const std::function<bool()>& is_stored = [] { return false; }) {
    RunStack stack;
    stack.runs.push_back(new_run("run", flow_, {}, {}));
    while (!stack.runs.empty()) {
      take_step(stack);
      if (stack.runs.empty() || !is_stored()) continue;
      stack = stack_from_json(json::parse(json::to_string(to_json(stack))),
                              [&](const std::string&, const std::string&) { return flow_; });
    }
    return std::exchange(trace_, {});
  }

  expr::Clock clock() override { return {}; }
  const json::Value& user() override { return user_; }
  std::string new_run_id() override { return "run"; }
  double chance() override { return 0; }
  std::shared_ptr<const model::Flow> find_flow(const std::string&) override { return flow_; }

 private:
  void take_step(RunStack& stack) {
    Interpreter interpreter(stack, *this);
    Next next = interpreter.advance();
    while (std::holds_alternative<Turn>(next)) next = interpreter.advance();
    if (const auto* perform = std::get_if<Perform>(&next)) {
      trace_.push_back((*perform->config)["fields"]["text"].string());
      trace_.back().starts_with("bad") ? interpreter.fail(NodeFailure("No.")) : interpreter.complete({});
    } else if (std::holds_alternative<Pause>(next)) {
      trace_.emplace_back("pause");
      interpreter.resume({});
    }
    for (const FlowRun& ended : interpreter.take_ended()) trace_.emplace_back(name_of(ended.status));
  }

  std::shared_ptr<const model::Flow> flow_;
  json::Value user_;
  std::vector<std::string> trace_;
};

TEST(Interpreter, FollowsEachTrueEdgeToItsEndAndDefaultsOnlyIfNoneWas) {
  const auto flow = flow_of(list(note("a", "a"), note("b", "b"), note("c", "c"), note("d", "d"), note("e", "e")),
                            list(edge("start", "e"), edge("start", "d", R"("isDefault": true,)"),
                                 edge("start", "a", R"("condition": "true",)"), edge("a", "b"),
                                 edge("start", "c", R"("condition": "1 < 2",)")));
  EXPECT_THAT(Driver(flow).run(), ElementsAre("a", "b", "c", "e", "completed"));
}

TEST(Interpreter, StopsAPathWhoseChosenLabelHasNoEdge) {
  const auto flow =
      flow_of(list(node("d", "decision", R"("conditions": [{"label": "yes", "expression": "false"}])"), note("a", "a")),
              list(edge("start", "d"), edge("d", "a", R"("label": "yes",)")));
  EXPECT_THAT(Driver(flow).run(), ElementsAre("completed"));
}

TEST(Interpreter, AppliesTheStrategyToAFailureThatNothingHandles) {
  const auto run_with = [](std::string_view handling) {
    return Driver(flow_of(list(note("a", "a"), note("b", "bad"), note("c", "c")),
                          list(edge("start", "a"), edge("a", "b"), edge("b", "c")),
                          fmt::format(R"("errorHandling": {{{}}},)", handling)))
        .run();
  };
  EXPECT_THAT(run_with(R"("strategy": "fail")"), ElementsAre("a", "bad", "failed"));
  EXPECT_THAT(run_with(R"("strategy": "continue")"), ElementsAre("a", "bad", "c", "completed"));
  EXPECT_THAT(run_with(R"("strategy": "retry", "maxRetries": 1)"), ElementsAre("a", "bad", "failed", "bad", "failed"));
}

TEST(Interpreter, EndsACycleThatNeverWould) {
  const auto flow = flow_of(list(note("a", "a"), note("b", "b")),
                            list(edge("start", "a"), edge("a", "b"), edge("b", "a", R"("type": "back",)")));
  const std::vector<std::string> trace = Driver(flow).run();
  EXPECT_EQ(std::ranges::count(trace, "a"), 100);
  EXPECT_EQ(trace.back(), "failed");
}

TEST(Interpreter, GoesOnAlikeWhereverARunIsStored) {
  const std::string guarded = node("guard", "try_catch",
                                   fmt::format(R"("try": {}, "catch": {}, "retry": {{"maxRetries": 1}})",
                                               region(note("risk", "{item}!")), region(note("mend", "mended {item}"))));
  const auto flow =
      flow_of(list(node("each", "loop", fmt::format(R"("collection": ["a", "bad", "c"], "body": {})", region(guarded))),
                   node("hold", "wait", R"("eventType": "manual")"),
                   node("both", "parallel",
                        fmt::format(R"("branches": [{}, {}])", region(note("l", "l")), region(note("r", "r")))),
                   note("last", "bad end"), note("fault", "{$error.nodeId} failed"), note("side", "side")),
              list(edge("start", "each"), edge("each", "hold"), edge("each", "side"), edge("hold", "both"),
                   edge("both", "last"), edge("last", "fault", R"("type": "fault",)")));
  const std::vector<std::string> expected = Driver(flow).run();
  EXPECT_THAT(expected, ElementsAre("a!", "bad!", "bad!", "mended bad", "c!", "pause", "l", "r", "bad end",
                                    "last failed", "side", "completed"));
  EXPECT_EQ(Driver(flow).run([] { return true; }), expected);
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random(seed);
    EXPECT_EQ(Driver(flow).run([&] { return random() % 2 == 0; }), expected) << seed;
  }
}

}  // namespace
}  // namespace lockstep::flow
