#pragma once

#include <string>

#include "client/remote.h"

// Carries saved items between a server and a directory. docs/commands.md has the rules.
namespace lockstep::client {

struct SyncOptions {
  std::string directory;
  std::string server;  // What the directory calls the server. Empty for the name that the server gives.
  bool force = false;
  bool overwrite = false;
  bool is_dry_run = false;
};

// Both give a report: {success, dryRun, changes, left, failed}. The entries of its lists have a `file`. A change has
// an `action`, and what was left or failed has a `reason`. If anything failed, nothing was changed.
json::Object pull(Remote& remote, const SyncOptions& options);
json::Object push(Remote& remote, const SyncOptions& options);

// Prints a report for people. `command` is pull or push.
void print_report(const json::Object& report, std::string_view command);

}  // namespace lockstep::client
