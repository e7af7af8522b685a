#include "plan/rules.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "json/parse.h"
#include "json/write.h"
#include "model/objects/object_logic.h"

namespace lockstep::plan {
namespace {

using model::FieldSchema;
using model::Rule;

constexpr std::size_t kPatternSteps = 10'000'000;

// Whether the field of this name is `input`, or a formula that reads it.
bool shows(const model::ObjectSchema& object, const std::string& name, const FieldSchema& input) {
  const FieldSchema* field = object.find(name);
  return field == &input || (field != nullptr && field->formula && base::contains(field->sources, input.name));
}

bool reads(const model::ObjectSchema& object, const model::ExpressionPtr& expression, const FieldSchema& input) {
  return expression && std::ranges::any_of(expression->reads.record,
                                           [&](const std::string& name) { return shows(object, name, input); });
}

bool reads(const model::ObjectSchema& object, const Rule& rule, const FieldSchema& input) {
  if (!rule.on_update) return false;
  if (!rule.condition) return shows(object, rule.field, input);
  return reads(object, rule.condition, input) || (rule.then && reads(object, *rule.then, input)) ||
         (rule.otherwise && reads(object, *rule.otherwise, input));
}

bool is_required_by(const model::ObjectSchema& object, const FieldSchema& field, const FieldSchema& input) {
  return field.required_when && (&field == &input || reads(object, field.required_when, input));
}

// The record before a write and after it.
class Transition {
 public:
  Transition(const EvalContext& eval_context, const PendingWrite& pending, const Write& write)
      : write_(write), old_{write.object(), pending.old, eval_context.secret_key} {
    if (old_.record != nullptr) before_.emplace(eval_context, write.object(), old_);
    after_.emplace(eval_context, write.object(), *this, before_ ? &*before_ : nullptr);
  }
  Transition(const Transition&) = delete;
  Transition& operator=(const Transition&) = delete;

  json::Value operator()(const FieldSchema& field) const {
    const Assignment* assigned = write_.find(field.name);
    if (assigned == nullptr) return old_.record != nullptr ? old_(field) : json::Value();
    if (!assigned->value || field.storage == model::Storage::secret) return assigned->value;
    return model::from_stored(field.storage, *assigned->value);
  }

  const Evaluation& after() const { return after_.value(); }
  const Evaluation* before() const { return before_ ? &*before_ : nullptr; }

  // Adds a problem, and gives false, if it cannot be evaluated.
  bool holds(const model::Expression& condition, std::string_view key, const FieldSchema& field,
             model::Problems& problems) const {
    const expr::Result result = after().run(condition);
    if (result.failure) {
      problems.push_back(
          {&field,
           "rule_violation",
           fmt::format("The {} of {} cannot be evaluated: {}.", key, field.label, result.failure->message()),
           {{"constraint", json::Object{{"rule", key}, {"reason", "unevaluable"}}}}});
    }
    return result.value.is_true();
  }

 private:
  const Write& write_;
  const ClearRecord old_;
  std::optional<Evaluation> before_;
  std::optional<Evaluation> after_;
};

void check_conditional_field(const Transition& change, const Write& write, const FieldSchema& field,
                             model::Problems& problems) {
  if (field.required_when && change.holds(*field.required_when, "requiredWhen", field, problems) &&
      model::is_blank(change(field))) {
    problems.push_back({&field, "required", fmt::format("{} is required.", field.label)});
  }
  for (const model::Option& option : field.options) {
    if (!option.visible_when || write.find(field.name) == nullptr) continue;
    const auto has_it = [&](const json::Value& value) {
      return value.string() == option.value || base::contains(value.array(), option.value);
    };
    if (!has_it(change(field)) || (change.before() != nullptr && has_it(change.before()->value_of(field)))) continue;
    const std::size_t known = problems.size();
    if (change.holds(*option.visible_when, "visibleWhen", field, problems) || problems.size() > known) continue;
    problems.push_back({&field,
                        "invalid_option",
                        fmt::format("{} cannot be {} on this record.", field.label, option.label),
                        {{"value", option.value}}});
  }
}

class Judge {
 public:
  enum class Asks { all_rules, readers_of_the_change };

