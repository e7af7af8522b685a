#include "engine/record_reads.h"

#include <fmt/core.h>

#include "engine/record_json.h"
#include "json/parse.h"
#include "sql/select.h"
#include "transfer/export_writer.h"

namespace lockstep::engine {
namespace {

using store::Rows;
using Others = std::span<const Rows>;

// Runs the statements of sql::render(), and gives `take` each row of the page. Fills in all but the records.
template <typename Take>
void read_page(View& view, const sql::Statements& statements, const plan::Paging& paging, Page& page, Take take) {
  std::int64_t fetched = 0;
  view.stream(statements, [&](Others others, const Rows& batch) {
    if (paging.needs_count()) page.total = others.back()[0].integer(0);
    for (const store::Row row : batch) {
      if (++fetched <= paging.limit.value_or(fetched)) take(others, row);
    }
  });
  const std::int64_t shown = std::min(fetched, paging.limit.value_or(fetched));
  if (paging.wants_total && !page.total) page.total = fetched;
  page.has_more = page.total ? paging.offset + shown < *page.total : fetched > shown;
}

template <typename Write>
Page spool_page(View& view, const sql::Statements& statements, const plan::Paging& paging, std::size_t limit,
                Write write) {
  Page page{base::Spool(limit)};
  std::string text;
  read_page(view, statements, paging, page, [&](Others others, const store::Row& row) {
    text = page.records.size() == 0 ? '[' : ',';
    write(text, others, row);
    page.records.append(text);
  });
  page.records.append(page.records.size() == 0 ? "[]" : "]");
  return page;
}

// Makes its RecordWriter with the first row, when the related rows have come.
auto record_writer(const plan::Shape& shape) {
  return
      [&shape, writer = std::optional<RecordWriter>()](std::string& out, Others others, const store::Row& row) mutable {
        if (!writer) writer.emplace(shape, others);
        writer->write(out, row);
      };
}

// A related record as its title or, if it has none, as its id.
json::Value title_of(const json::Value& related) {
  if (related.is_array()) {
    json::Array titles;
    for (const json::Value& member : related.array()) titles.push_back(title_of(member));
    return titles;
  }
  for (const auto& [name, value] : related.object()) {
    if (name != "id" && !base::trim(value.string()).empty()) return value;
  }
  return related.is_object() ? related["id"] : related;
}

}  // namespace

std::string RecordReads::get(Call& call, std::string_view object, std::string_view id,
                             const api::Selection& selection) {
  return run_on(fence_, call, object, [&](View& view, const plan::Context& context) {
    return read_record(view, plan::for_get(context, object, id, selection), id);
  });
}

Page RecordReads::list(Call& call, std::string_view object, const api::ListQuery& query) {
  return run_on(fence_, call, object, [&](View& view, const plan::Context& context) {
    if (query.grouping.empty()) {
      const plan::Read read = plan::for_list(context, object, query);
      return spool_page(view, sql::render(read, view.dialect()), read.paging, limits_.reply_bytes,
                        record_writer(read.shape));
    }
    const plan::Groups groups = plan::for_groups(context, object, query);
    return spool_page(view, sql::render(groups, view.dialect()), groups.paging, limits_.reply_bytes,
                      [&](std::string& out, Others, const store::Row& row) { write_group(out, groups, row); });
  });
}

Exported RecordReads::export_file(Call& call, std::string_view object, const api::ExportQuery& query) {
  return run_on(fence_, call, object, [&](View& view, const plan::Context& context) {
    const plan::Read read = plan::for_export(context, object, query);
    transfer::ExportLayout layout{query.format, read.shape.object, {}, query.has_header, context.zone};
    for (const plan::Column& column : read.shape.columns) layout.fields.push_back(column.field);
    Exported exported{base::Spool(limits_.reply_bytes), read.shape.object->label, context.zone.wall_clock(context.now)};
    transfer::ExportWriter file(std::move(layout), exported.file);

    Page page;
    auto write = record_writer(read.shape);
    read_page(view, sql::render(read, view.dialect()), read.paging, page, [&](Others others, const store::Row& row) {
      std::string text;
      write(text, others, row);
      const json::Value record = json::parse(text);
      json::Array values;
      for (const auto& [name, value] : record.object()) {
        values.push_back(read.shape.columns[values.size()].expansion ? title_of(value) : value);
      }
      file.add(values);
    });
    workers_.run([&] { file.finish(); });
    exported.is_cut = page.has_more;
    return exported;
  });
}

std::string read_record(View& view, const plan::Read& read, std::string_view id) {
  sql::Statements statements = sql::render(read, view.dialect());
  std::vector<Rows> results;
  if (statements.size() == 1) {
    results.push_back(view.look_up(std::move(statements.front())));
  } else {
    results = view.query(statements);
  }
  if (results.back().empty()) throw record_not_found(read.shape.object->name, id);
  std::string record;
  record.reserve(1024);
  RecordWriter(read.shape, results).write(record, results.back()[0]);
  return record;
}

Error record_not_found(std::string_view object, std::string_view id) {
  return {errors::kRecordNotFound, fmt::format("There is no record '{}' in '{}'.", id, object)};
}

}  // namespace lockstep::engine
