#include <atomic>
#include <csignal>
#include <memory>
#include <optional>

#include <fmt/core.h>
#include <unistd.h>

#include "app/commands.h"
#include "app/completion.h"
#include "app/database_url.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "client/terminal.h"
#include "copy/copy.h"
#include "copy/draft_file.h"
#include "net/loop.h"
#include "store/migrations.h"

namespace lockstep::app {
namespace {

struct CopyOptions {
  std::string from;
  std::string to;
  bool as_json = false;
};

std::atomic<const char*> draft_to_remove = nullptr;

// Ending the process is what rolls PostgreSQL back.
void abandon_copy(int number) {
  if (const char* draft = draft_to_remove) unlink(draft);
  constexpr std::string_view kWords = "\nlockstep: interrupted; the target is still empty\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kWords.data(), kWords.size());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_stop_signals(void (*handler)(int)) {
  // What the caller had ignored, as nohup does, stays so.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

copy::Report copy_with_progress(const copy::Location& from, const copy::Location& to) {
  const std::string draft = copy::DraftFile::draft_path(to.address);
  const base::ScopeExit forget([] { draft_to_remove = nullptr; });
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  const auto on_claimed = [&] {
    if (to.dialect == sql::Dialect::sqlite) draft_to_remove = draft.c_str();
    on_stop_signals(abandon_copy);
  };
  std::optional<client::Progress> bar;
  std::string_view stage;
  const auto on_progress = [&](const copy::CopyProgress& progress) {
    if (!bar || progress.stage != stage) bar.emplace(std::string(progress.stage));
    stage = progress.stage;
    bar->show(progress.done, progress.total, "rows");
  };
  // From here on, a signal could not honestly say that the target is empty.
  const auto on_verified = [] { on_stop_signals(SIG_IGN); };

  copy::Report report;
  net::Loop().run([&] { report = copy::copy_installation(from, to, {on_claimed, on_progress, on_verified}); });
  return report;
}

std::string advice_on_key(const copy::Report& report, const copy::Location& to) {
  if (report.key_file.empty()) {
    return "Secrets stay encrypted. If the source's servers have LOCKSTEP_SECRET_KEY, give the target's the same.";
  }
  const std::string step =
      to.dialect == sql::Dialect::sqlite
          ? fmt::format("The secret key is in {}.key.", to.address)
          : fmt::format("Give every server of the target the secret key: LOCKSTEP_SECRET_KEY=\"$(cat {})\".",
                        shell_quoted(report.key_file));
  return step + " If the source's servers have LOCKSTEP_SECRET_KEY, keep that value instead.";
}

std::vector<std::string> notes_on(const copy::Report& report, const copy::Location& to) {
  std::vector<std::string> notes;
  if (!report.left_behind.empty()) {
    std::vector<std::string> parts;
    parts.reserve(report.left_behind.size());
    for (const copy::TablePart& part : report.left_behind) parts.push_back(part.kind + " " + part.name);
    notes.push_back(fmt::format("Left behind, since Lockstep did not make them: {}.", base::join(parts, ", ")));
  }
  if (!report.datasources.empty()) {
    notes.push_back(fmt::format("The data in other datasources was not copied, and the copy points at the same: {}.",
                                base::join(report.datasources, ", ")));
  }
  if (report.format < store::kFormat) {
    notes.push_back(fmt::format("The copy has format {}, like the source. This version migrates it at its first boot.",
                                report.format));
  }
  notes.emplace_back(
      "Flows and waiting tasks run in the copy too. Serve it with --no-outbound to keep them from calling other "
      "servers.");
  notes.push_back(advice_on_key(report, to));
  return notes;
}

int run_copy(const CopyOptions& options) {
  const copy::Location from = locate_database(options.from, "FROM_URL");
  const copy::Location to = locate_database(options.to, "TO_URL");
  const copy::Report report = copy_with_progress(from, to);

  std::int64_t rows = 0;
  json::Object tables;
  for (const auto& [name, count] : report.tables) {
    rows += count;
    tables.set(name, count);
  }
  const std::vector<std::string> notes = notes_on(report, to);
  if (!options.as_json) {
    client::print(fmt::format("Copied and verified {} rows in {} tables, from {} to {}.", rows, tables.size(),
                              report.from, report.to));
    for (const std::string& note : notes) client::print(note);
    return 0;
  }
  json::Array left;
  for (const copy::TablePart& part : report.left_behind)
    left.emplace_back(json::Object{{"kind", part.kind}, {"name", part.name}});
  const bool has_key_file = to.dialect == sql::Dialect::sqlite && !report.key_file.empty();
  client::print_json(json::Object{{"format", report.format},
                                  {"rows", rows},
                                  {"tables", tables},
                                  {"leftBehind", left},
                                  {"datasources", json::array_of(report.datasources)},
                                  {"keyFile", json::text_or_null(has_key_file ? to.address + ".key" : "")},
                                  {"notes", json::array_of(notes)}});
  return 0;
}

}  // namespace

Command copy_command() {
  const auto options = std::make_shared<CopyOptions>();
  return {.name = "copy",
          .summary = "Copy a whole installation into an empty database",
          .details =
              "It reads one snapshot while servers keep running, and verifies what it wrote. If it fails or is\n"
              "interrupted, the target stays empty. From one file to another, it is SQLite's online backup.\n"
              "Other users of the machine can see a URL, so put a password in ~/.pgpass or PGPASSWORD.",
          .example = "lockstep copy file:lockstep.db postgres://app@localhost/desk",
          .options = {{"FROM_URL", &options->from, "The installation: file:PATH, or postgres://USER@HOST/NAME"},
                      {"TO_URL", &options->to, "A file that does not exist, or an empty PostgreSQL database"},
                      {"--json", &options->as_json, "Print the report as JSON"}},
          .run = [options] { return run_copy(*options); }};
}

}  // namespace lockstep::app
