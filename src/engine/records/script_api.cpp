#include "engine/records/script_api.h"

#include <fmt/core.h>

#include "engine/records/foreign_reads.h"
#include "engine/records/record_json.h"
#include "engine/records/write_batch.h"
#include "json/keys.h"
#include "json/parse.h"
#include "json/write.h"
#include "sql/select.h"

namespace lockstep::engine {
namespace {

// A script has little memory, and its transaction holds locks.
constexpr std::int64_t kMaxRows = 10'000;
constexpr std::size_t kMaxBytes = std::size_t{16} << 20U;

[[noreturn]] void refuse(const std::string& message) { throw Error(errors::kInvalidRequest, message); }

void require_fits(std::size_t bytes) {
  if (bytes > kMaxBytes) refuse("A script may read or write at most 16 MiB in one call.");
}

bool has_empty_group(const api::Filter& filter) {
  return (filter.op == api::Operator::all && filter.children.empty()) ||
         std::ranges::any_of(filter.children, has_empty_group);
}

// A condition that was passed over would let a write reach more rows than its author meant.
void require_plain_target(const json::Value& values, const json::Value& options) {
  if (const json::Member* option = json::unknown_member(options, "where multi expectedVersion context"))
    refuse(fmt::format("update() and delete() do not take '{}'. Pick their records with `where`.", option->key));
  if (options["multi"].is_true() && !options["expectedVersion"].is_null())
    refuse("`expectedVersion` is for one record, and cannot go with `multi`.");
  if (!values["id"].is_null() && !options["where"].is_null() && options["where"]["id"] != values["id"])
    refuse("The `id` among the values is not the one that `where` names.");
}

class ApiCall {
 public:
  ApiCall(UnitOfWork& unit, const plan::Context& context, std::string_view object, bool locks_reads)
      : unit_(unit), context_(context), object_(object), locks_reads_(locks_reads) {}

  json::Array find(const json::Value& body, std::optional<std::int64_t> limit = {}) {
    api::ListQuery query = api::parse_list_body(object_, body.is_null() ? json::Object() : body, {});
    query.limit = limit.value_or(std::min(query.limit.value_or(kMaxRows + 1), kMaxRows + 1));
    query.count = false;
    json::Array found = query.grouping.empty() ? find_records(query) : find_groups(query);
    if (std::ssize(found) > query.limit) found.pop_back();
    if (std::ssize(found) > kMaxRows)
      refuse(fmt::format("A script may read or change at most {} records in one call.", kMaxRows));
    return found;
  }

  json::Value count(const json::Value& body) {
    json::Object asked = body.object();
    asked.set("aggregations", json::Array{json::Object{{"function", "count"}, {"alias", "n"}}});
    asked.erase("groupBy");
    api::ListQuery query = api::parse_list_body(object_, asked, {});
    query.order.clear();
    query.offset = 0;
    query.limit = 1;
    query.count = false;
    const json::Array groups = find_groups(query);
    if (groups.empty()) return json::Number{"0"};  // `having` has ruled out the one group.
    return groups.front()["n"];
  }

  json::Value insert(const json::Value& rows) {
    api::WriteRequests writes;
    for (const json::Value& row : rows.is_array() ? rows.array() : json::Array{rows})
      writes.push_back({.object = object_, .data = row});
    json::Array records;
    for (const Written& written : write(writes)) records.push_back(value_of(written));
    return rows.is_array() ? records : records.front();
  }

  // Updates the record with the row's id, or else creates it.
  json::Value upsert(const json::Value& row, const json::Value& options) {
    if (!options.object().empty()) refuse("upsert() takes only a row, which it matches by `id`.");
    if (!row["id"].is_string()) return insert(row);
    return value_of(write({{api::WriteAction::upsert, object_, row["id"].string(), row}}).front());
  }

