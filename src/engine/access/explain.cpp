#include "engine/access/explain.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "api/writes.h"
#include "engine/records/foreign_reads.h"
#include "model/objects/placement.h"
#include "plan/explanation.h"
#include "replica/principal_loader.h"
#include "sql/lookup.h"
#include "store/column_list.h"

namespace lockstep::engine {
namespace {

using plan::Operation;

// What sql::test_rows() gives here, where a column for each reason of each layer follows; and sql::find_keys().
constexpr store::ColumnList kTestedRecord{"id, is_permitted"};
constexpr store::ColumnList kFoundShare{"count, id, record_id"};

struct Question {
  std::string object;
  std::string operation_name;
  Operation operation = Operation::get;
  std::string user_id;
  std::vector<std::string> ids;
};

Question read_question(const json::Value& request) {
  const auto require = [](bool holds, std::string_view key, std::string_view wanted) {
    if (!holds) throw api::validation_failed(key, fmt::format("'{}' must be {}.", key, wanted));
  };
  for (const auto& [key, value] : request.object()) {
    require(base::has_word("object operation userId recordId recordIds", key), key, "left out");
    require(json::is_storable(value) && (key == "recordIds" ? value.is_array() : value.is_string()), key,
            key == "recordIds" ? "a list of ids" : "text");
  }
  Question question{request["object"].string(),
                    request["operation"].is_null() ? "read" : request["operation"].string(),
                    {},
                    request["userId"].string(),
                    json::strings_in(request["recordIds"])};
  require(!question.object.empty(), "object", "given");
  const std::string& name = question.operation_name;
  require(base::has_word("read create update delete", name), "operation", "read, create, update or delete");
  question.operation = name == "read"     ? Operation::get
                       : name == "create" ? Operation::create
                       : name == "update" ? Operation::update
                                          : Operation::remove;
  require(question.ids.size() == request["recordIds"].array().size() && question.ids.size() <= api::kMaxWrites,
          "recordIds", fmt::format("a list of at most {} ids", api::kMaxWrites));
  require(request["recordId"].is_null() || request["recordIds"].is_null(), "recordId", "left out beside recordIds");
  if (request["recordId"].is_string()) question.ids.push_back(request["recordId"].string());
  require(name != "create" || question.ids.empty(), "operation", "read, update or delete when records are named");
  return question;
}

// The verdict of each layer, for the row of a record or, without one, for the object.
class Verdicts {
 public:
  Verdicts(const std::vector<plan::AccessLayer>& layers, const std::optional<store::Row>& row,
           const std::string& share_id) {
    std::size_t column = kTestedRecord["is_permitted"] + 1;
    for (const plan::AccessLayer& layer : layers) {
      const plan::Reason* holding = nullptr;
      for (const plan::Reason& reason : layer.reasons) {
        const bool holds = row ? row->flag(column++) : reason.rows.is_always();
        if (holds && holding == nullptr) holding = &reason;
      }
      add(layer, holding, !row && !layer.reasons.empty(), share_id);
    }
  }

  void add_to(json::Object& reply) const {
    reply.set("decidedBy", decided_by_);
    reply.set("layers", entries_);
  }

 private:
  void add(const plan::AccessLayer& layer, const plan::Reason* holding, bool depends_on_record,
           const std::string& share_id) {
    json::Object entry{{"layer", layer.name},
                       {"verdict", holding != nullptr  ? "grants"
                                   : depends_on_record ? "narrows"
                                                       : "denies"}};
    std::vector<std::string> details;
    json::Array contributors;
    for (const plan::Reason& reason : layer.reasons) {
      if (holding != nullptr && holding != &reason) continue;
      details.push_back(reason.detail);
      const bool is_share = holding != nullptr && reason.kind == "record_share";
      contributors.emplace_back(json::Object{{"kind", reason.kind}, {"name", is_share ? share_id : reason.name}});
    }
    entry.set("detail", holding != nullptr  ? holding->detail
                        : depends_on_record ? "A record needs one of these. " + base::join(details, " ")
                                            : layer.refusal);
    entry.set("contributors", std::move(contributors));
    entries_.emplace_back(std::move(entry));
    if (!is_denied_) decided_by_ = layer.name;
    is_denied_ |= holding == nullptr && !depends_on_record;
  }

