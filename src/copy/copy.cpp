#include "copy/copy.h"

#include <filesystem>
#include <stdexcept>

#include <fmt/core.h>

#include "copy/ends.h"
#include "copy/table_copy.h"
#include "store/migrations.h"
#include "store/triggers.h"

namespace lockstep::copy {
namespace {

// The migrations say which system tables there are, so no list of them can go out of date. Their rows are left out:
// the source has them.
Layout create_system_tables(Link& target, std::int64_t format) {
  for (int step = store::kBaseFormat; step <= format; ++step)
    target.run(store::migration_to(step, target.dialect()).schema);
  return describe(target);
}

std::vector<TableCopy> create_tables(const CopySource& source, Link& target, const Layout& system) {
  for (const auto& [name, table] : system.tables) {
    if (source.layout.tables.contains(name)) continue;
    throw std::runtime_error(fmt::format("{} has lost its table {}; restore that first", source.link->name(), name));
  }
  std::vector<TableCopy> copies;
  for (const auto& [name, table] : source.layout.tables) {
    const auto existing = system.tables.find(name);
    const bool is_system = existing != system.tables.end();
    if (name == kHeartbeats || (!is_system && !source.record_tables.contains(name))) continue;
    copies.emplace_back(*source.link, target, name, table).create(is_system ? &existing->second : nullptr);
  }
  return copies;
}

std::vector<TablePart> left_behind(const CopySource& source, const Layout& system) {
  std::vector<TablePart> parts;
  for (const auto& [name, table] : source.layout.tables) {
    const auto made = system.tables.find(name);
    if (made == system.tables.end() && !source.record_tables.contains(name)) {
      parts.push_back({"table", name});
      continue;
    }
    for (const auto& [index, keys] : table.indexes) {
      const bool is_ours =
          index.starts_with(kIndexPrefix) || (made != system.tables.end() && made->second.indexes.contains(index));
      if (!is_ours) parts.push_back({"index", index});
    }
  }
  for (const TablePart& part : source.layout.others) {
    if (!part.name.starts_with("lockstep_")) parts.push_back(part);
  }
  return parts;
}

std::vector<std::string> datasources_in(Link& source) {
  std::vector<std::string> names;
  for (const store::Row row : source.query(sql::once("SELECT DISTINCT name FROM sys_metadata WHERE type = 'datasource' "
                                                     "AND state <> 'draft' AND name <> 'default' ORDER BY name"))) {
    names.push_back(row.text(0));
  }
  return names;
}

void move_rows(std::vector<TableCopy>& tables, const Observer& observer) {
  CopyProgress progress;
  std::vector<std::int64_t> counts;
  for (TableCopy& table : tables)
    progress.total += static_cast<std::uint64_t>(counts.emplace_back(table.count_source()));
  const auto advance = [&](std::size_t rows) {
    progress.done += rows;
    observer.on_progress(progress);
  };
  const auto begin = [&](std::string_view stage) {
    progress.stage = stage;
    advance(0);
  };
  for (std::size_t i = 0; i < tables.size(); ++i) {
    TableCopy& table = tables[i];
    begin("Copying");
    table.write(advance);
    if (table.rows() != counts[i]) {
      throw std::runtime_error(fmt::format("table {} counts {} rows and gave {}; check the source for damage",
                                           table.name(), counts[i], table.rows()));
    }
    begin("Indexing");
    table.create_indexes();
  }
  progress.done = 0;
  begin("Verifying");
  for (TableCopy& table : tables) table.verify(advance);
}

}  // namespace

Report copy_installation(const Location& from, const Location& to, const Observer& observer) {
  Report report;
  if (from.dialect == sql::Dialect::sqlite && std::filesystem::exists(from.address + ".key"))
    report.key_file = from.address + ".key";
  const CopySource source = open_source(from);
  CopyTarget target(to, report.key_file);
  observer.on_claimed();
  Link& link = target.link();

  const Layout system = create_system_tables(link, source.format);
  std::vector<TableCopy> tables = create_tables(source, link, system);
  move_rows(tables, observer);

  // The triggers come last, or they would log every row. An older format gets its own from the boot that opens it.
  if (source.format == store::kFormat) {
    link.run(store::install_triggers(link.dialect()));
    link.run({store::log_everything(link.dialect())});
  }

  report.from = source.link->name();
  report.to = link.name();
  report.format = source.format;
  for (const TableCopy& table : tables) report.tables.emplace_back(table.name(), table.rows());
  report.left_behind = left_behind(source, system);
  report.datasources = datasources_in(*source.link);
  observer.on_verified();
  target.commit();
  return report;
}

}  // namespace lockstep::copy
