#pragma once

#include "api/query.h"
#include "engine/imports/import_outcome.h"
#include "engine/records/runner.h"
#include "net/workers.h"

namespace lockstep::engine {

// A request to import, as it came.
struct Upload {
  std::string object;
  std::string content_type;
  api::Parameters query;
  base::Spool body;

  Upload copy() const;
};

// An import whose file has been read through and found sound.
struct Import {
  std::string object;
  std::unique_ptr<transfer::RecordSource> source;
  std::optional<Upload> upload;  // For a new job, which stores it.
};

struct ImportReport {
  json::Object summary;
  base::Spool results;  // A JSON array, in the order of the rows.
};

// Imports files. Rows commit in chunks, each through the fence by itself, so a long import holds up no metadata
// change and is bound by every one. Each call suspends, and throws Error for a refusal.
class Imports {
 public:
  Imports(Runner& runner, net::Workers& workers, const api::Limits& limits)
      : runner_(runner), workers_(workers), limits_(limits) {}

  enum class Purpose { report, job, stored_job };

  Import open(Call& call, Upload upload, Purpose purpose);

  // If it throws, the chunks that the observer took stay written.
  void run(Call& call, Import& import, ImportObserver& observer);

  // If it ends early, its Error says how far it came.
  ImportReport run_and_report(Call& call, Import& import);

 private:
  Runner& runner_;
  net::Workers& workers_;
  const api::Limits& limits_;
};

}  // namespace lockstep::engine
