#include "engine/imports/import_failures.h"

#include "engine/imports/import_job_table.h"
#include "json/parse.h"

namespace lockstep::engine {

json::Array failed_rows(View& view, const std::string& job, std::int64_t after_row) {
  admitted_caller(view);
  const std::vector<store::Rows> found = view.query({JobTable::select_failures(job, after_row)});
  json::Array rows;
  for (const store::Row row : found.front()) rows.push_back(json::parse(row.text(0)));
  return rows;
}

}  // namespace lockstep::engine
