#include <array>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "api/refusal.h"
#include "base/function_ref.h"
#include "base/text.h"
#include "json/parse.h"
#include "plan/read.h"
#include "plan/system_rules.h"
#include "plan/write.h"

namespace lockstep::plan {
namespace {

constexpr std::array kObjects{
    R"({"name": "note", "sharingModel": "private", "fields": {"text": {"type": "text"}}})",
    R"({"name": "line", "sharingModel": "controlled_by_parent",
        "fields": {"note": {"type": "master_detail", "reference": "note"}}})",
    R"({"name": "task", "sharingModel": "public_read_write",
        "fields": {
          "title": {"type": "text", "required": true, "maxLength": 5},
          "state": {"type": "text", "defaultValue": "new"},
          "helper": {"type": "user", "defaultValue": "current_user"},
          "hours": {"type": "number"},
          "pay": {"type": "number", "readonlyWhen": "record.state == 'done'"},
          "reason": {"type": "text", "requiredWhen": "record.state == 'held'"},
          "code": {"type": "text", "readonly": true},
          "due": {"type": "datetime"}},
        "validations": [
          {"type": "script", "name": "short", "message": "Too long.",
           "condition": "record.hours != null && record.hours > 8"},
          {"type": "state_machine", "name": "steps", "message": "Not that way.", "field": "state",
           "initialStates": ["new", "held"], "transitions": {"new": ["held", "done"], "done": []}}]})",
};

// The members of a permission set's body.
constexpr const char* kEditor =
    R"("objects": {"*": {"allowRead": true, "allowCreate": true, "allowEdit": true, "allowDelete": true}})";
constexpr const char* kAdmin = R"("objects": {"*": {"allowRead": true, "allowCreate": true, "allowEdit": true,
                                                   "allowDelete": true, "modifyAllRecords": true}})";

std::string editor_with(std::string_view more) { return fmt::format("{}, {}", kEditor, more); }

// Ann, a plain member who holds one permission set, on Wednesday, 31 January 2024.
class World {
 public:
  explicit World(std::string_view set) : catalog_(catalog_with(set)) {}

  const Context& context() const { return context_; }
  const model::ObjectSchema& object(std::string_view name) const { return *catalog_.object(name); }

  Record stored(std::string_view object_name, std::string_view values) const {
    const model::ObjectSchema& schema = object(object_name);
    Record record(schema);
    record[schema.id()] = "1";
    const json::Value cells = json::parse(values);
    for (const auto& [name, cell] : cells.object()) record[*schema.find(name)] = cell.string();
    return record;
  }

  // A create if `old` is empty, and otherwise an update of a row with those cells.
  Write write(std::string_view object_name, std::string_view old, std::string_view input) const {
    const json::Value sent = json::parse(input);
    if (old.empty()) return for_draft(context_, draft_create(context_, object_name, sent, Creation::plain));
    const Record record = stored(object_name, old);
    return for_draft(context_, draft_update(context_, object(object_name), record, sent.object()));
  }

 private:
  static catalog::Catalog catalog_with(std::string_view set) {
    catalog::Catalog made;
    for (const char* text : kObjects) {
      const auto item = catalog::make_item("object", json::parse(text)["name"].string(), {{.text = text}});
      EXPECT_EQ(item->fault, "") << item->name;
      made.put_item(item);
    }
    model::Issues issues;
    const json::Value body = json::parse(fmt::format(R"({{"name": "own", {}}})", set));
    made.put_set("own", std::make_shared<catalog::Set>(
                            catalog::Set{.id = "own", .definition = model::compile_permission_set(body, issues)}));
    EXPECT_EQ(model::summarize(issues), "");
    return made;
  }

  static std::shared_ptr<const auth::Principal> ann() {
    return std::make_shared<auth::Principal>(auth::Principal{.expires_at = base::Instant::max(),
                                                             .user_id = "ann",
                                                             .organization = "org",
                                                             .role = "member",
                                                             .grants = {{"own"}}});
  }

  const base::Instant now_ = base::parse_instant("2024-01-31T12:00:00Z").value_or(base::Instant());
  const catalog::Catalog catalog_;
  const auth::Caller caller_{ann(), catalog_, now_};
  const Context context_{catalog_, caller_, now_};
};

