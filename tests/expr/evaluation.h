#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "expr/parse.h"
#include "expr/program.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::expr {

// A record and a user. It notes what it is asked for.
struct Variables : Activation {
  json::Object values = json::parse(R"({
    "record": {"seven": 7, "half": 0.5, "huge": 1e400, "none": null, "word": "Hello", "wide": "aé😀z", "yes": true,
               "day": "2024-01-31", "at": "2024-01-31T21:30:05.123Z", "tags": ["a", "b"], "extra": {"n": [1], "m": null}},
    "os": {"user": {"id": "u1", "positions": ["agent"]}}})")
                            .object();
  mutable std::vector<std::string> asked;

  std::optional<json::Value> field(std::string_view variable, std::string_view name) const override {
    asked.push_back(std::string(variable) + "." + std::string(name));
    return copy(values[variable].object().find(name));
  }

  std::optional<json::Value> whole(std::string_view variable) const override {
    asked.emplace_back(variable);
    return copy(values.find(variable));
  }

  static std::optional<json::Value> copy(const json::Value* value) {
    if (!value) return std::nullopt;
    return *value;
  }
};

// It is already March 2 in this zone.
inline Clock late_evening() {
  return {base::parse_instant("2024-03-01T21:30:00Z").value(), intl::Zone::named("Asia/Tokyo").value(),
          intl::Zone::named};
}

// The result as JSON, or the failure's subject and cause.
inline std::string evaluated(std::string_view source, const Variables& variables = {}) {
  const Result result = Program(parse(source)).evaluate(variables, late_evening());
  if (!result.failure) return json::to_string(result.value);
  return result.failure->subject + ": " + std::string(result.failure->cause);
}

inline void expect_results(std::initializer_list<std::pair<std::string_view, std::string_view>> cases) {
  for (const auto& [source, want] : cases) EXPECT_EQ(evaluated(source), want) << source;
}

}  // namespace lockstep::expr
