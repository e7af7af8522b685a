#include "repository/repository.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace lockstep::repository {
namespace {

constexpr std::array<std::string_view, 6> kOpNames{"create", "update", "publish", "revert", "delete", "rename"};

}  // namespace

std::string_view name_of(Op op) { return kOpNames.at(static_cast<std::size_t>(op)); }

std::optional<Op> op_named(std::string_view name) {
  const auto* found = std::ranges::find(kOpNames, name);
  if (found == kOpNames.end()) return std::nullopt;
  return static_cast<Op>(found - kOpNames.begin());
}

json::Object to_json(const Event& event) {
  const json::Object ref{{"org", event.ref.org}, {"type", event.ref.type}, {"name", event.ref.name}};
  json::Object object{{"seq", event.seq},
                      {"op", name_of(event.op)},
                      {"ref", ref},
                      {"hash", event.hash},
                      {"parentHash", event.parent_hash}};
  if (event.version) object.set("version", event.version);
  if (event.previous_name) object.set("previousName", event.previous_name);
  object.set("actor", event.actor);
  if (event.message) object.set("message", event.message);
  object.set("ts", base::format_instant(event.ts));
  object.set("source", event.source);
  return object;
}

Conflict::Conflict(const Ref& ref, std::optional<std::string> expected, std::optional<std::string> actual)
    : Error(errors::kMetadataConflict,
            fmt::format("The {} '{}' is at {}, and the write expected {}.", ref.type, ref.name,
                        actual.value_or("no version"), expected.value_or("no version"))),
      expected_(std::move(expected)),
      actual_(std::move(actual)) {}

}  // namespace lockstep::repository
