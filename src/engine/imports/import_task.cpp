#include "engine/imports/import_task.h"

#include <map>

#include "engine/imports/import_chunk.h"
#include "engine/imports/import_file_table.h"
#include "engine/imports/import_undo.h"

namespace lockstep::engine {
namespace {

// Numbers of rows, as runs. Rows are settled nearly in their order, so there are few.
class RowRanges {
 public:
  explicit RowRanges(const json::Value& stored) {
    const json::Array& ends = stored.array();
    for (std::size_t i = 1; i < ends.size(); i += 2)
      lasts_.emplace(ends[i - 1].integer().value_or(0), ends[i].integer().value_or(0));
  }

  bool contains(std::int64_t row) const {
    const auto after = lasts_.upper_bound(row);
    return after != lasts_.begin() && std::prev(after)->second >= row;
  }

  void add(std::int64_t row) {
    const auto next = lasts_.extract(row + 1);
    const std::int64_t last = next ? next.mapped() : row;
    (contains(row - 1) ? std::prev(lasts_.upper_bound(row))->second : lasts_[row]) = last;
  }

  json::Array to_json() const {
    json::Array ends;
    for (const auto& [first, last] : lasts_) ends.insert(ends.end(), {first, last});
    return ends;
  }

 private:
  std::map<std::int64_t, std::int64_t> lasts_;  // By the first of each run.
};

class JobObserver final : public ImportObserver {
 public:
  JobObserver(Job job, HeldTask& held, const TaskQueue& queue)
      : job_(std::move(job)), held_(held), queue_(queue), earlier_(held.task().payload["settled"]) {}

  bool needs_old_values() const override { return job_.keeps_undo_log(); }
  bool is_settled(std::int64_t row) const override { return earlier_.contains(row); }

  void commit(UnitOfWork& unit, const model::ObjectSchema& object, const RowOutcomes& outcomes) override {
    admit_job(object);
    json::Object payload = held_.task().payload.object();
    RowRanges settled(payload["settled"]);
    for (const RowOutcome& outcome : outcomes) settled.add(outcome.row);
    // What a dry run imagines is in memory only, so one that is interrupted begins again.
    if (!job_.is_dry_run) payload.set("settled", settled.to_json());
    const auto prints =
        job_.keeps_undo_log() ? take_fingerprints(unit, object, outcomes) : base::StringMap<std::string>();
    commit_step(unit, held_, {TaskStep::Kind::go_on, payload},
                JobTable(unit.dialect()).add_chunk(job_, outcomes, prints));
  }

  void take(const RowOutcomes& outcomes) override {
    for (const RowOutcome& outcome : outcomes) job_.counts.add(outcome);
    if (queue_.is_draining() && job_.counts.processed() < job_.total) throw Unavailable("This replica is stopping.");
  }

 private:
  Job job_;
  HeldTask& held_;
  const TaskQueue& queue_;
  const RowRanges earlier_;
};

}  // namespace

ImportJobRunner::ImportJobRunner(Runner& runner, Imports& imports) : runner_(runner), imports_(imports) {
  runner.queue().add_kind(kKind, *this);
}

Task ImportJobRunner::task_for(const Job& job, const Upload& upload, const std::string& user_id) {
  json::Array query;
  for (const auto& [name, value] : upload.query) query.emplace_back(json::Array{name, value});
  return {job.id,
          std::string(kKind),
          job.object,
          json::Object{{"contentType", upload.content_type}, {"query", query}},
          {user_id}};
}

void ImportJobRunner::run(HeldTask& held, TaskTerms&) {
  const std::string id = held.task().id;
  const JobTable table(runner_.queue().dialect());
  Call own;
  const store::Rows found = runner_.fence().run(own, [&](View& view) { return view.look_up(table.select({id})); });

  model::Cell failure;
  try {
    if (!found.empty() && JobTable::read(found[0]).is_active()) import(held, JobTable::read(found[0]));
  } catch (const Unavailable&) {
    throw;
  } catch (const Error& error) {
    failure =
        error.code() == errors::kUnauthenticated ? "The user who started it has been banned or removed." : error.what();
  }
  runner_.commit_step(held, {TaskStep::Kind::finish},
                      {table.end(id, failure ? "failed" : "succeeded", failure), import_file_table::remove(id)});
}

void ImportJobRunner::import(HeldTask& held, Job job) {
  sql::Statements opening{JobTable(runner_.queue().dialect()).begin(job.id)};
  if (job.is_dry_run) {
    append(opening, JobTable::restart(job.id));
    job.counts = {};
  }
  runner_.commit_step(held, {TaskStep::Kind::go_on}, opening);

  const json::Value& payload = held.task().payload;
  Upload upload{job.object, payload["contentType"].string(), {}, import_file_table::read(runner_.fence(), job.id)};
  for (const json::Value& pair : payload["query"].array())
    upload.query.emplace_back(pair.array().at(0).string(), pair.array().at(1).string());
  Call call{auth::Credential::of_user(held.task().actor.user_id)};
  Import opened = imports_.open(call, std::move(upload), Imports::Purpose::stored_job);
  if (opened.source->total() != job.total)
    throw Error(errors::kResourceConflict,
                "The object or the mapping has changed, and the file no longer reads as it did.");
  JobObserver observer(std::move(job), held, runner_.queue());
  imports_.run(call, opened, observer);
}

sql::Statements ImportJobRunner::on_cancel(View& view, const Task& task) {
  return {JobTable(view.dialect()).end(task.id, "cancelled", {}), import_file_table::remove(task.id)};
}

}  // namespace lockstep::engine
