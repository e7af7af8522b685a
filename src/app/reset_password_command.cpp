#include <csignal>
#include <filesystem>
#include <memory>

#include <fmt/core.h>

#include "app/commands.h"
#include "app/database_url.h"
#include "app/environment.h"
#include "app/password_prompt.h"
#include "base/crypto.h"
#include "client/terminal.h"
#include "engine/accounts/password_reset.h"
#include "json/write.h"
#include "net/loop.h"
#include "postgres/driver.h"
#include "sqlite/driver.h"

namespace lockstep::app {
namespace {

struct ResetOptions {
  std::string email;
  std::string database = "file:lockstep.db";
  bool generates = false;
  bool revokes_keys = false;
  bool as_json = false;
};

std::unique_ptr<store::Driver> open_existing_store(const copy::Location& location) {
  try {
    if (location.dialect == sql::Dialect::postgres) return postgres::open(location.address, {});
    if (!std::filesystem::exists(location.address) || std::filesystem::is_empty(location.address))
      throw std::runtime_error("it is missing or empty; give the --database that the server has");
    return sqlite::open_existing(location.address, {});
  } catch (const std::exception& error) {
    throw unusable_database(location, error);
  }
}

std::vector<std::string> warnings_for(const engine::LockedOut& user) {
  std::vector<std::string> warnings;
  if (user.is_banned) {
    warnings.push_back(
        fmt::format("The user is banned, and cannot sign in until an admin lifts that, or this SQL does: "
                    "UPDATE sys_user SET banned = false WHERE id = '{}'",
                    user.id));
  }
  if (!user.is_member)
    warnings.emplace_back("The user was removed from the organization, and cannot sign in until invited again.");
  return warnings;
}

void print_old_keys(const json::Array& keys, bool are_revoked) {
  if (keys.empty()) return;
  client::print(are_revoked ? "These API keys of theirs are revoked:"
                            : "These API keys of theirs still work. To end them, run this again with --revoke-keys:");
  for (const json::Value& key : keys) {
    const json::Value& last_use = key["last_used_at"];
    client::print(fmt::format("  {}  {}  {}, {}", key["id"].string(), key["prefix"].string(),
                              json::to_string(key["name"]),
                              last_use.is_null() ? "never used" : "last used " + last_use.string()));
  }
}

int run_reset(const ResetOptions& options) {
  const copy::Location location = locate_database(options.database, "--database");
  std::string password = options.generates ? base::random_text(20) : environment("LOCKSTEP_NEW_PASSWORD");
  std::signal(SIGPIPE, SIG_IGN);

  engine::LockedOut user;
  json::Array keys;
  net::Loop().run([&] {
    const std::unique_ptr<store::Driver> driver = open_existing_store(location);
    user = engine::find_locked_out(*driver, options.email);
    if (password.empty()) password = read_new_password();
    keys = engine::reset_password(*driver, user, password,
                                  options.revokes_keys ? engine::OldKeys::revoked : engine::OldKeys::kept);
  });

  const std::vector<std::string> warnings = warnings_for(user);
  if (options.as_json) {
    json::Object report{
        {"userId", user.id}, {"email", user.email}, {"apiKeys", keys}, {"warnings", json::array_of(warnings)}};
    if (options.generates) report.set("password", password);
    client::print_json(report);
    return 0;
  }
  client::print(user.email + " has a new password. Their sessions have ended.");
  if (options.generates) client::print("Password: " + password);
  print_old_keys(keys, options.revokes_keys);
  for (const std::string& warning : warnings) client::print(warning);
  return 0;
}

}  // namespace

Command reset_password_command() {
  const auto options = std::make_shared<ResetOptions>();
  return {.name = "reset-password",
          .summary = "Give a user a new password, straight in the database",
          .details =
              "The password is LOCKSTEP_NEW_PASSWORD, or else is asked for, or read from standard input.\n"
              "The user's sessions end and their failed sign-ins are cleared. Servers may be running or stopped.",
          .example = "lockstep reset-password admin@example.com --database file:lockstep.db",
          .options = {{"EMAIL", &options->email, "The user's address"},
                      {"--database", &options->database, "file:PATH, or postgres://USER@HOST/NAME", "URL",
                       "LOCKSTEP_DATABASE"},
                      {"--generate", &options->generates, "Make up a password, and print it"},
                      {"--revoke-keys", &options->revokes_keys, "End the user's API keys too"},
                      {"--json", &options->as_json, "Print the report as JSON"}},
          .run = [options] { return run_reset(*options); }};
}

}  // namespace lockstep::app
