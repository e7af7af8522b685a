#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/query.h"
#include "engine/gate.h"

namespace lockstep::engine {

struct Page {
  std::string records;  // A JSON array.
  std::optional<std::int64_t> total;
  bool has_more = false;
};

struct Written {
  std::string id;
  std::string record;  // A JSON object.
  std::vector<std::string> dropped;
};

// One record, and the `updated_at` that it must still have, if any.
struct RecordAt {
  std::string_view object;
  std::string_view id;
  std::optional<std::string> version;
};

// The use cases of /data. Each suspends, and throws Error for a refusal.
class Records {
 public:
  explicit Records(replica::Fence& fence) : fence_(fence) {}

  // Gives a JSON object.
  std::string get(Call& call, std::string_view object, std::string_view id, const api::Selection& selection);

  Page list(Call& call, std::string_view object, const api::ListQuery& query);
  Written create(Call& call, std::string_view object, const json::Value& input);
  Written update(Call& call, const RecordAt& record, const json::Object& input);
  void remove(Call& call, const RecordAt& record);

 private:
  // The fence, with an Error in place of the store's complaint about a table.
  template <typename Attempt>
  auto run(Call& call, std::string_view object, const Attempt& attempt);

  replica::Fence& fence_;
};

}  // namespace lockstep::engine
