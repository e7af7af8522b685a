#include "store/database_repository.h"

#include <algorithm>
#include <deque>
#include <limits>

#include <fmt/core.h>

#include "base/text.h"
#include "store/event_cursor.h"

namespace lockstep::store {
namespace {

using repository::Ref;

constexpr std::chrono::milliseconds kPoll{250};
constexpr std::chrono::seconds kPatience{10};

}  // namespace

class DatabaseRepository::HistoryWatch : public repository::Watch {
 public:
  HistoryWatch(DatabaseRepository& source, repository::WatchFilter filter, EventCursor cursor)
      : source_(source), filter_(std::move(filter)), cursor_(std::move(cursor)) {}

  std::optional<repository::Event> next(std::chrono::milliseconds timeout) override {
    const net::Deadline deadline = net::after(std::min<std::chrono::milliseconds>(timeout, std::chrono::days(365)));
    while (ready_.empty()) {
      const std::uint64_t rings = source_.bus_.count();
      const EventPage page = read_page(source_.read(select_page(source_.org_, cursor_)), cursor_);
      for (const Recorded& event : page.events) {
        if (is_watched(event, filter_)) ready_.push_back(event);
        cursor_ = {event.seq, event.id};
      }
      if (page.has_more || !ready_.empty()) continue;
      if (net::Clock::now() >= deadline) return std::nullopt;
      source_.loop_.run([&] { source_.bus_.wait(rings, std::min(deadline, net::after(kPoll))); });
    }
    repository::Event event = std::move(ready_.front());
    ready_.pop_front();
    return event;
  }

 private:
  DatabaseRepository& source_;
  const repository::WatchFilter filter_;
  EventCursor cursor_;
  std::deque<repository::Event> ready_;
};

DatabaseRepository::DatabaseRepository(Driver& driver, net::Loop& loop, net::Bell& bus, std::string org)
    : driver_(driver), loop_(loop), bus_(bus), org_(std::move(org)) {}

std::optional<repository::Item> DatabaseRepository::get(const Ref& ref) {
  const Rows rows = ref.org == org_ ? read(select_saved(ref)) : Rows();
  for (const Row row : rows) {
    if (SavedItem item = read_saved(row); item.state == ItemState::active) return item;
  }
  return std::nullopt;
}

std::optional<repository::Item> DatabaseRepository::get_by_hash(const Ref& ref, std::string_view hash) {
  // The live row comes first, because one that was written by hand has no history.
  if (std::optional<repository::Item> live = get(ref); live && live->hash == hash) return live;
  const Rows rows = ref.org == org_ ? read(select_by_hash(ref, hash)) : Rows();
  if (rows.empty()) return std::nullopt;
  const Recorded event = read_event(rows[0]);
  return repository::Item{{ref, std::string(hash), event.parent_hash, event.actor, event.ts, event.message, event.seq},
                          read_body(rows[0]).value_or(nullptr)};
}

repository::Item DatabaseRepository::put(const Ref& ref, const json::Value& body,
                                         const repository::WriteOptions& options) {
  repository::Item item;
  write(ref, options, [&](ItemChange& change, const ItemChange::Note& note) {
    const std::optional<SavedItem>& live = change.current(ref).live;
    const std::string package = live ? live->package_id : "";
    item = change.put(ref, ItemState::active, body, package, note);
  });
  return item;
}

std::int64_t DatabaseRepository::remove(const Ref& ref, const repository::WriteOptions& options) {
  std::int64_t seq = 0;
  write(ref, options, [&](ItemChange& change, const ItemChange::Note& note) {
    if (!change.current(ref).live) throw repository::Conflict(ref, options.parent_version, std::nullopt);
    seq = change.remove(ref, note);
  });
  return seq;
}

std::vector<repository::Header> DatabaseRepository::list(const repository::ListFilter& filter) {
  std::vector<repository::Header> headers;
  if (!filter.org.empty() && filter.org != org_) return headers;
  const Rows rows =
      read(select_saved("m.state = 'active' AND coalesce(m.organization_id, '') = $1 AND ($2 = '' OR m.type = $2) "
                        "AND ($3 = '' OR replace(m.name, $3, '') <> m.name)",
                        {scope_of(org_), filter.type, filter.name_contains}));
  for (std::size_t i = 0; i < std::min(rows.size(), filter.limit.value_or(rows.size())); ++i)
    headers.push_back(read_saved(rows[i]));
  return headers;
}

std::vector<repository::Event> DatabaseRepository::history(const Ref& ref, const repository::HistoryRange& range) {
  std::vector<repository::Event> events;
  const Rows rows = ref.org == org_ ? read(select_history(ref, range, DraftEvents::left_out)) : Rows();
  for (const Row row : rows) events.push_back(read_event(row));
  return events;
}

std::unique_ptr<repository::Watch> DatabaseRepository::watch(const repository::WatchFilter& filter,
                                                             std::optional<std::int64_t> since) {
  return std::make_unique<HistoryWatch>(*this, filter, read_start(read(select_start(org_, since)), since));
}

Rows DatabaseRepository::read(const sql::Statement& statement) {
  Checked checked;
  Trace trace;
  // It keeps no cache, so of the check it needs only the proof that this is no standby.
  loop_.run([&] { checked = reader_.read({statement}, Lane::alone, std::numeric_limits<std::int64_t>::max(), trace); });
  if (checked.results.failure) throw SqlError(*checked.results.failure);
  return std::move(checked.results.rows.front());
}

void DatabaseRepository::write(const Ref& ref, const repository::WriteOptions& options,
                               base::FunctionRef<void(ItemChange&, const ItemChange::Note&)> apply) {
  if (ref.org != org_)
    throw Error(errors::kInvalidRequest,
                fmt::format("This repository holds the items of '{}', not of '{}'.", org_, ref.org));
  if (!base::is_storable(ref.type + ref.name + options.actor.value_or("") + options.message.value_or("") +
                         options.source)) {
    throw Error(errors::kInvalidRequest, "A ref or a note holds a NUL character or invalid UTF-8.");
  }
  loop_.run([&] {
    for (const net::Deadline deadline = net::after(kPatience);; net::sleep_for(std::chrono::milliseconds(5))) {
      try {
        Trace trace;
        Transaction transaction(driver_, {Lock::exclusive, std::chrono::milliseconds(200)}, trace);
        ItemChange change(transaction, base::now());
        change.require_version(ref, ItemState::active, options.parent_version);
        apply(change, {options.actor, options.message, options.source});
        transaction.commit(change.take_statements());
        return;
      } catch (const SqlError& error) {
        if (!error.is(Failure::Kind::busy) || net::Clock::now() > deadline) throw;
      }
    }
  });
  bus_.ring();
}

}  // namespace lockstep::store
