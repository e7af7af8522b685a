#include "engine/queue/task_workers.h"

#include <algorithm>

#include "base/crypto.h"
#include "base/instruments.h"
#include "base/log.h"
#include "base/scope_exit.h"

namespace lockstep::engine {
namespace {

using std::chrono::milliseconds;

// How soon a task is seen that another replica has added. One that is known beforehand starts on time.
constexpr milliseconds kLookInterval{200};
constexpr milliseconds kPauseAfterFailure{500};

// After this long a task that commits as it goes gives way to those that are waiting.
constexpr std::chrono::seconds kWorkerTurn{5};

// Each waits in memory with its run. Past this, a task keeps its place while it waits.
constexpr std::size_t kMostWaiting = 256;

metrics::Timer task_delay{"lockstep_task_delay_seconds", "From when a task was due until a worker started it."};
metrics::Timer claim_time{"lockstep_task_claim_duration_seconds", "Claiming a batch of tasks."};

}  // namespace

// Holds one place while it lives.
class TaskWorkers::Worker final : public TaskTerms {
 public:
  Worker(TaskWorkers& workers, KindState& kind) : workers_(workers), kind_(kind) { take_place(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() override { free_place(); }

  bool may_go_on() const override { return !workers_.queue_.is_draining() && net::Clock::now() < turn_ends_; }
  bool may_wait(milliseconds time) const override { return !workers_.queue_.is_draining() && time.count() == 0; }

  void wait(base::FunctionRef<void()> waiting) override {
    if (workers_.waiting_ == kMostWaiting) return waiting();
    ++workers_.waiting_;
    free_place();
    const base::ScopeExit come_back([this] {
      // The answers of many calls may come at once.
      while (workers_.running_ > workers_.places_) net::sleep_for(milliseconds(2));
      --workers_.waiting_;
      take_place();
    });
    waiting();
  }

 private:
  void take_place() {
    ++workers_.running_;
    ++kind_.running;
  }

  void free_place() {
    --workers_.running_;
    --kind_.running;
    ++workers_.own_rings_;
    workers_.leases_.news().ring();
  }

  TaskWorkers& workers_;
  KindState& kind_;
  const net::Deadline turn_ends_ = net::after(kWorkerTurn);
};

TaskWorkers::TaskWorkers(TaskQueue& queue, Leases& leases, const std::vector<std::string>& kinds, std::size_t places)
    : queue_(queue), leases_(leases), places_(places) {
  const std::size_t most = std::max<std::size_t>(places - (places + 3) / 4, 1);
  for (const std::string& name : kinds) kinds_.push_back({name, std::min(most, queue.find_kind(name)->most_at_once())});
  fibers_.spawn([this] { dispatch(); });
}

TaskWorkers::~TaskWorkers() { fibers_.wait(); }

void TaskWorkers::dispatch() {
  net::Bell& bell = leases_.news();
  std::uint64_t news_seen = 0;
  while (!queue_.is_draining()) {
    const std::uint64_t rings = bell.count();
    const std::uint64_t news = rings - own_rings_;
    net::Deadline wake = net::after(kPauseAfterFailure);
    try {
      if (net::Clock::now() >= (news != news_seen ? earliest_look_ : latest_look_)) {
        news_seen = news;
        look();
      }
      claim();
      wake = std::min(next_due(), news != news_seen ? earliest_look_ : latest_look_);
    } catch (const std::exception& error) {
      log::debug("tasks could not be claimed: {}", error.what());
      for (KindState& kind : kinds_) kind.first.reset();
      earliest_look_ = latest_look_ = wake;
    }
    bell.wait(rings, wake);
  }
}

void TaskWorkers::look() {
  std::vector<std::string> names;
  for (const KindState& kind : kinds_) names.push_back(kind.name);
  const net::Clock::time_point started = net::Clock::now();
  const store::Rows firsts = queue_.read(task_table::select_first_times(names));
  // While a long snapshot elsewhere keeps deleted rows in the index, a look has to pass over them all.
  earliest_look_ = net::after(std::min<net::Clock::duration>(4 * (net::Clock::now() - started), kLookInterval));
  latest_look_ = net::after(kLookInterval);

  for (KindState& kind : kinds_) kind.first.reset();
  for (const store::Row row : firsts)
    std::ranges::find(kinds_, row.text(0), &KindState::name)->first = base::parse_instant(row.text(1));
}

void TaskWorkers::claim() {
  const base::Instant now = queue_.now();
  const std::vector<std::size_t> shares = share_out(now);
  sql::Statements claims;
  for (std::size_t i = 0; i < kinds_.size(); ++i) {
    if (shares[i] == 0) continue;
    const task_table::TaskClaim wanted{kinds_[i].name, kinds_[i].first.value_or(now), shares[i], base::new_id(),
                                       leases_.long_held()};
    claims.push_back(task_table::claim(wanted, now, queue_.dialect()));
  }
  if (claims.empty() || queue_.is_draining()) return;
  std::optional<metrics::Timed<metrics::Timer>> timed(std::in_place, claim_time);
  const std::vector<store::Rows> results = queue_.write(claims);
  timed.reset();

  auto claimed = results.begin();
  for (std::size_t i = 0; i < kinds_.size(); ++i) {
    if (shares[i] == 0) continue;
    KindState& kind = kinds_[i];
    for (const store::Row row : *claimed) {
      Task task = task_table::read(row, now).task;
      kind.first = std::max(kind.first.value_or(task.due), task.due);
      start(kind, std::move(task));
    }
    if ((claimed++)->size() == shares[i]) continue;
    // The next may be due at any moment. But if none was claimed, another look might only show the same again.
    kind.first.reset();
    if (!(claimed - 1)->empty()) latest_look_ = earliest_look_;
  }
}

// How many tasks to claim of each kind.
std::vector<std::size_t> TaskWorkers::share_out(base::Instant now) const {
  std::vector<std::size_t> shares(kinds_.size());
  for (std::size_t taken = running_; taken < places_; ++taken) {
    std::optional<std::size_t> neediest;
    const auto need = [&](std::size_t i) { return std::pair(kinds_[i].running + shares[i], kinds_[i].first); };
    for (std::size_t i = 0; i < kinds_.size(); ++i) {
      const bool can_take = kinds_[i].first && kinds_[i].first <= now && need(i).first < kinds_[i].most;
      if (can_take && (!neediest || need(i) < need(*neediest))) neediest = i;
    }
    if (!neediest) break;
    ++shares[*neediest];
  }
  return shares;
}

net::Deadline TaskWorkers::next_due() const {
  milliseconds wait = kLookInterval;
  for (const KindState& kind : kinds_) {
    if (kind.first && kind.running < kind.most && running_ < places_) wait = std::min(wait, *kind.first - queue_.now());
  }
  return net::after(wait);
}

void TaskWorkers::start(KindState& kind, Task task) {
  task_delay.add(std::chrono::duration<double>(std::max(queue_.now() - task.due, milliseconds(0))).count());
  const auto worker = std::make_shared<Worker>(*this, kind);
  const auto held = std::make_shared<HeldTask>(queue_.hold(std::move(task)));
  fibers_.spawn([this, worker = worker, held]() mutable {
    queue_.run(std::move(*held), *worker);
    worker.reset();
  });
}

}  // namespace lockstep::engine