// What `step` gives, or the code of its refusal with that of each field at fault.
std::string outcome_of(base::FunctionRef<std::string()> step) {
  try {
    return step();
  } catch (const Error& error) {
    std::string text(error.code().name);
    const json::Object details = api::details_of(error);
    for (const json::Value& entry : details["fields"].array())
      text += fmt::format(" {}:{}", entry["field"].string(), entry["code"].string());
    return text;
  }
}

std::string text_of(const Condition& condition) {
  using api::Operator;
  static constexpr std::array kNames{
      "and",  "or",     "not", "=",        "<",         "<=",     ">",    ">=",   "in",
      "null", "member", "has", "contains", "icontains", "starts", "ends", "like", "ilike"};
  const char* name = kNames.at(static_cast<std::size_t>(condition.op));
  std::vector<std::string> children;
  children.reserve(condition.children.size());
  for (const Condition& child : condition.children) children.push_back(text_of(child));
  if (condition.through != nullptr)
    return fmt::format("{} in {}[{}]", condition.field->name, condition.through->name, base::join(children, ", "));
  if (condition.field != nullptr)
    return fmt::format("{} {} {}", condition.field->name, name, base::join(condition.values, ","));
  if (children.empty()) return condition.op == Operator::all ? "all" : "none";
  if (children.size() == 1 && condition.op != Operator::negation) return children.front();
  return fmt::format("{}({})", name, base::join(children, ", "));
}

// The values of these fields, or `-` for one that is not written; and then the fields that were dropped.
std::string text_of(const Write& write, std::string_view fields) {
  std::vector<std::string> parts;
  for (const std::string_view field : base::split(fields, ' ')) {
    const Assignment* assigned = write.find(field);
    parts.push_back(assigned != nullptr ? assigned->value.value_or("null") : "-");
  }
  for (const Dropped& dropped : write.dropped) parts.push_back(fmt::format("({} {})", dropped.field, dropped.reason));
  return base::join(parts, " ");
}

TEST(Access, FollowsFromRightsSharingAndPolicies) {
  struct Case {
    std::string set;
    const char* object;
    Operation operation;
    std::string rows;
  };
  const std::string shared = "id in sys_record_share[and(recipient_id = ann, object_name = note";
  const std::string own_or_read = "or(owner_id = ann, " + shared + ")])";
  const std::string own_or_edit = "or(owner_id = ann, " + shared + ", access_level = edit)])";
  const auto with_policy = [](std::string_view operation, std::string_view condition) {
    return editor_with(
        fmt::format(R"("rowLevelSecurity": [{{"name": "p", "object": "task", "operation": "{}", "using": "{}"}}])",
                    operation, condition));
  };
  const char* viewer = R"("objects": {"note": {"allowRead": true, "allowEdit": true, "viewAllRecords": true}})";
  const std::vector<Case> cases{
      {R"("objects": {})", "task", Operation::list, "none"},
      {R"("objects": {"task": {"allowEdit": true}})", "task", Operation::update, "none"},
      {kEditor, "task", Operation::update, "all"},
      {kEditor, "task", Operation::remove, "owner_id = ann"},
      {kEditor, "note", Operation::get, own_or_read},
      {kEditor, "note", Operation::update, own_or_edit},
      {kEditor, "note", Operation::remove, "owner_id = ann"},
      {kEditor, "line", Operation::get, "note in note[" + own_or_read + "]"},
      {kEditor, "line", Operation::remove, "note in note[" + own_or_edit + "]"},
      {viewer, "note", Operation::list, "all"},
      {viewer, "note", Operation::update, own_or_edit},
      {kAdmin, "note", Operation::remove, "all"},
      {with_policy("select", "helper == current_user.id"), "task", Operation::update, "helper = ann"},
      {with_policy("update", "helper == current_user.id"), "task", Operation::get, "all"},
      {with_policy("select", "nothing == 1"), "task", Operation::get, "none"},
      {R"("objects": {"sys_session": {"allowRead": true}})", "sys_session", Operation::list, "user_id = ann"},
  };
  for (const Case& one : cases) {
    const World world(one.set);
    EXPECT_EQ(text_of(reachable_rows(world.context(), world.object(one.object), one.operation)), one.rows)
        << method_of(one.operation) << " " << one.object << " with " << one.set;
  }
}

