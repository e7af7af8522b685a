#include "sql/email_case.h"

#include <fmt/core.h>

#include "base/text.h"
#include "intl/case.h"
#include "model/objects/placement.h"
#include "sql/writer.h"

namespace lockstep::sql {
namespace {

std::string_view ascii_start(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, [](unsigned char c) { return c >= 0x80; })};
}

// Inserts the key of the record's twin, if it has one, once more. The index refuses that in its usual words.
Statement repeat_twin(const model::ObjectSchema& object, const model::Index& index, const plan::Record& record) {
  std::vector<const model::FieldSchema*> fields;
  for (const std::string& name : index.fields) fields.push_back(object.find(name));
  const bool is_scoped = index.unique == model::Uniqueness::organization;
  std::string columns;
  for (const model::FieldSchema* field : fields) columns += ", " + quote_name(field->name);
  if (is_scoped) columns += ", organization_id";

  Writer sql(Dialect::sqlite);
  (sql << "INSERT INTO ").name(object.name) << " (id" << columns << ") SELECT ''" << columns << " FROM ";
  (sql.name(object.name) << " WHERE id <> ").bind(record.id());
  if (is_scoped) (sql << " AND organization_id IS ").bind(record[*object.find(model::Role::organization)]);
  for (const model::FieldSchema* field : fields) {
    const std::string column = quote_name(field->name);
    const model::Cell& cell = record[*field];
    if (!ignores_case(*field) || !cell) {
      (sql << " AND " << column << " = ").bind(*field, cell);
      continue;
    }
    (sql << " AND lockstep_fold(" << column << ") = ").bind(intl::fold(*cell));
    // The index finds the few addresses that leave ASCII at the same place.
    const std::string start = base::lower(ascii_start(*cell));
    if (start.size() == cell->size()) continue;
    ((sql << " AND lower(" << column << ") BETWEEN ").bind(start + "\u00A0") << " AND ").bind(start + "\U0010FFFF");
  }
  return sql.finish();
}

}  // namespace

bool ignores_case(const model::FieldSchema& field) {
  return field.type->name == "email" && field.storage == model::Storage::text;
}

std::string as_compared(const model::FieldSchema& field, std::string_view value, Dialect dialect) {
  if (!ignores_case(field)) return std::string(value);
  if (dialect == Dialect::sqlite) return fmt::format("lockstep_fold({})", value);
  // ICU lowers a final sigma to a letter of its own.
  return fmt::format(R"((translate(lower({} COLLATE "und-x-icu"), 'ς', 'σ') COLLATE "C"))", value);
}

std::string as_indexed(const model::FieldSchema& field, std::string_view value, Dialect dialect) {
  return ignores_case(field) && dialect == Dialect::sqlite ? fmt::format("lower({})", value)
                                                           : as_compared(field, value, dialect);
}

Statements refuse_twins(const model::ObjectSchema& object, const plan::Record& record, const plan::Record* old,
                        Dialect dialect) {
  Statements statements;
  if (dialect != Dialect::sqlite || object.system || model::external_table(object) != nullptr) return statements;
  for (const model::Index& index : object.indexes) {
    if (index.unique == model::Uniqueness::none) continue;
    bool is_beyond_ascii = false;
    bool is_changed = old == nullptr;
    for (const std::string& name : index.fields) {
      const model::FieldSchema& field = *object.find(name);
      const model::Cell& cell = record[field];
      is_beyond_ascii |= ignores_case(field) && cell && ascii_start(*cell).size() < cell->size();
      is_changed |= old != nullptr && (*old)[field] != cell;
    }
    if (is_beyond_ascii && is_changed) statements.push_back(repeat_twin(object, index, record));
  }
  return statements;
}

}  // namespace lockstep::sql
