#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "expr/activation.h"
#include "json/value.h"

namespace lockstep::flow {

// Why a node failed, in words for the flow's author.
class NodeFailure : public std::runtime_error {
 public:
  enum class Cause {
    other,
    duplicate,  // A unique index refused a write.
    guard,      // The flow itself is at fault, so no fault edge is taken and nothing is retried.
  };

  explicit NodeFailure(const std::string& message, Cause cause = Cause::other)
      : std::runtime_error(message), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// One value of a run may hold this much, so that a flow that doubles it in a loop fails in good time.
inline constexpr std::size_t kMostValueBytes = std::size_t{64} << 20U;

// The names of one run: its variables, and the outputs of its nodes by their ids. Both templates and CEL read them.
class Variables final : public expr::Activation {
 public:
  Variables() = default;
  Variables(json::Object values, json::Object outputs) : values_(std::move(values)), outputs_(std::move(outputs)) {}

  const json::Object& values() const { return values_; }
  const json::Object& outputs() const { return outputs_; }

  // Both throw NodeFailure for a value that is too large or too deep.
  void set(std::string_view name, json::Value value);
  void set_output(std::string_view node, std::string_view key, json::Value value);

  void unset(std::string_view name) { values_.erase(name); }

  // What `a.b.0.c` or `rows.length` leads to. Nothing if a step is missing.
  std::optional<json::Value> at(std::string_view path) const;

  std::optional<json::Value> field(std::string_view variable, std::string_view name) const override;
  std::optional<json::Value> whole(std::string_view variable) const override;

 private:
  json::Object values_;
  json::Object outputs_;
};

}  // namespace lockstep::flow
