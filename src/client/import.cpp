#include "client/import.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "client/output_file.h"
#include "client/terminal.h"
#include "json/write.h"

namespace lockstep::client {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kRowsShown = 20;
constexpr auto kPatience = 30s;  // With a server that does not answer, while a job runs.

volatile std::sig_atomic_t interruption = 0;

// The first signal is noted, and a second ends the process.
void note_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int number) {
    if (interruption != 0) return end_by_signal(number);
    interruption = number;
  };
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
}

struct Interrupted : std::exception {};

std::runtime_error unsettled_import(const std::exception& cause) {
  return std::runtime_error(fmt::format(
      "{}. The import may have started: look at GET /api/v1/data/import/jobs before you send it again", cause.what()));
}

json::Value start_job(Remote& remote, const ImportOptions& options) {
  const auto unreadable = [&] {
    return std::system_error(errno, std::generic_category(), "cannot read " + options.file);
  };
  const repository::Descriptor file(options.file == "-" ? ::dup(STDIN_FILENO)
                                                        : ::open(options.file.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) throw unreadable();
  std::optional<std::size_t> size;
  if (S_ISREG(status.st_mode) && options.file != "-") size = static_cast<std::size_t>(status.st_size);

  note_interruptions();
  Progress progress("Sending");
  std::string buffer(std::size_t{1} << 16U, '\0');
  std::size_t sent = 0;
  const auto read = [&] {
    const ssize_t length = interruption == 0 ? ::read(file.get(), buffer.data(), buffer.size()) : 0;
    if (interruption != 0) throw Interrupted();
    if (length < 0) throw unreadable();
    sent += static_cast<std::size_t>(length);
    progress.show(sent, size.value_or(0), "bytes");
    return std::string_view(buffer.data(), static_cast<std::size_t>(length));
  };
  try {
    return remote.upload(fmt::format("/data/{}/import/jobs{}", encoded(options.object), query_of(options.query)), size,
                         read);
  } catch (const Unreachable& lost) {
    if (!lost.may_have_arrived()) throw;
    throw unsettled_import(lost);
  } catch (const Refused& refused) {
    if (refused.status() < 500) throw;
    throw unsettled_import(refused);
  }
}

std::size_t count_of(const json::Value& job, std::string_view key) {
  return static_cast<std::size_t>(job[key].integer().value_or(0));
}

// Any replica can report a job, so this outlasts one that restarts.
json::Value await_end(Remote& remote, const std::string& path) {
  Progress progress("Importing");
  auto last_answer = std::chrono::steady_clock::now();
  for (auto pause = 10ms;; pause = std::min(pause * 2, 250ms)) {
    try {
      if (interruption != 0) remote.post(path + "/cancel", json::Object());
      json::Value job = remote.get(path);
      last_answer = std::chrono::steady_clock::now();
      progress.show(count_of(job, "processed"), count_of(job, "total"), "rows");
      if (!base::has_word("pending running", job["status"].string())) return job;
    } catch (const std::runtime_error& error) {
      const auto* refused = dynamic_cast<const Refused*>(&error);
      if ((refused != nullptr && refused->status() < 500) || std::chrono::steady_clock::now() > last_answer + kPatience)
        throw std::runtime_error(fmt::format("{}. GET /api/v1{} says what became of the import", error.what(), path));
    }
    std::this_thread::sleep_for(pause);
  }
}

// Gives those to report: all for --json, and otherwise the first few.
json::Array fetch_failures(Remote& remote, const std::string& path, const ImportOptions& options, OutputFile* file) {
  json::Array reported;
  for (std::size_t after = 0;;) {
    const json::Value page = remote.get(fmt::format("{}/results?failedAfter={}", path, after));
    std::string lines;
    for (const json::Value& row : page["results"].array()) {
      if (options.as_json || reported.size() < kRowsShown) reported.push_back(row);
      lines += shown(json::to_string(row)) + "\n";
      after = count_of(row, "row");
    }
    if (file != nullptr) file->write(lines);
    if (lines.empty() || (file == nullptr && !options.as_json)) return reported;
  }
}

void print_outcome(const json::Value& job, const json::Array& failures, const std::string& path,
                   const ImportOptions& options) {
  for (const json::Value& warning : job["warnings"].array()) remark(warning["message"].string());
  for (const json::Value& row : failures) {
    const std::string field = row["field"].is_string() ? ", " + row["field"].string() : "";
    print(fmt::format("row {}{}: {} ({})", count_of(row, "row"), field, row["error"].string(), row["code"].string()));
  }
  if (const std::size_t failed = count_of(job, "errors"); failed > failures.size()) {
    print(fmt::format("and {} more. {}", failed - failures.size(),
                      options.failures_file.empty()
                          ? fmt::format("All are at GET /api/v1{}/results?failedAfter=0, or use --failures FILE.", path)
                          : fmt::format("All are in {}.", options.failures_file)));
  }
  const bool is_dry_run = job["dryRun"].is_true();
  print(fmt::format("{}{}: {} created, {} updated, {} skipped, {} failed.", is_dry_run ? "Dry run of " : "",
                    counted(count_of(job, "total"), "row"), count_of(job, "created"), count_of(job, "updated"),
                    count_of(job, "skipped"), count_of(job, "errors")));
  if (job["status"].string() == "succeeded") return;
  const std::size_t written = is_dry_run ? 0 : count_of(job, "created") + count_of(job, "updated");
  remark(fmt::format(
      "lockstep: the import {} after {}, of which {} stay written.{}{}",
      job["status"].string() == "cancelled" ? "was cancelled" : "stopped", counted(count_of(job, "processed"), "row"),
      written, job["error"].is_string() ? " " + job["error"].string() : "",
      written > 0 && job["undoable"].is_true() ? fmt::format(" POST /api/v1{}/undo takes them back.", path) : ""));
}

}  // namespace

int import_file(Remote& remote, const ImportOptions& options) {
  // Opened first, so that a path that cannot be written stops the import before it starts.
  std::optional<OutputFile> failures_file;
  if (!options.failures_file.empty()) failures_file.emplace(options.failures_file);

  std::string path = "/data/import/jobs/";
  try {
    const std::string id = start_job(remote, options)["jobId"].string();
    if (id.empty()) throw Refused(200, "");
    path += encoded(id);
  } catch (const Interrupted&) {
    remark("lockstep: interrupted while the file was being sent. Nothing was imported.");
    return 128 + interruption;
  }
  json::Value job = await_end(remote, path);

  json::Array failures;
  try {
    if (count_of(job, "errors") > 0)
      failures = fetch_failures(remote, path, options, failures_file ? &*failures_file : nullptr);
    if (failures_file) failures_file->keep();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}. The import has ended: see GET /api/v1{}/results", error.what(), path));
  }
  if (options.as_json) {
    job.edit_object().set("failures", std::move(failures));
    print_json(job);
  } else {
    print_outcome(job, failures, path, options);
  }
  if (job["status"].string() == "succeeded") return count_of(job, "errors") == 0 ? 0 : 1;
  return interruption != 0 ? 128 + interruption : 1;
}

}  // namespace lockstep::client
