#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/autonumber.h"
#include "plan/read.h"

// Plans for writes. They do no I/O, and throw Error for whatever can be refused without asking the database.
namespace lockstep::plan {

struct Assignment {
  const model::Field* field = nullptr;
  model::Cell value;
};

struct Numbering {
  const model::Field* field = nullptr;
  model::Autonumber format;
};

// Something that the database must confirm before the write: each id names a row of `target` that passes `where`.
struct Check {
  enum class Kind { exists, permitted };

  Kind kind = Kind::exists;
  const model::Field* field = nullptr;
  const model::Object* target = nullptr;
  std::vector<std::string> ids;
  Condition where;
};

// An insert or an update of one row.
struct Write {
  Shape reply;
  std::string id;
  base::Instant now;
  std::vector<Assignment> values;  // An update also moves `updated_at` to `now`, or just past its old value.
  std::vector<Numbering> numbers;
  std::vector<Check> checks;
  std::vector<std::string> dropped;  // Fields that were sent and are read-only.

  const model::Object& object() const { return *reply.object; }
  const Assignment* find(std::string_view field) const;
};

// The stored fields of one row.
class Record {
 public:
  // One cell for each field of the object, in its order.
  Record(const model::Object& object, std::vector<model::Cell> cells) : object_(object), cells_(std::move(cells)) {}

  const model::Cell& operator[](const model::Field& field) const {
    return cells_.at(static_cast<std::size_t>(&field - object_.fields.data()));
  }

 private:
  const model::Object& object_;
  std::vector<model::Cell> cells_;
};

// The row that an update or a delete locks first.
struct Target {
  const model::Object* object = nullptr;
  Operation operation = Operation::update;
  Condition row;        // If none matches, the record does not exist.
  Condition permitted;  // If the row fails this, the caller is refused.
};

Write for_create(const Context& context, std::string_view object, const json::Value& input, base::Instant now);
Target for_target(const Context& context, std::string_view object, std::string_view id, Operation operation);
Write for_update(const Context& context, const model::Object& object, const Record& old, const json::Object& input,
                 base::Instant now);

// Whose seed rows are. Nobody is their creator.
struct SeedOwner {
  std::string organization;
  std::string user_id;
};

// A seed row is checked like any other, but answers to no permission and may set read-only fields.
Write for_seed(const model::Object& object, const std::string& id, bool exists, const json::Object& input,
               const SeedOwner& owner, base::Instant now);

}  // namespace lockstep::plan
