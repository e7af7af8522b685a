#include "app/commands.h"
#include "app/remote_command.h"
#include "client/sync.h"
#include "client/terminal.h"
#include "client/watch.h"

namespace lockstep::app {
namespace {

struct SyncFlags : client::SyncOptions {
  bool as_json = false;
};

// Adds what pull and push share.
Command sync_command(Command command, const std::shared_ptr<SyncFlags>& flags,
                     json::Object (*sync)(client::Remote&, const client::SyncOptions&)) {
  command.options.push_back({"DIR", &flags->directory, "The directory of TYPE/NAME.json files"});
  command.options.push_back({"--dry-run", &flags->is_dry_run, "Say what would happen, and change nothing"});
  command.options.push_back(
      {"--as", &flags->server, "Remember the server by this name, to tell it from a copy of itself", "NAME"});
  command.options.push_back({"--json", &flags->as_json, "Print the report as JSON"});
  const auto run = [flags, sync, name = command.name](client::Remote& remote) {
    if (flags->directory.empty()) throw UsageError("DIR is empty; name a directory");
    const json::Object report = sync(remote, *flags);
    if (flags->as_json) client::print_json(report);
    if (!flags->as_json) client::print_report(report, name);
    return report["success"].is_true() ? 0 : 1;
  };
  return with_remote(std::move(command), run);
}

}  // namespace

Command pull_command() {
  const auto flags = std::make_shared<SyncFlags>();
  return sync_command(
      {.name = "pull",
       .summary = "Write a server's saved metadata to files",
       .details = "Edits that are not pushed are kept. If one of them has also changed on the server, nothing is\n"
                  "written. Commit the whole directory, .lockstep included.",
       .example = "lockstep pull metadata --url https://desk.example.com",
       .options = {{"--force", &flags->force, "Discard local edits to the server's items"}}},
      flags, client::pull);
}

Command push_command() {
  const auto flags = std::make_shared<SyncFlags>();
  return sync_command(
      {.name = "push",
       .summary = "Apply the edits in a directory of metadata to a server",
       .details = "It shows the differences and applies all of them or none. It refuses to replace what has changed\n"
                  "on the server since the pull. Tables in other datasources are changed just after the rest.",
       .example = "lockstep push metadata --dry-run --url https://desk.example.com",
       .options = {{"--force", &flags->force, "Allow destructive changes, such as removing a field"},
                   {"--overwrite", &flags->overwrite, "Replace what has changed on the server since the pull"}}},
      flags, client::push);
}

Command watch_command() {
  const auto flags = std::make_shared<client::WatchOptions>();
  return with_remote(
      {.name = "watch",
       .summary = "Print a server's metadata changes as they happen",
       .details = "After a lost connection it resumes where it was. Views, dashboards, reports, translations and\n"
                  "e-mail templates are saved for an organization: watch those with --org active.",
       .example = "lockstep watch --type object --since 0 --json",
       .options = {{"--type", &flags->type, "Only items of this type", "TYPE"},
                   {"--name", &flags->name, "Only items of this name", "NAME"},
                   {"--org", &flags->organization, "An organization's id, or 'active' for your own", "ID"},
                   {"--since", &flags->since, "First replay the events after this seq", "SEQ"},
                   {"--json", &flags->as_json, "Print each event as a line of JSON"}}},
      [flags](client::Remote& remote) -> int { client::watch(remote, *flags); });
}

}  // namespace lockstep::app
