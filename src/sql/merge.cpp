#include "sql/merge.h"

#include <algorithm>

#include "base/text.h"
#include "sql/writer.h"

namespace lockstep::sql {
namespace {

constexpr std::size_t kMaxParams = 32;

// With `given.pN` for each `$N`.
void write_body(Writer& sql, const Statement& statement) {
  std::string_view rest = statement.text;
  for (std::size_t at = rest.find('$'); at != std::string_view::npos; at = rest.find('$')) {
    const std::string_view number = rest.substr(at + 1, rest.find_first_not_of("0123456789", at + 1) - at - 1);
    const Param& param = statement.params.at(static_cast<std::size_t>(base::parse_integer(number).value() - 1));
    sql << rest.substr(0, at) << "given.p" << number << "::" << param.postgres_type;
    rest.remove_prefix(at + 1 + number.size());
  }
  sql << rest;
}

}  // namespace

bool can_merge(const Statement& statement) {
  const std::vector<Param>& params = statement.params;
  // A further `$` would be part of a name, or of quoted text.
  return statement.is_by_key && !params.empty() && params.size() <= kMaxParams &&
         std::ranges::none_of(params, &std::string_view::empty, &Param::postgres_type) &&
         std::ranges::count(statement.text, '$') == std::ssize(params);
}

Statement merge(std::span<const Statement* const> runs) {
  const Statement& first = *runs.front();
  Writer sql(Dialect::postgres);
  std::string names;
  for (std::size_t i = 0; i < first.params.size(); ++i) {
    const auto value = [&](std::size_t run) -> std::optional<std::string_view> {
      const Param& param = runs[run]->params[i];
      return param.type == Param::Type::null ? std::nullopt : std::optional<std::string_view>(param.text);
    };
    // The subquery hides the array's length. A planner that saw it would plan anew for each short one.
    sql << (i == 0 ? "SELECT given.place, found.* FROM unnest((SELECT " : ", (SELECT ");
    sql.bind(postgres_array(runs.size(), value)) << "::text[])";
    names.append("p").append(std::to_string(i + 1)).append(", ");
  }
  write_body(sql << ") WITH ORDINALITY AS given (" << names << "place), LATERAL (", first);
  // The limit keeps it a look-up for each run, even in a table that is small for now.
  return (sql << " LIMIT 1) AS found").finish();
}

}  // namespace lockstep::sql
