#include "engine/imports/import_jobs.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/log.h"
#include "base/log_context.h"
#include "engine/imports/import_errors.h"
#include "engine/imports/import_undo.h"
#include "json/parse.h"

namespace lockstep::engine {
namespace {

class JobObserver final : public ImportObserver {
 public:
  JobObserver(Job job, const std::atomic<bool>& is_stopping) : job_(std::move(job)), is_stopping_(is_stopping) {}

  bool needs_old_values() const override { return job_.keeps_undo_log(); }

  sql::Statements statements_for(const RowOutcomes& outcomes, sql::Dialect dialect) const override {
    return JobTable(dialect).add_chunk(job_, outcomes);
  }

  void take(const RowOutcomes& outcomes) override {
    for (const RowOutcome& outcome : outcomes) job_.counts.add(outcome);
    if (is_stopping_ && job_.counts.processed() < job_.total)
      throw Unavailable("The replica that ran this job was stopped.");
  }

 private:
  Job job_;
  const std::atomic<bool>& is_stopping_;
};

// Renews a lease for as long as it lives.
class Pulse {
 public:
  explicit Pulse(std::function<void()> renew) {
    fiber_.spawn([this, renew = std::move(renew)] {
      while (!done_.wait(net::after(kJobPulse))) {
        try {
          renew();
        } catch (const Unavailable& error) {
          log::debug("an import job's lease was not renewed: {}", error.what());
        }
      }
    });
  }
  ~Pulse() { done_.set(); }

 private:
  net::Latch done_;
  net::TaskGroup fiber_;
};

}  // namespace

json::Object ImportJobs::start(Call& call, Import import) {
  auto admission = std::make_shared<net::Semaphore::Permit>(admitted_.try_acquire());
  if (!*admission || is_stopping_) throw Unavailable("This replica cannot take another import job now.");
  const transfer::RowWriteOptions& options = import.source->writing();
  Job job{base::new_id(),        import.object, "pending", options.is_dry_run, std::string(name_of(options.mode)),
          import.source->total()};
  job.created_at = base::format_instant(base::now());
  fence_.run(call, [&](View& view) {
    const std::string& user = admitted_caller(view).user_id();
    view.begin().commit(JobTable(view.dialect()).insert(job, user));
  });
  fibers_.spawn(
      log::for_this_request([this, admission, job, credential = call.credential,
                             file = std::make_shared<Import>(std::move(import))] { run(credential, job, *file); }));
  return {{"jobId", job.id},
          {"object", job.object},
          {"status", job.status},
          {"total", job.total},
          {"createdAt", job.created_at}};
}

json::Object ImportJobs::get(Call& call, const std::string& id, bool with_results) {
  const Job job = find(call, id);
  json::Object reply = job.to_json();
  if (!with_results) return reply;
  const store::Rows rows = fence_.run(call, [&](View& view) {
    admitted_caller(view);
    return view.query({JobTable::select_results(id)}).front();
  });
  json::Array results;
  for (const store::Row row : rows) results.push_back(json::parse(row.text(0)));
  reply.set("results", std::move(results));
  reply.set("resultsTruncated", job.counts.processed() > kMaxJobResults);
  return reply;
}

json::Array ImportJobs::list(Call& call, JobQuery query) {
  json::Array jobs;
  for (const Job& job : select(call, std::move(query))) jobs.emplace_back(job.to_json());
  return jobs;
}

void ImportJobs::cancel(Call& call, const std::string& id) {
  find(call, id);
  fence_.run(call, [&](View& view) {
    admitted_caller(view);
    view.begin().commit({JobTable(view.dialect()).end(id, "cancelled", {})});
  });
}

// Each write can be repeated, so an undo that lost its replica can be asked for again.
json::Object ImportJobs::undo(Call& call, const std::string& id) {
  const Job job = find(call, id);
  if (!job.keeps_undo_log() || job.is_active()) {
    throw Error(errors::kNotUndoable,
                fmt::format("Only a job that has ended, was no dry run and had at most {} rows can be undone.",
                            kMaxUndoableRows));
  }
  const UndoPlan plan = fence_.run(call, [&](View& view) {
    const plan::Context context = context_of(view);
    store::Transaction& transaction = view.begin();
    const std::vector<store::Rows> results =
        transaction.round({JobTable(view.dialect()).claim_undo(id), JobTable::select_undo_log(id)});
    if (results.front().empty()) throw Error(errors::kAlreadyReverted, "This job has been undone, or is being undone.");
    UndoPlan planned = plan_undo(context, job.object, results.back());
    transaction.commit();
    return planned;
  });

  Undone undone;
  {
    const Pulse pulse([&] { write_row([&](const JobTable& table) { return sql::Statements{table.renew_undo(id)}; }); });
    undone = carry_out(call, writes_, plan);
  }
  // If nothing could be undone, someone with more rights may still try.
  const bool is_spent = undone.failed == 0 || undone.deleted + undone.restored > 0;
  write_row([&](const JobTable& table) { return table.end_undo(id, is_spent); });
  json::Object reply{{"success", undone.failed == 0}, {"jobId", id},
                     {"object", job.object},          {"deleted", undone.deleted},
                     {"restored", undone.restored},   {"failed", undone.failed}};
  if (!undone.first_failure.empty()) reply.set("error", undone.first_failure);
  return reply;
}

void ImportJobs::write_row(base::FunctionRef<sql::Statements(const JobTable&)> statements) {
  Call own;
  fence_.run(own, [&](View& view) { view.begin().commit(statements(JobTable(view.dialect()))); });
}

// Whoever looks first finds out that a job has lost its replica.
std::vector<Job> ImportJobs::select(Call& call, JobQuery query) {
  return fence_.run(call, [&](View& view) {
    const auth::Caller& caller = admitted_caller(view);
    query.user_id = caller.is_platform_admin() ? "" : caller.user_id();
    const JobTable table(view.dialect());
    std::vector<store::Rows> results = view.query({table.find_orphans(), table.select(query)});
    if (!results.front().empty()) results = view.begin().commit({table.end_orphans(), table.select(query)});
    std::vector<Job> jobs;
    for (const store::Row row : results.back()) jobs.push_back(JobTable::read(row));
    return jobs;
  });
}

Job ImportJobs::find(Call& call, const std::string& id) {
  std::vector<Job> jobs = base::is_storable(id) ? select(call, {id}) : std::vector<Job>();
  if (jobs.empty()) throw Error(errors::kNotFound, fmt::format("There is no import job '{}'.", id));
  return std::move(jobs.front());
}

void ImportJobs::run(const auth::Credential& credential, Job job, Import& import) {
  const std::string id = job.id;
  const Pulse pulse([&] { write_row([&](const JobTable& table) { return sql::Statements{table.renew(id)}; }); });
  model::Cell failure;
  try {
    const net::Semaphore::Permit turn = running_.acquire();
    write_row([&](const JobTable& table) { return sql::Statements{table.begin(id)}; });
    Call call{credential};
    JobObserver observer(std::move(job), is_stopping_);
    imports_.run(call, import, observer);
  } catch (const Error& error) {
    failure = error.what();
  } catch (const std::exception& fault) {
    log::error("the import job {} failed: {}", id, fault.what());
    failure = errors::kInternalMessage;
  }
  write_row(
      [&](const JobTable& table) { return sql::Statements{table.end(id, failure ? "failed" : "succeeded", failure)}; });
}

}  // namespace lockstep::engine
