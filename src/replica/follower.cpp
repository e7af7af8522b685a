#include "replica/follower.h"

#include <algorithm>

#include "base/error.h"
#include "base/log_fields.h"
#include "base/metrics.h"
#include "base/scope_exit.h"
#include "replica/catalog_loader.h"

namespace lockstep::replica {
namespace {

using store::Entry;

constexpr std::size_t kRecentEntries = 512;

}  // namespace

Follower::Follower(store::Driver& driver, store::Reader& reader, std::size_t principal_capacity)
    : driver_(driver), reader_(reader), principals_(principal_capacity) {
  store::Trace trace;
  reload(trace);
}

Basis Follower::basis(const auth::Credential& credential) {
  const std::lock_guard lock(mutex_);
  return {snapshot_, principals_.find(credential.digest)};
}

std::shared_ptr<const Snapshot> Follower::snapshot() {
  const std::lock_guard lock(mutex_);
  return snapshot_;
}

bool Follower::advance(const store::LogPage& page) {
  clock_.note(page.now);
  const std::lock_guard lock(mutex_);
  if (recent_.after(page.head)) return true;
  const auto entries = page.after(snapshot_->cursor);
  if (is_reading_ || !entries || std::ranges::any_of(*entries, &Entry::touches_catalog)) return false;
  pass(*entries, page.head, snapshot_->catalog);
  return true;
}

void Follower::reach(const std::shared_ptr<const Snapshot>& seen, const store::LogPage& page, store::Trace& trace) {
  // Such a page would pass for an old one, but the log was rewound.
  if (page.head.position < seen->cursor.position && catch_up(seen, trace)) return;
  // A read of our own is sent after the page was taken, so it gets at least as far.
  while (!advance(page) && !catch_up(snapshot(), trace)) {
  }
}

bool Follower::catch_up(const std::shared_ptr<const Snapshot>& seen, store::Trace& trace) {
  const std::uint64_t outages = driver_.outages();
  const net::Semaphore::Permit turn = catching_up_.acquire(net::after(std::chrono::milliseconds(4500)));
  if (!turn) throw Unavailable("This replica is still catching up with the database.");
  driver_.require_no_outage_since(outages);
  {
    const std::lock_guard lock(mutex_);
    if (snapshot_ != seen) return false;
    is_reading_ = true;
  }
  const metrics::Timed timed(metrics::catch_up);
  const base::ScopeExit done([this] {
    const std::lock_guard lock(mutex_);
    is_reading_ = false;
  });

  const store::Rows rows = fetch(load_changes(driver_.dialect(), seen->cursor.position), seen->cursor.position, trace);
  const store::LogPage page = log_in(rows);
  // The tokens vouch for the catalog whatever the incarnation. They cannot vouch for sessions.
  const auto entries = page.after({seen->cursor.position, seen->cursor.token, page.head.incarnation});
  if (!entries) log::warn("this replica's place is no longer in the change log, so it reloads everything");
  if (!entries || std::ranges::find(*entries, Entry::Kind::everything, &Entry::kind) != entries->end()) {
    metrics::reloads.add();
    reload(trace);
    return true;
  }

  auto catalog = std::ranges::any_of(*entries, &Entry::touches_catalog) ? apply_rows(*seen->catalog, *entries, rows)
                                                                        : seen->catalog;
  const std::lock_guard lock(mutex_);
  if (page.head.incarnation == seen->cursor.incarnation) {
    pass(*entries, page.head, std::move(catalog));
  } else {
    start_afresh(page.head, std::move(catalog));
  }
  return true;
}

std::optional<Basis> Follower::admit(const auth::Credential& credential, const LoadedPrincipal& loaded) {
  const auth::Principal& principal = *loaded.principal;
  const auto touches = [&](const Entry& e) {
    return !e.touches_catalog() && e.touches(principal.user_id, principal.session_id);
  };
  const std::lock_guard lock(mutex_);
  const auto since = recent_.after(loaded.as_of);
  if (!since || std::ranges::any_of(*since, touches)) return std::nullopt;
  principals_.put(credential.digest, loaded.principal);
  return Basis{snapshot_, loaded.principal};
}

store::Rows Follower::fetch(const sql::Statement& statement, std::int64_t since, store::Trace& trace) {
  store::Checked checked = reader_.read({statement}, store::Lane::follower, since, trace);
  if (checked.results.failure) {
    static log::Limiter limiter;
    limiter.write(log::Level::warn, "the metadata cannot be read: " + checked.results.failure->detail);
    throw Unavailable("The metadata cannot be read.");
  }
  clock_.note(checked.page->now);
  return std::move(checked.results.rows.front());
}

void Follower::reload(store::Trace& trace) {
  const store::Rows rows = fetch(load_everything(driver_.dialect()), 0, trace);
  const store::Cursor head = log_in(rows).head;
  auto catalog =
      apply_rows(catalog::Catalog(driver_.dialect() == sql::Dialect::postgres ? "postgres" : "sqlite"), {}, rows);
  const std::lock_guard lock(mutex_);
  start_afresh(head, std::move(catalog));
}

void Follower::pass(std::span<const Entry> entries, const store::Cursor& head,
                    std::shared_ptr<const catalog::Catalog> catalog) {
  if (entries.empty()) return;
  for (const Entry& entry : entries) {
    if (!entry.touches_catalog()) principals_.evict(entry.subject, entry.detail);
  }
  std::vector<Entry>& kept = recent_.entries;
  kept.insert(kept.end(), entries.begin(), entries.end());
  if (kept.size() > 2 * kRecentEntries) kept.erase(kept.begin(), kept.end() - kRecentEntries);
  recent_.head = head;
  snapshot_ = std::make_shared<const Snapshot>(Snapshot{head, std::move(catalog)});
  metrics::log_position.set(head.position);
  moved_.ring();
}

void Follower::start_afresh(const store::Cursor& head, std::shared_ptr<const catalog::Catalog> catalog) {
  principals_.clear();
  recent_ = {.head = head, .entries = {{head.position, head.token}}};
  snapshot_ = std::make_shared<const Snapshot>(Snapshot{head, std::move(catalog)});
  metrics::log_position.set(head.position);
  moved_.ring();
}

}  // namespace lockstep::replica
