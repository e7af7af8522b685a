#include "app/options.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include <CLI/CLI.hpp>
#include <sched.h>

#include "base/text.h"
#include "base/version.h"
#include "json/parse.h"
#include "model/gaps.h"
#include "rest/origins.h"
#include "rest/route_list.h"

namespace lockstep::app {
namespace {

std::string environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): no other thread runs yet.
  return value == nullptr ? "" : value;
}

// Those that this process may run on, which in a container are fewer than the machine has.
std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

CLI::Validator one_of(std::string_view words) {
  const auto check = [words](const std::string& value) {
    return base::has_word(words, value) ? "" : fmt::format("'{}' is not one of: {}", value, words);
  };
  return {check, ""};
}

CLI::Validator within(double least, double most) {
  const auto check = [=](const std::string& value) {
    double number = 0;
    const bool fits = CLI::detail::lexical_cast(value, number) && number >= least && number <= most;
    return fits ? "" : fmt::format("'{}' is not a number from {} to {}", value, least, most);
  };
  return {check, ""};
}

// Declares the flags of one command, each of which is also a variable.
class Flags {
 public:
  explicit Flags(CLI::App& command) : command_(command) {}

  template <typename Value>
  CLI::Option* add(const std::string& name, Value& value, const std::string& help) {
    return named(name, command_.add_option("--" + name, value, help)->capture_default_str());
  }

  void add_switch(const std::string& name, bool& value, const std::string& help) {
    named(name, command_.add_flag("--" + name, value, help));
  }

