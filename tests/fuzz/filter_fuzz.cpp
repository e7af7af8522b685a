// The input is a filter as JSON, in object form or array form.

#include "api/api_errors.h"
#include "api/array_filter.h"
#include "fuzz/filters.h"
#include "json/parse.h"

namespace lockstep::fuzz {
namespace {

std::size_t count_tests(const api::Filter& filter) {
  std::size_t count = filter.children.empty() ? 1 : 0;
  for (const api::Filter& child : filter.children) count += count_tests(child);
  return count;
}

void run(std::string_view text) {
  const auto value = json::try_parse(text);
  if (!value) return;
  const auto filter = unless_refused([&] { return api::parse_filter(*value, kLimits); }, errors::kInvalidFilter);
  const auto policy = unless_refused(
      [&] { return api::parse_policy_filter(value->is_array() ? api::to_object_form(value->array()) : *value); },
      errors::kInvalidFilter);
  if (!filter) return;

  check_shape(*filter);
  require(count_tests(*filter) <= kLimits.filter_conditions, "the conditions are within the limit");
  const json::Value plain = written(*filter);
  require(written(api::parse_filter(plain, {})) == plain, "a filter reads back");
  require(policy && written(*policy) == plain, "a client's filter means the same in a policy");
}

}  // namespace
}  // namespace lockstep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::run(lockstep::fuzz::text_of(data, size));
  return 0;
}