  // One record, by its id in the values or in `where`, or with `multi` all that `where` picks.
  json::Value change(api::WriteAction action, const json::Value& values, const json::Value& options) {
    const json::Value& where = options["where"];
    if (action == api::WriteAction::update && !values.is_object()) refuse("update() needs an object of values.");
    require_plain_target(values, options);
    if (options["multi"].is_true()) {
      // JavaScript drops a key whose value is undefined, which must not turn one record into all.
      if (has_empty_group(api::parse_filter(where.is_null() ? json::Object() : where, {}))) {
        refuse("With `multi`, `where` must have a condition, and so must each group in it.");
      }
      const json::Array rows = find(json::Object{{"where", where}, {"fields", json::Array{"id"}}});
      require_fits(rows.size() * json::to_string(values).size());
      api::WriteRequests writes;
      for (const json::Value& row : rows) writes.push_back({action, object_, row["id"].string(), values});
      return write(writes).size();
    }
    const json::Value& id = where.is_null() ? values["id"] : where["id"];
    if (!id.is_string() || where.object().size() > 1) refuse("Name one record by its id alone, or pass `multi: true`.");
    const json::Value& version = options["expectedVersion"];
    return value_of(
        write({{action, object_, id.string(), values, version.is_null() ? model::Cell() : version.string()}}).front());
  }

 private:
  json::Array find_records(const api::ListQuery& query) {
    plan::Read read = plan::for_list(context_, object_, query);
    DatabaseRouter& router = unit_.router();
    const ForeignRecords foreign = localize(router, context_, read);
    const sql::Dialect dialect = router.dialect_of(*read.shape.object);
    sql::Statements statements = locks_reads_ ? sql::lock_page(read, dialect) : sql::Statements();
    const std::size_t locks = statements.size();
    append(statements, sql::render(read, dialect));
    const std::vector<store::Rows> results = router.read(*read.shape.object, statements);
    RecordWriter writer(context_, read.shape, std::span(results).subspan(locks), &foreign);
    return parse_each(results.back(), [&](std::string& text, const store::Row& row) { writer.write(text, row); });
  }

  json::Array find_groups(const api::ListQuery& query) {
    plan::Groups groups = plan::for_groups(context_, object_, query);
    DatabaseRouter& router = unit_.router();
    localize(router, groups);
    return parse_each(router.read(*groups.object, sql::render(groups, router.dialect_of(*groups.object))).back(),
                      [&](std::string& text, const store::Row& row) { write_group(text, groups, row); });
  }

  template <typename Write>
  static json::Array parse_each(const store::Rows& rows, Write write) {
    json::Array values;
    std::size_t bytes = 0;
    for (const store::Row row : rows) {
      std::string text;
      write(text, row);
      require_fits(bytes += text.size());
      values.push_back(json::parse(text));
    }
    return values;
  }

  static json::Value value_of(const Written& written) {
    return written.record.empty() ? json::Value(true) : json::parse(written.record);
  }

  std::vector<Written> write(const api::WriteRequests& writes) {
    ++unit_.script_writes();
    std::size_t reached = 0;
    return WriteBatch(unit_, context_, writes, reached).attempt();
  }

  UnitOfWork& unit_;
  const plan::Context& context_;
  const std::string object_;
  const bool locks_reads_;
};

}  // namespace

json::Value call_api(UnitOfWork& unit, const plan::Context& context, std::string_view object, std::string_view method,
                     const json::Array& arguments, bool locks_reads) {
  ApiCall call(unit, context, object, locks_reads);
  const auto argument = [&](std::size_t i) { return i < arguments.size() ? arguments[i] : json::Value(); };
  if (method == "insert") return call.insert(argument(0));
  if (method == "upsert") return call.upsert(argument(0), argument(1));
  if (method == "update") return call.change(api::WriteAction::update, argument(0), argument(1));
  // An id stands for the query that picks its record.
  const json::Value query =
      argument(0).is_string() ? json::Object{{"where", json::Object{{"id", argument(0)}}}} : argument(0);
  if (!query.is_null() && !query.is_object())
    refuse(fmt::format("{}() needs an object, such as {{where: …}}.", method));
  if (method == "delete") return call.change(api::WriteAction::remove, {}, query);
  if (method == "count") return call.count(query);
  if (method != "findOne") return call.find(query);
  const json::Array found = call.find(query, 1);
  return found.empty() ? json::Value() : found.front();
}

}  // namespace lockstep::engine