TEST(FieldRules, HideAFieldFromEveryPartOfARead) {
  const World world(editor_with(R"("fields": {"task.pay": {"readable": false}})"));
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"fields": ["title", "pay"]})", "title"},
      {R"({"fields": ["nothing"]})", "INVALID_FIELD"},
      {R"({"where": {"pay": 1}})", "PERMISSION_DENIED"},
      {R"({"where": {"hours": {"$lt": {"$field": "pay"}}}})", "PERMISSION_DENIED"},
      {R"({"orderBy": "pay"})", "PERMISSION_DENIED"},
      {R"({"orderBy": "nothing"})", "INVALID_SORT"},
  };
  for (const auto& one : cases) {
    const auto columns = [&] {
      const Read read = for_list(world.context(), "task", api::parse_list_body("task", json::parse(one.first), {}));
      std::vector<std::string> names;
      for (const Column& column : read.shape.columns) names.push_back(column.field->name);
      return base::join(names, " ");
    };
    EXPECT_EQ(outcome_of(columns), one.second) << one.first;
  }
}

TEST(Filters, TakeTokensAndValuesThatSuitTheirFields) {
  const World world(kEditor);
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"helper": "{current_user_id}"})", "helper = ann"},
      {R"({"title": "${current_org_id}"})", "title = org"},
      {R"({"title": "{today}"})", "title = 2024-01-31"},
      {R"({"title": "{tomorrow}"})", "title = 2024-02-01"},
      {R"({"title": "{week_start}"})", "title = 2024-01-29"},
      {R"({"title": "{next_month_end}"})", "title = 2024-02-29"},
      {R"({"title": "{last_quarter_start}"})", "title = 2023-10-01"},
      {R"({"title": "{1_month_from_now}"})", "title = 2024-02-29"},
      {R"({"title": "{not a token}"})", "title = {not a token}"},
      {R"({"title": "{someday}"})", "FILTER_TOKEN_UNKNOWN"},
      {R"({"title": "{10000_years_ago}"})", "FILTER_TOKEN_UNKNOWN"},
      {R"({"due": {"$gt": "{2_hours_ago}"}})", "due > 2024-01-31T10:00:00.000Z"},
      {R"({"due": {"$lte": "{today}"}})", "due <= 2024-01-31T23:59:59.999Z"},
      {R"({"title": {"$startsWith": "5%"}})", R"(title like 5\%%)"},
      {R"({"hours": "many"})", "INVALID_FILTER"},
      {R"({"hours": {"$lt": {"$field": "title"}}})", "INVALID_FILTER"},
  };
  for (const auto& one : cases) {
    const auto resolved = [&] {
      return text_of(resolve(world.context(), api::parse_filter(json::parse(one.first), {}), world.object("task")));
    };
    EXPECT_EQ(outcome_of(resolved), one.second) << one.first;
  }
}

struct WriteCase {
  const char* old;  // Empty for a create.
  const char* input;
  const char* shown;  // The fields that `outcome` has.
  const char* outcome;
};

void expect_writes(const World& world, std::string_view object, const std::vector<WriteCase>& cases) {
  for (const WriteCase& one : cases) {
    EXPECT_EQ(outcome_of([&] { return text_of(world.write(object, one.old, one.input), one.shown); }), one.outcome)
        << object << " " << one.old << " <- " << one.input;
  }
}

TEST(Writes, GetDefaultsAndStamps) {
  const std::vector<WriteCase> cases{
      {"", R"({"title": "a"})", "state helper hours", "new ann null"},
      {"", R"({"title": "a", "state": null, "helper": "bob"})", "state helper", "new bob"},
      {"", R"({"title": "a", "created_by": "bob"})", "created_by owner_id organization_id", "ann ann org"},
      {"", R"({"title": "a", "created_at": "2000-01-01"})", "created_at", "2024-01-31T12:00:00.000Z"},
      {R"({"title": "a"})", R"({"hours": 1})", "hours state updated_by", "1 - ann"},
  };
  expect_writes(World(kEditor), "task", cases);
}