  Judge(const Transition& change, const PendingWrite& pending, const Write& write, Asks asks)
      : change_(change), pending_(pending), write_(write), asks_(asks) {}

  // A rule about one field waits for a write that names it, unless this write has brought the rule into force.
  void apply(const Rule& rule, bool is_newly_chosen = false) {
    if (!(pending_.old == nullptr ? rule.on_insert : rule.on_update)) return;
    const auto is_read = [&](const Assignment& value) { return reads(write_.object(), rule, *value.field); };
    if (asks_ != Asks::all_rules && !is_newly_chosen && std::ranges::none_of(write_.values, is_read)) return;
    if (rule.condition) return apply_condition(rule, is_newly_chosen);
    const FieldSchema& field = *write_.object().find(rule.field);
    const bool is_untouched = pending_.old != nullptr && field.is_stored() && write_.find(field.name) == nullptr;
    if (is_untouched && (!is_newly_chosen || field.storage == model::Storage::secret)) return;
    const json::Value value = change_.after().value_of(field);
    if (rule.type == Rule::Type::state_machine) return apply_states(rule, field, value);
    if (value.is_null()) return;
    if (rule.type == Rule::Type::format) return apply_format(rule, value);
    model::Issues issues;
    rule.schema->check(field.storage == model::Storage::text ? json::try_parse(value.string()).value_or(value) : value,
                       "", issues);
    if (!issues.empty()) refuse(rule, "json_schema_violation", {{"detail", model::summarize(issues)}});
  }

  void conclude() const {
    std::vector<std::string_view> messages;
    for (const json::Value& entry : entries_) messages.emplace_back(entry["message"].string());
    if (!entries_.empty())
      throw api::Refusal(errors::kValidationFailed, base::join(messages, "; "), {{"fields", entries_}});
  }

 private:
  void refuse(const Rule& rule, std::string_view code, json::Object constraint = {}) {
    json::Object entry{
        {"field", rule.field.empty() ? "_record" : rule.field}, {"code", code}, {"message", rule.message}};
    if (!constraint.empty()) entry.set("constraint", std::move(constraint));
    entries_.emplace_back(std::move(entry));
  }

  void refuse_unevaluable(const Rule& rule, const std::string& why) {
    refuse(rule, "rule_violation", {{"rule", rule.name}, {"reason", "unevaluable"}, {"fault", why}});
    entries_.back().edit_object().set("message", fmt::format("The rule '{}' cannot be evaluated: {}.", rule.name, why));
  }

  void apply_condition(const Rule& rule, bool is_newly_chosen) {
    const expr::Result result = change_.after().run(*rule.condition);
    if (result.failure) return refuse_unevaluable(rule, result.failure->message());
    if (rule.type == Rule::Type::conditional) {
      const bool holds = result.value.is_true();
      const Evaluation* before = change_.before();
      if (const auto& branch = holds ? rule.then : rule.otherwise)
        apply(*branch, is_newly_chosen || (before != nullptr && before->run(*rule.condition).value.is_true() != holds));
    } else if (result.value.is_true()) {
      refuse(rule, "rule_violation");
    }
  }

  void apply_states(const Rule& rule, const FieldSchema& field, const json::Value& to) {
    if (pending_.creation == Creation::historical) return;
    const auto name_of = [](const json::Value& state) {
      return state.is_string() ? state.string() : json::to_string(state);
    };
    if (change_.before() == nullptr) {
      if (to.is_null() || !rule.initial_states || base::contains(*rule.initial_states, name_of(to))) return;
      return refuse(rule, "invalid_initial_state", {{"allowed", json::array_of(*rule.initial_states)}});
    }
    const json::Value from = change_.before()->value_of(field);
    const auto moves = from.is_null() ? rule.transitions.end() : rule.transitions.find(name_of(from));
    if (from == to || moves == rule.transitions.end() || (!to.is_null() && base::contains(moves->second, name_of(to))))
      return;
    const bool is_shown = field.is_stored() && field.storage != model::Storage::secret &&
                          std::ranges::find(write_.reply.columns, &field, &Column::field) != write_.reply.columns.end();
    refuse(rule, "invalid_transition", is_shown ? json::Object{{"from", from}, {"to", to}} : json::Object());
  }

