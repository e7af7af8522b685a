#include "engine/import_jobs.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/log.h"
#include "base/log_context.h"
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
  net::Event done_;
  net::TaskGroup fiber_;
};

json::Object unsealed(const plan::Context& context, const model::Object& object, json::Object values) {
  for (const model::Field& field : object.fields) {
    json::Value* value = field.storage == model::Storage::secret ? values.find(field.name) : nullptr;
    if (value == nullptr || value->is_null()) continue;
    const auto secret = context.secret_key != nullptr
                            ? context.secret_key->open(value->string(), plan::place_of_secret(object, field))
                            : std::nullopt;
    if (!secret) {
      throw Error(
          errors::kNotUndoable,
          fmt::format("The old values of '{}' need the LOCKSTEP_SECRET_KEY that they were written with.", field.name));
    }
    *value = *secret;
  }
  return values;
}

api::Writes writes_to_undo(const plan::Context& context, const Job& job, const store::Rows& log) {
  const model::Object& object = plan::find_object(context, job.object);
  api::Writes writes;
  for (const store::Row row : log) {
    const json::Value result = json::parse(row.text(0));
    const std::string& id = result["id"].string();
    if (result["action"].string() == "created") writes.push_back({api::Action::remove, job.object, id});
    if (result["action"].string() != "updated") continue;
    writes.push_back(
        {api::Action::update, job.object, id, unsealed(context, object, json::parse(row[1].value_or("{}")).object())});
  }
  return writes;
}

}  // namespace

json::Object ImportJobs::start(Call& call, Import import) {
  auto admission = std::make_shared<net::Semaphore::Permit>(admitted_.try_acquire());
  if (!*admission || is_stopping_) throw Unavailable("This replica cannot take another import job now.");
  const transfer::WriteOptions& options = import.source->writing();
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
  const api::Writes writes = fence_.run(call, [&](View& view) {
    const plan::Context context = context_of(view);
    store::Transaction& transaction = view.begin();
    const std::vector<store::Rows> results =
        transaction.round({JobTable(view.dialect()).claim_undo(id), JobTable::select_undo_log(id)});
    if (results.front().empty()) throw Error(errors::kAlreadyReverted, "This job has been undone, or is being undone.");
    api::Writes planned = writes_to_undo(context, job, results.back());
    transaction.commit();
    return planned;
  });

  std::int64_t deleted = 0;
  std::int64_t restored = 0;
  std::int64_t failed = 0;
  {
    const Pulse pulse([&] { write_row([&](const JobTable& table) { return sql::Statements{table.renew_undo(id)}; }); });
    for (auto next = writes.begin(); next != writes.end();) {
      const auto end = next + std::min(writes.end() - next, std::ptrdiff_t{api::kMaxWrites});
      for (const Outcome& outcome :
           writes_.write_each(call, job.object, {.writes = {next, end}, .continues_on_error = true}, false)) {
        const Error* error = std::get_if<Error>(&outcome);
        const bool is_delete = next++->action == api::Action::remove;
        if (error == nullptr) ++(is_delete ? deleted : restored);
        if (error != nullptr && !(is_delete && error->code() == errors::kRecordNotFound)) ++failed;
      }
    }
  }
  // If nothing could be undone, someone with more rights may still try.
  write_row([&](const JobTable& table) { return table.end_undo(id, failed == 0 || deleted + restored > 0); });
  return {{"success", failed == 0}, {"jobId", id},          {"object", job.object},
          {"deleted", deleted},     {"restored", restored}, {"failed", failed}};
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
