#pragma once

#include <map>
#include <set>

#include "base/function_ref.h"
#include "plan/write.h"

// Summary fields. They are stored, and worked out again in the transaction that changes one of their children.
namespace lockstep::plan {

// Null for a name that is not an object's.
using FindObject = base::FunctionRef<const model::ObjectSchema*(std::string_view)>;

struct Total {
  const model::FieldSchema* field = nullptr;
  const model::FieldSchema* source = nullptr;  // Null for a count.
  Condition where;
  std::optional<std::int64_t> kept_decimals;  // If set, the write is refused unless the sum is right to so many.

  bool reads(const model::FieldSchema& input) const { return source == &input || mentions(where, input); }
};

// The summaries of `parent` over the rows of `child` that point at it through `link`.
struct Rollup {
  const model::ObjectSchema* parent = nullptr;
  const model::ObjectSchema* child = nullptr;
  const model::FieldSchema* link = nullptr;
  std::vector<Total> totals;
  std::vector<Rollup> above;  // Those that read these totals in turn.
  bool is_ruled = false;      // Whether the parent has rules on any of these totals.
};

// All that a write to `child` may change. Throws Error (INVALID_METADATA) for a summary that does not fit its child,
// or that depends on itself.
std::vector<Rollup> rollups_of(FindObject find_object, const model::ObjectSchema& child);

// The field through which a summary finds its children. Null while they have none that points here.
const model::FieldSchema* link_of(const model::ObjectSchema& parent, const model::FieldSchema& summary,
                                  const model::ObjectSchema& child);

// Gathers the records whose summaries the writes of one transaction put out of date.
class StaleSummaries {
 public:
  struct Entry {
    Rollup rollup;
    std::set<std::string> parents;
  };

  explicit StaleSummaries(const catalog::Catalog& catalog) : catalog_(catalog) {}

  std::vector<Entry>& of(const model::ObjectSchema& child);

  // One of the two rows is null for an insert or a delete.
  void note(const model::ObjectSchema& object, const Record* before, const Record* after);
  void note(const Write& write, const Record* old);

  // Whether the summaries of some record of this object are out of date.
  bool has_parents_in(std::string_view object) const;

  void clear();

  // By child, so that every transaction locks parents in the same order.
  const std::map<std::string_view, std::vector<Entry>>& entries() const { return entries_; }

 private:
  const catalog::Catalog& catalog_;
  std::map<std::string_view, std::vector<Entry>> entries_;
};

}  // namespace lockstep::plan