  void apply_format(const Rule& rule, const json::Value& value) {
    const std::string text = value.is_string() ? value.string() : json::to_string(value);
    if (text.empty()) return;
    std::size_t steps = kPatternSteps;
    const std::optional<bool> matches = rule.pattern ? rule.pattern->search(text, steps) : true;
    if (!matches) return refuse_unevaluable(rule, "its regex takes too long");
    const bool has_format =
        rule.format.empty() || (rule.format == "json" ? json::try_parse(text).has_value()
                                                      : model::find_field_type(rule.format)->format.holds(text));
    if (!*matches || !has_format) refuse(rule, "invalid_format");
  }

  const Transition& change_;
  const PendingWrite& pending_;
  const Write& write_;
  const Asks asks_;
  json::Array entries_;
};

}  // namespace

void drop_frozen_fields(const EvalContext& eval_context, const PendingWrite& pending, Write& write,
                        model::Problems& problems) {
  // Dropping one value may bring back the state that freezes another.
  for (bool has_dropped = pending.old != nullptr && !pending.sent.empty(); has_dropped;) {
    std::vector<const FieldSchema*> frozen;
    model::Problems failures;
    const Transition change(eval_context, pending, write);
    for (const std::string& name : pending.sent) {
      const FieldSchema& field = *pending.object->find(name);
      if (write.find(name) != nullptr && change.holds(*field.readonly_when, "readonlyWhen", field, failures))
        frozen.push_back(&field);
    }
    for (const FieldSchema* field : frozen) write.dropped.push_back({field->name, "readonly_when"});
    std::erase_if(write.values, [&](const Assignment& value) { return base::contains(frozen, value.field); });
    std::erase_if(problems, [&](const model::Problem& problem) { return base::contains(frozen, problem.field); });
    has_dropped = !frozen.empty();
    if (!has_dropped) std::ranges::move(failures, std::back_inserter(problems));
  }
}

void check_rules(const EvalContext& eval_context, const PendingWrite& pending, const Write& write) {
  const Transition change(eval_context, pending, write);
  model::Problems problems;
  for (const FieldSchema& field : pending.object->fields) check_conditional_field(change, write, field, problems);
  if (!problems.empty()) throw api::validation_failed(problems);
  Judge judge(change, pending, write, Judge::Asks::all_rules);
  for (const Rule& rule : pending.object->logic->rules) judge.apply(rule);
  judge.conclude();
}

bool has_rules_on(const model::ObjectSchema& object, const FieldSchema& field) {
  return std::ranges::any_of(object.logic->rules, [&](const Rule& rule) { return reads(object, rule, field); }) ||
         std::ranges::any_of(object.fields,
                             [&](const FieldSchema& other) { return is_required_by(object, other, field); });
}

void check_side_effect(const EvalContext& eval_context, const model::ObjectSchema& object, const Record& before,
                       const Record& after) {
  Write write{{&object}, before.id(), eval_context.now};
  for (const FieldSchema& field : object.fields) {
    if (before[field] != after[field]) write.values.push_back({&field, after[field]});
  }
  const PendingWrite pending{&object, &before};
  const Transition change(eval_context, pending, write);
  model::Problems problems;
  for (const FieldSchema& field : object.fields) {
    const auto is_read = [&](const Assignment& value) { return is_required_by(object, field, *value.field); };
    if (std::ranges::any_of(write.values, is_read)) check_conditional_field(change, write, field, problems);
  }
  if (!problems.empty()) throw api::validation_failed(problems);
  Judge judge(change, pending, write, Judge::Asks::readers_of_the_change);
  for (const Rule& rule : object.logic->rules) judge.apply(rule);
  judge.conclude();
}

}  // namespace lockstep::plan
