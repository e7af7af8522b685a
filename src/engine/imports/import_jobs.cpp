#include "engine/imports/import_jobs.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/log.h"
#include "base/log_context.h"
#include "engine/imports/import_errors.h"
#include "engine/imports/import_file_table.h"
#include "engine/imports/import_undo.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::engine {
namespace {

constexpr std::string_view kUndoTask = "import_undo";

}  // namespace

ImportJobs::ImportJobs(Runner& runner, Imports& imports, RecordWrites& writes, Pruning& pruning)
    : runner_(runner), fence_(runner.fence()), writes_(writes), job_runner_(runner, imports) {
  runner.queue().add_kind(kUndoTask, *this);
  for (const OldRows& rows : JobTable::old_rows()) pruning.add(rows);
  pruning.add(import_file_table::abandoned());
}

json::Object ImportJobs::start(Call& call, const Import& import) {
  const transfer::RowWriteOptions& options = import.source->writing();
  Job job{base::new_id(),        import.object, "pending", options.is_dry_run, std::string(name_of(options.mode)),
          import.source->total()};
  job.created_at = base::format_instant(runner_.queue().now());
  if (const json::Array warnings = import.source->warnings(); !warnings.empty())
    job.warnings = json::to_string(warnings);
  const Upload& upload = import.upload.value();
  import_file_table::write(fence_, call, job.id, job.object, upload.body);
  fence_.run(call, [&](View& view) {
    const std::string& user = admitted_caller(view).user_id();
    view.begin().commit({JobTable::insert(job, user), task_table::insert({ImportJobRunner::task_for(job, upload, user)},
                                                                         view.now(), view.dialect())});
  });
  runner_.queue().announce();
  json::Object reply{{"jobId", job.id},
                     {"object", job.object},
                     {"status", job.status},
                     {"total", job.total},
                     {"createdAt", job.created_at}};
  if (job.warnings) reply.set("warnings", json::parse(*job.warnings));
  return reply;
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

json::Object ImportJobs::undo(Call& call, const std::string& id) {
  const Job job = find(call, id);
  if (!job.keeps_undo_log() || job.is_active()) {
    throw Error(errors::kNotUndoable,
                fmt::format("Only a job that has ended, was no dry run and had at most {} rows can be undone.",
                            kMaxUndoableRows));
  }
  const std::string user_id = fence_.run(call, [](View& view) { return admitted_caller(view).user_id(); });
  HeldTask held =
      runner_.queue().hold({"undo " + id, std::string(kUndoTask), job.object, json::Object{{"job", id}}, {user_id}});
  const Undone undone = run_undo(call, held);
  json::Object reply{{"success", undone.failed == 0}, {"jobId", id},
                     {"object", job.object},          {"deleted", undone.deleted},
                     {"restored", undone.restored},   {"failed", undone.failed}};
  if (!undone.kept.empty()) reply.set("kept", json::array_of(undone.kept));
  if (!undone.first_failure.empty()) reply.set("error", undone.first_failure);
  return reply;
}

void ImportJobs::run(HeldTask& held, TaskTerms&) {
  Call call{auth::Credential::of_user(held.task().actor.user_id)};
  call.waits_until = net::Clock::now();
  run_undo(call, held);
}

// Each write can be repeated, so an undo that lost its replica begins again.
Undone ImportJobs::run_undo(Call& call, HeldTask& held) {
  const std::string id = held.task().payload["job"].string();
  try {
    const UndoPlan plan = fence_.run(call, [&](View& view) {
      const auto refusal = [] {
        return Error(errors::kAlreadyReverted, "This job has been undone, or is being undone.");
      };
      const plan::Context context = context_of(view);
      store::Transaction& transaction = view.begin();
      const std::vector<store::Rows> results = transaction.round(
          {JobTable::lock_unless_undone(id), JobTable(view.dialect()).select({id}), JobTable::select_undo_log(id)});
      if (results.front().empty()) throw refusal();
      UndoPlan planned = plan_undo(transaction, context, JobTable::read(results[1][0]), results.back());
      try {
        held.commit({TaskStep::Kind::go_on},
                    [&](const sql::Statements& closing) { return transaction.commit(closing); });
      } catch (const store::SqlError& error) {
        if (error.is(store::Failure::Kind::duplicate)) throw refusal();
        throw;
      }
      return planned;
    });
    Undone undone = carry_out(call, writes_, plan);
    // If nothing could be undone, someone with more rights may still try.
    const bool is_spent = undone.failed == 0 || undone.deleted + undone.restored > 0;
    runner_.commit_step(held, {TaskStep::Kind::finish},
                        is_spent ? JobTable(runner_.queue().dialect()).mark_undone(id) : sql::Statements());
    return undone;
  } catch (const Unavailable&) {
    throw;
  } catch (const Error&) {
    runner_.commit_step(held, {TaskStep::Kind::finish});
    throw;
  }
}

std::vector<Job> ImportJobs::select(Call& call, JobQuery query) {
  return fence_.run(call, [&](View& view) {
    const auth::Caller& caller = admitted_caller(view);
    query.user_id = caller.is_platform_admin() ? "" : caller.user_id();
    const std::vector<store::Rows> results = view.query({JobTable(view.dialect()).select(query)});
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

}  // namespace lockstep::engine
