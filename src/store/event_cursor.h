#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/items.h"

// Paging through one scope's history. Events are numbered under the exclusive lock, so seq order is commit order,
// and a reader that keeps a cursor can neither skip nor repeat one.
namespace lockstep::store {

// The last event that a reader has passed. Before the first, it is seq 0 without an id.
struct EventCursor {
  std::int64_t seq = 0;
  std::string id;

  std::string to_string() const;
  static std::optional<EventCursor> parse(std::string_view text);
};

struct EventPage {
  std::vector<Recorded> events;  // Drafts among them, which move the cursor and are not for watchers.
  bool has_more = false;
};

// Where a watch starts: at the event `since`, or with none at the newest.
sql::Statement select_start(std::string_view org, std::optional<std::int64_t> since);

// Both throw Error (WATCH_CURSOR_GONE) if the history does not hold the cursor, as after a restore.
EventCursor read_start(const Rows& rows, std::optional<std::int64_t> since);
EventPage read_page(const Rows& rows, const EventCursor& after);

// Its cost is bounded.
sql::Statement select_page(std::string_view org, const EventCursor& after);

bool is_watched(const Recorded& event, const repository::WatchFilter& filter);

}  // namespace lockstep::store
