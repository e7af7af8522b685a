#include "store/reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/log_fields.h"

namespace lockstep::store {
namespace {

constexpr std::size_t kMaxMembers = 128;

// How long a batch gathers behind one in flight. With a near database that one lands first, and batches are few and
// large. With a far one this bounds the wait, and several fly at once.
constexpr std::chrono::milliseconds kLinger{2};

constexpr std::chrono::milliseconds kMaxQueueTime{4000};

// Takes the check's rows off the end.
std::shared_ptr<const LogPage> take_page(Results& results) {
  if (results.failure) {
    static log::Limiter limiter;
    limiter.write(log::Level::warn, "the change log cannot be read: " + results.failure->detail);
    throw Unavailable("The change log cannot be read, so no answer can be proved current.");
  }
  auto page = std::make_shared<const LogPage>(read_check(results.rows.back()));
  results.rows.pop_back();
  return page;
}

}  // namespace

Reader::Reader(Driver& driver) : driver_(driver) {}

Checked Reader::read(const sql::Statements& statements, Lane lane, std::int64_t since, Trace& trace,
                     const Stream* stream) {
  const auto texts = [&] {
    std::vector<std::string> all = texts_of(round_of(statements));
    all.push_back(check_statement(driver_.dialect(), since).text);
    return all;
  };
  if (lane == Lane::batch) {
    const net::Clock::time_point started = net::Clock::now();
    Member member{statements.empty() ? nullptr : &statements.front()};
    join_batch(member, since);
    trace.add_round(started, texts);
    if (!member.must_run_alone) return std::move(member.outcome);
    lane = Lane::alone;
  }
  const net::Clock::time_point started = net::Clock::now();
  Checked outcome = read_alone(round_of(statements), lane, since, stream);
  trace.add_round(started, texts);
  return outcome;
}

Checked Reader::read_alone(const Round& statements, Lane lane, std::int64_t since, const Stream* stream) {
  const sql::Statement check = check_statement(driver_.dialect(), since);
  Checked outcome{driver_.read(statements, check, lane, stream)};
  if (outcome.results.failure && outcome.results.failure->statement < statements.size()) {
    // The failure took the check with it. A stale catalog may be its cause, so it is needed all the more.
    Results again = driver_.read({}, check, lane, nullptr);
    outcome.page = take_page(again);
  } else {
    outcome.page = take_page(outcome.results);
  }
  return outcome;
}

void Reader::join_batch(Member& member, std::int64_t since) {
  std::unique_lock lock(mutex_);
  const bool leads = !gathering_ || gathering_->members.size() == kMaxMembers;
  if (leads) gathering_ = std::make_shared<Batch>();
  const std::shared_ptr<Batch> batch = gathering_;
  batch->since = leads ? since : std::min(batch->since, since);
  batch->members.push_back(&member);

  if (leads) {
    lead(batch, lock);
  } else {
    lock.unlock();
    batch->done.wait();
  }
  if (batch->thrown) std::rethrow_exception(batch->thrown);
}

void Reader::lead(const std::shared_ptr<Batch>& batch, std::unique_lock<std::mutex>& lock) {
  const std::uint64_t outages = driver_.outages();
  landed_.wait_until(lock, net::after(kLinger), [&] { return in_flight_ == 0; });
  const bool has_lane =
      landed_.wait_until(lock, net::after(kMaxQueueTime), [&] { return in_flight_ < driver_.batch_lanes(); });
  ++in_flight_;
  lock.unlock();
  net::yield();  // Requests that are already here may join.
  lock.lock();
  if (gathering_ == batch) gathering_.reset();
  lock.unlock();

  try {
    if (!has_lane) throw Unavailable("The database is not answering reads in time.");
    driver_.require_no_outage_since(outages);
    run(*batch);
  } catch (...) {
    batch->thrown = std::current_exception();
  }
  batch->done.set();
  lock.lock();
  --in_flight_;
  landed_.notify_all();
}

void Reader::run(const Batch& batch) {
  const sql::Statement check = check_statement(driver_.dialect(), batch.since);
  std::vector<Member*> waiting = batch.members;
  std::erase_if(waiting, [](const Member* member) { return member->statement == nullptr; });

  // A failure aborts the statements behind it, so those go out again.
  for (;;) {
    Round round;
    round.reserve(waiting.size());
    for (const Member* member : waiting) round.push_back(member->statement);
    Results results = driver_.read(round, check, Lane::batch, nullptr);
    const std::size_t answered = std::min(results.rows.size(), waiting.size());
    for (std::size_t i = 0; i < answered; ++i) waiting[i]->outcome.results.rows.push_back(std::move(results.rows[i]));

    if (answered == waiting.size()) {
      const std::shared_ptr<const LogPage> page = take_page(results);
      for (Member* member : batch.members) member->outcome.page = page;
      return;
    }
    // Whoever sent the same statement would meet the same lock, or the same missing column.
    const std::string& failed = waiting[answered]->statement->text;
    waiting.erase(waiting.begin(), waiting.begin() + static_cast<std::ptrdiff_t>(answered));
    for (Member* member : waiting) member->must_run_alone = member->statement->text == failed;
    std::erase_if(waiting, [](const Member* member) { return member->must_run_alone; });
  }
}

}  // namespace lockstep::store
