#include "model/automation/flow_trigger.h"

#include <array>
#include <cstdlib>

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::model {
namespace {

void read_record_event(const DefinitionReader& config, FlowTrigger& trigger) {
  const std::vector<std::string_view> words = base::split(trigger.event, '-');
  const bool is_known = words.size() == 3 && words[0] == "record" && base::has_word("before after", words[1]) &&
                        base::has_word("create insert update delete write", words[2]);
  if (!is_known) {
    return config.break_rule(config.path_of("triggerType"), "flow-trigger-unknown-event",
                             fmt::format("'{}' is no event. Write record-before- or record-after-, and then create, "
                                         "update, delete or write.",
                                         trigger.event));
  }
  trigger.kind = TriggerKind::record_change;
  trigger.is_before = words[1] == "before";
  if (base::has_word("create insert write", words[2])) trigger.operations.push_back(RecordOperation::create);
  if (base::has_word("update write", words[2])) trigger.operations.push_back(RecordOperation::update);
  if (words[2] == "delete") trigger.operations.push_back(RecordOperation::remove);
  config.require("objectName");
  trigger.object = config.text("objectName");
  trigger.expand = config["expand"].is_string() ? std::vector{config.text("expand")} : config.texts("expand");
}

void read_window(const DefinitionReader& config, FlowTrigger& trigger) {
  constexpr std::int64_t kMostDays = 36'500;
  Issues issues;
  const DefinitionReader relative(config["timeRelative"], config.path_of("timeRelative"), issues);
  relative.allow_only("object dateField withinDays offsetDays filter maxRecords");
  for (const char* key : {"object", "dateField"}) relative.require(key);
  trigger.kind = TriggerKind::time_relative;
  trigger.object = relative.text("object");
  DateWindow& window = trigger.window;
  window = {relative.text("dateField"), {}, relative.child("filter").members(), relative.count("maxRecords")};

  const auto days_in = [&](std::string_view key, const json::Value& value) {
    const std::int64_t days = value.integer().value_or(kMostDays + 1);
    if (days < -kMostDays || days > kMostDays)
      relative.fail(key, "", fmt::format("Expected a whole number of days, within {}.", kMostDays));
    return days;
  };
  if (relative.has("withinDays")) {
    const std::int64_t days = days_in("withinDays", relative["withinDays"]);
    window.days.emplace_back(std::min<std::int64_t>(days, 0), std::max<std::int64_t>(days, 0));
  }
  for (const json::Value& offset : relative["offsetDays"].array()) {
    const std::int64_t days = days_in("offsetDays", offset);
    window.days.emplace_back(days, days);
  }
  if (window.days.empty() || relative.has("withinDays") == relative.has("offsetDays"))
    relative.fail("", "", "It needs either withinDays or a list of offsetDays.");
  if (window.most_records == 0) relative.fail("maxRecords", "", "It must be 1 or more.");
  for (Issue& issue : issues)
    config.break_rule(std::move(issue.path), "flow-time-relative-descriptor-invalid", std::move(issue.message));
}

}  // namespace

std::string_view name_of(TriggerKind kind) {
  constexpr std::array kNames{"manual", "record_change", "time_relative", "schedule", "api"};
  return kNames.at(static_cast<std::size_t>(kind));
}

FlowTrigger compile_trigger(const DefinitionReader& config, std::string_view flow_type, Issues& issues) {
  FlowTrigger trigger;
  if (config["condition"] != "") trigger.condition = compile_expression(config, "condition", nullptr);
  trigger.event = config.text("triggerType");
  if (!trigger.event.empty() && !base::has_word("manual api schedule time_relative", trigger.event)) {
    read_record_event(config, trigger);
  } else if (config.has("timeRelative") || trigger.event == "time_relative") {
    read_window(config, trigger);
    trigger.schedule =
        compile_schedule(config.has("schedule") ? config["schedule"] : "0 8 * * *", config.path_of("schedule"), issues);
  } else if (config.has("schedule") || trigger.event == "schedule") {
    trigger.kind = TriggerKind::schedule;
    trigger.schedule = compile_schedule(config["schedule"], config.path_of("schedule"), issues);
  } else if (flow_type == "api" || trigger.event == "api") {
    trigger.kind = TriggerKind::api;
    trigger.hook_id = config.has("hookId") ? config.text("hookId") : "default";
    trigger.secret = config.text("secret");
  }
  return trigger;
}

}  // namespace lockstep::model