  json::Array entries_;
  std::string decided_by_;  // The first layer that denies, or else the last.
  bool is_denied_ = false;
};

// `layers` is empty unless the asker is told why.
json::Array judge_records(View& view, const plan::Context& context, const model::ObjectSchema& object,
                          const Question& question, const std::vector<plan::AccessLayer>& layers) {
  std::vector<plan::Condition> tests{plan::permitted_rows(context, object, question.operation)};
  for (const plan::AccessLayer& layer : layers) {
    for (const plan::Reason& reason : layer.reasons) tests.push_back(reason.rows);
  }
  const model::ObjectSchema& shares = *context.catalog.object("sys_record_share");
  const plan::Condition given{.children = {plan::equals(*shares.find("object_name"), object.name),
                                           plan::equals(*shares.find("recipient_id"), context.caller.user_id())}};
  std::vector<sql::Key> keys;
  for (const std::string& id : question.ids) keys.push_back({id});
  DatabaseRouter router(view);
  for (plan::Condition& test : tests) localize(router, object, test);
  sql::Statements statements{
      sql::test_rows(object, plan::both(plan::one_of(object.id(), question.ids), plan::tenant_rows(context, object)),
                     tests, router.dialect_of(object))};
  const sql::Statement find_shares = sql::find_keys(shares, {shares.find("record_id")}, keys, given, view.dialect());
  const bool is_beside_shares = model::datasource_of(object).empty();
  if (is_beside_shares) statements.push_back(find_shares);
  std::vector<store::Rows> results = router.read(object, statements);
  if (!is_beside_shares) results.push_back(view.query({find_shares}).front());
  std::map<std::string, store::Row> rows;
  for (const store::Row row : results.front()) rows.emplace(row.text(kTestedRecord["id"]), row);
  std::map<std::string, std::string> share_ids;
  for (const store::Row row : results.back())
    share_ids.emplace(row.text(kFoundShare["record_id"]), row.text(kFoundShare["id"]));

  json::Array records;
  for (const std::string& id : question.ids) {
    const auto row = rows.find(id);
    json::Object record{{"recordId", id},
                        {"visible", row != rows.end() && row->second.flag(kTestedRecord["is_permitted"])}};
    if (!layers.empty() && row != rows.end()) Verdicts(layers, row->second, share_ids[id]).add_to(record);
    records.emplace_back(std::move(record));
  }
  return records;
}

auth::Caller caller_asked_about(View& view, const std::string& user_id, base::Instant now) {
  if (user_id.empty() || user_id == view.caller().user_id()) return view.caller();
  caller_with(view, "manage_users", errors::kPermissionDenied);
  const auto loaded = replica::read_principal(view.look_up(replica::load_principal_of_user(view.dialect(), user_id)));
  if (!loaded) {
    throw Error(
        errors::kResourceNotFound,
        fmt::format("The user '{}' does not exist, is banned, or is not a member, so may do nothing.", user_id));
  }
  return {loaded->principal, view.catalog(), now};
}

}  // namespace

json::Object explain_access(View& view, const json::Value& request) {
  const plan::Context asker = context_of(view);
  const Question question = read_question(request);
  const auth::Caller subject = caller_asked_about(view, question.user_id, asker.now);
  const plan::Context context{asker.catalog, subject, asker.now, asker.zone};
  const model::ObjectSchema& object = plan::find_object(context, question.object);
  const bool is_offered = plan::offers(object, plan::method_of(question.operation));

  json::Object reply{{"allowed", is_offered && plan::allows(subject.rights(object), question.operation)},
                     {"object", object.name},
                     {"operation", question.operation_name}};
  std::vector<plan::AccessLayer> layers;
  if (asker.caller.has("manage_users")) {
    std::vector<std::string_view> sets;
    for (const model::PermissionSet* set : subject.sets()) sets.emplace_back(set->name);
    reply.set("principal", json::Object{{"userId", subject.user_id()},
                                        {"positions", json::array_of(subject.positions())},
                                        {"permissionSets", json::array_of(sets)}});
    layers = plan::explain_access(context, object, question.operation);
    Verdicts(layers, std::nullopt, "").add_to(reply);
  }
  if (request["recordId"].is_null() && request["recordIds"].is_null()) return reply;
  json::Array records = judge_records(view, context, object, question, layers);
  for (json::Value& record : records) record.edit_object().set("visible", is_offered && record["visible"].is_true());
  if (request["recordIds"].is_null()) {
    reply.set("record", records.front());
  } else {
    reply.set("records", std::move(records));
  }
  return reply;
}

}  // namespace lockstep::engine
