#include "store/event_cursor.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::store {
namespace {

constexpr std::size_t kPageRows = 256;

Error gone(std::int64_t seq) {
  return {errors::kWatchCursorGone,
          fmt::format("This database's history does not hold that event {}. List again, and watch from there.", seq)};
}

}  // namespace

std::string EventCursor::to_string() const { return fmt::format("{}.{}", seq, id); }

std::optional<EventCursor> EventCursor::parse(std::string_view text) {
  const auto parts = base::split(text, '.');
  const auto seq = base::parse_integer(parts.front());
  if (parts.size() != 2 || !seq || *seq < 0 || (*seq == 0) != parts[1].empty()) return std::nullopt;
  return EventCursor{*seq, std::string(parts[1])};
}

sql::Statement select_start(std::string_view org, std::optional<std::int64_t> since) {
  return since ? select_events(org, *since, 1) : select_last_event(org);
}

EventCursor read_start(const Rows& rows, std::optional<std::int64_t> since) {
  if (since ? *since <= 0 : rows.empty()) return {};
  if (rows.empty()) throw gone(*since);
  const Recorded event = read_event(rows[0]);
  if (since && event.seq != *since) throw gone(*since);
  return {event.seq, event.id};
}

sql::Statement select_page(std::string_view org, const EventCursor& after) {
  return select_events(org, after.seq, kPageRows);
}

EventPage read_page(const Rows& rows, const EventCursor& after) {
  EventPage page{.has_more = rows.size() == kPageRows};
  for (const Row row : rows) page.events.push_back(read_event(row));
  // The page starts with the cursor's own event, which shows that this is still the same history.
  if (after.seq > 0) {
    if (page.events.empty() || page.events.front().seq != after.seq || page.events.front().id != after.id)
      throw gone(after.seq);
    page.events.erase(page.events.begin());
  }
  if (!page.events.empty() && page.events.back().seq != after.seq + std::ssize(page.events)) throw gone(after.seq + 1);
  return page;
}

bool is_watched(const Recorded& event, const repository::WatchFilter& filter) {
  const auto matches = [](const std::string& wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  return !event.is_draft && matches(filter.org, event.ref.org) && matches(filter.type, event.ref.type) &&
         matches(filter.name, event.ref.name);
}

}  // namespace lockstep::store