  // A list with commas between its entries. `parse` gives nothing for one that is not `what`.
  template <typename Entry, typename Parse>
  void add_list(const std::string& name, std::vector<Entry>& list, Parse parse, std::string_view what,
                const std::string& help) {
    const auto set = [&list, name, parse, what](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) {
        std::optional<Entry> entry = parse(base::trim(text));
        if (!entry) throw CLI::ValidationError("--" + name, fmt::format("'{}' is not {}", text, what));
        list.push_back(std::move(*entry));
      }
    };
    named(name, command_.add_option_function<std::vector<std::string>>("--" + name, set, help))->delimiter(',');
  }

  void add_seconds(const std::string& name, std::chrono::milliseconds& value, const std::string& help,
                   double least = 0.001) {
    const auto set = [&value](double seconds) {
      value = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
    };
    named(name, command_.add_option_function<double>("--" + name, set, help))
        ->check(within(least, 86'400))
        ->type_name("SECONDS")
        ->default_str(fmt::format("{}", std::chrono::duration<double>(value).count()));
  }

 private:
  static CLI::Option* named(std::string name, CLI::Option* option) {
    std::ranges::transform(name, name.begin(),
                           [](char c) { return c == '-' ? '_' : static_cast<char>(c - 'a' + 'A'); });
    return option->envname("LOCKSTEP_" + name);
  }

  CLI::App& command_;
};

void declare_without(Flags flags, std::vector<std::string>& without) {
  const std::string words = base::join(base::split(model::kAutomationSwitches, ' '), ",");
  flags.add("without", without, "Automation that may be stored although it is not run: " + words)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(one_of(model::kAutomationSwitches))
      ->default_str("");
}

CLI::App* declare_check(CLI::App& program, CheckOptions& options) {
  CLI::App* check = program.add_subcommand("check", "Say what serve would run, ignore and refuse in an artifact");
  check->add_option("FILE", options.artifact, "A compiled app")->required();
  check->add_flag("--json", options.as_json, "Print the report as JSON");
  declare_without(Flags(*check), options.without);
  check->footer("It needs no database, and exits with 1 if serve would refuse the artifact.");
  return check;
}

void declare(Flags flags, ServeOptions& options, std::string& log_level) {
  constexpr double kGibibyte = 1 << 30;
  flags.add("port", options.port, "The port to listen on; 0 takes any free one")->check(within(0, 65'535));
  flags.add("host", options.host, "The address to listen on");
  flags.add("database", options.database, "file:PATH, or postgres://USER:PASSWORD@HOST/NAME");
  flags.add("artifact", options.artifact, "A compiled app to install");
  flags.add("bus", options.bus, "What wakes idle replicas: postgres (the default there), redis://HOST or none");
  declare_without(flags, options.without);
  flags.add_switch("force", options.force, "Install the artifact over a newer one, or although that is destructive");
  flags.add("log-level", log_level, "debug (a line for each request), info, warn or error")
      ->check(one_of("debug info warn error"));
  flags.add("threads", options.threads, "Event loops")->check(within(1, 1024));
  flags.add("connections", options.store.connections, "Connections to the database, at most")->check(within(5, 1024));
  flags.add("cached-sessions", options.cached_sessions, "Sessions and API keys whose grants a replica keeps")
      ->check(within(1, 1e8));
  flags.add("kept-log-entries", options.kept_log_entries, "Entries of the change log that outlast its compaction")
      ->check(within(1, 1e9));
  flags.add_seconds("drain-delay", options.drain_delay, "How long to serve on after SIGTERM, while /ready says 503", 0);
  flags.add_seconds("drain-timeout", options.drain_time, "How long requests may finish after SIGTERM");
  flags.add("max-requests", options.http.requests, "Requests in hand at once; more get 503")->check(within(1, 1e6));
  flags.add("max-clients", options.http.connections, "Open HTTP connections")->check(within(1, 1e6));
  flags.add("max-body", options.http.body_bytes, "Bytes in a request body")->check(within(1, kGibibyte));
  flags.add("max-import", options.http.upload_bytes, "Bytes in an imported file")->check(within(1, 64 * kGibibyte));
  flags.add("max-reply", options.api.reply_bytes, "Bytes in a list or an export")
      ->check(within(1024, 1024 * kGibibyte));
  flags.add("max-export-rows", options.api.export_rows, "Records in one export")->check(within(1, 1e9));
  flags.add("max-header", options.http.header_bytes, "Bytes in the request line and headers")
      ->check(within(256, kGibibyte));
  flags.add_seconds("header-timeout", options.http.header_time, "Time to send the headers, and each piece of a body");
  flags.add("max-json-depth", options.api.json_depth, "Levels of JSON nesting")->check(within(2, json::kDeepest / 2.0));
  flags.add("max-filter-depth", options.api.filter_depth, "Levels of filter nesting")->check(within(1, 64));
  flags.add("max-in-values", options.api.in_values, "Values in one $in")->check(within(1, 1e6));
  flags.add_seconds("statement-timeout", options.store.statement_timeout, "Time for one statement");
}

void declare_accounts(Flags flags, ServeOptions& options) {
  flags.add_list("origins", options.origins, rest::Origins::parse, "an origin such as https://app.example.com",
                 "Other sites whose pages may call the API");
  flags.add_list("trusted-proxies", options.http.trusted_proxies, http::Network::parse,
                 "an address, or a network such as 10.0.0.0/8", "Peers whose X-Forwarded headers are believed");
  replica::PasswordLimits& limits = options.provisions.passwords;
  flags.add("max-account-failures", limits.account_failures, "Wrong passwords for one account in a window")
      ->check(within(1, 1e9));
  flags.add("max-address-failures", limits.address_failures, "Wrong passwords from one address in a window")
      ->check(within(1, 1e9));
  flags.add_seconds("failure-window", limits.window, "How long wrong passwords count, from the first");
  flags.add("max-password-queue", limits.queue, "Passwords that wait to be hashed")->check(within(0, 1e6));
}

void read_settings(model::SettingValues& settings) {
  for (const model::SettingNamespace& space : model::setting_namespaces()) {
    for (const model::SettingKey& key : space.keys) {
      const std::string value = environment(space.variable_of(key));
      if (value.empty() || settings.put(space.name, key.name, {"env", value, true})) continue;
      throw std::invalid_argument(
          fmt::format("{}: '{}' is not a value that this setting takes", space.variable_of(key), value));
    }
  }
}

// These are never flags, which other users of the machine could read.
void read_credentials(ServeOptions& options) {
  if (const std::string key = environment("LOCKSTEP_SECRET_KEY"); !key.empty()) {
    options.provisions.secret_key = model::SecretKey::parse(key);
    if (!options.provisions.secret_key)
      throw std::invalid_argument("LOCKSTEP_SECRET_KEY must be 64 hex digits; try: openssl rand -hex 32");
  }
  options.admin_email = environment("LOCKSTEP_ADMIN_EMAIL");
  options.admin_password = environment("LOCKSTEP_ADMIN_PASSWORD");
  if (options.admin_email.empty() != options.admin_password.empty()) {
    throw std::invalid_argument("set both LOCKSTEP_ADMIN_EMAIL and LOCKSTEP_ADMIN_PASSWORD, or neither");
  }
}

}  // namespace

Command parse_command_line(int argc, const char* const* argv) {
  CLI::App program("An application server whose objects, rules and permissions are data.", "lockstep");
  program.set_version_flag("--version", fmt::format("lockstep {}", base::version()));
  CLI::App* serve = program.add_subcommand("serve", "Serve the HTTP API");
  serve->footer(
      "LOCKSTEP_ADMIN_EMAIL and LOCKSTEP_ADMIN_PASSWORD create the first admin.\n"
      "LOCKSTEP_SECRET_KEY (64 hex digits) encrypts password and secret fields.\n\nExample:\n"
      "  lockstep serve --database postgres://app@localhost/desk --artifact objectstack.json");
  ServeOptions options{.threads = usable_cores()};
  std::string log_level = "info";
  declare(Flags(*serve), options, log_level);
  declare_accounts(Flags(*serve), options);
  CheckOptions check_options{.program = argv[0]};
  const CLI::App* check = declare_check(program, check_options);
  const CLI::App* routes = program.add_subcommand("routes", "Print the method and path of every route");

  if (argc > 1 && base::has_word("copy pull push watch import export", argv[1])) {
    throw std::invalid_argument(fmt::format("the command '{}' is not built in this version", argv[1]));
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    program.exit(answered);
    return {};
  } catch (const CLI::Error& error) {
    throw std::invalid_argument(fmt::format("{} (see lockstep {}--help)", error.what(),
                                            serve->parsed()   ? "serve "
                                            : check->parsed() ? "check "
                                                              : ""));
  }
  if (routes->parsed()) {
    std::fputs(rest::route_list().c_str(), stdout);
    return {};
  }
  if (check->parsed()) return check_options;
  if (!serve->parsed()) throw std::invalid_argument("name a command, such as: lockstep serve (see lockstep --help)");

  const std::vector<std::string_view> levels = base::split("debug info warn error", ' ');
  options.log_level = static_cast<log::Level>(std::ranges::find(levels, log_level) - levels.begin());
  read_credentials(options);
  read_settings(options.provisions.settings);
  return options;
}

}  // namespace lockstep::app