TEST(Writes, AnswerToFieldRules) {
  const std::vector<WriteCase> cases{
      {"", R"({})", "", "VALIDATION_FAILED title:required"},
      {"", R"({"title": "too long"})", "", "VALIDATION_FAILED title:max_length"},
      {"", R"({"title": "a", "nothing": 1})", "", "INVALID_FIELD"},
      {"", R"({"title": "a", "due": "2024-01-01"})", "", "PERMISSION_DENIED"},
      {"", R"({"title": "a", "owner_id": "bob"})", "", "PERMISSION_DENIED"},
      {"", R"({"title": "a", "code": "x"})", "code", "null (code readonly)"},
      {"", R"({"title": "a", "state": "held"})", "", "VALIDATION_FAILED reason:required"},
      {R"({"state": "new"})", R"({"pay": 1})", "pay", "1"},
      {R"({"state": "done"})", R"({"pay": 1})", "pay", "- (pay readonly_when)"},
  };
  expect_writes(World(editor_with(R"("fields": {"task.due": {"readable": true, "editable": false}})")), "task", cases);
}

TEST(Writes, AnswerToTheRulesOfTheirObject) {
  const std::vector<WriteCase> cases{
      {"", R"({"title": "a", "hours": 8})", "hours", "8"},
      {"", R"({"title": "a", "hours": 9})", "", "VALIDATION_FAILED _record:rule_violation"},
      {"", R"({"title": "a", "state": "done"})", "", "VALIDATION_FAILED state:invalid_initial_state"},
      {R"({"state": "new"})", R"({"state": "done"})", "state", "done"},
      {R"({"state": "done"})", R"({"state": "new"})", "", "VALIDATION_FAILED state:invalid_transition"},
      {R"({"state": "new", "hours": "9"})", R"({"title": "b"})", "", "VALIDATION_FAILED _record:rule_violation"},
  };
  expect_writes(World(kEditor), "task", cases);
}

TEST(Writes, OfSystemObjectsAnswerToTheirDescriptors) {
  const World admin(kAdmin);
  expect_writes(admin, "sys_api_key",
                {{R"({"revoked": "0"})", R"({"revoked": true})", "revoked", "1"},
                 {R"({"revoked": "1"})", R"({"revoked": false})", "", "PERMISSION_DENIED"}});
  expect_writes(admin, "sys_position",
                {{R"({"name": "a"})", R"({"label": "B"})", "label", "B"},
                 {R"({"name": "a"})", R"({"name": "b"})", "", "PERMISSION_DENIED"}});
  expect_writes(admin, "sys_permission_set",
                {{R"({"name": "a", "active": "1"})", R"({"active": false})", "active", "0"},
                 {R"({"name": "a", "active": "1"})", R"({"label": "B"})", "", "NOT_IMPLEMENTED"},
                 {R"({"name": "admin_full_access"})", R"({"active": false})", "", "PERMISSION_DENIED"}});
  expect_writes(admin, "sys_user_position",
                {{"", R"({"user_id": "bob", "position": "org_owner"})", "", "PERMISSION_DENIED"},
                 {R"({"valid_from": "2024-01-02T00:00:00.000Z"})", R"({"valid_until": "2024-01-01"})", "",
                  "VALIDATION_FAILED valid_until:invalid_date"}});
  expect_writes(
      World(R"("objects": {"sys_user_preference": {"allowRead": true, "allowCreate": true}})"), "sys_user_preference",
      {{"", R"({"key": "k"})", "user_id", "ann"}, {"", R"({"key": "k", "user_id": "bob"})", "", "PERMISSION_DENIED"}});
}

TEST(Deletes, OfSystemObjectsAnswerToTheirDescriptors) {
  const World world(kEditor);
  const std::vector<std::array<const char*, 3>> cases{
      {"sys_comment", R"({"author_id": "ann"})", "deleted"},
      {"sys_comment", R"({"author_id": "bob"})", "PERMISSION_DENIED"},
      {"sys_permission_set", "{}", "NOT_IMPLEMENTED"},
      {"sys_position", R"({"name": "a"})", "deleted"},
  };
  for (const auto& one : cases) {
    const auto remove = [&] {
      check_system_delete(world.context(), world.object(one[0]), world.stored(one[0], one[1]));
      return std::string("deleted");
    };
    EXPECT_EQ(outcome_of(remove), one[2]) << one[0] << " " << one[1];
  }
}

}  // namespace

}  // namespace lockstep::plan
