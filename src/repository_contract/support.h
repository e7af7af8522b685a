#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "repository/repository.h"

namespace lockstep::repository {

// Lets GoogleTest show these in a failure.
std::ostream& operator<<(std::ostream& out, const Ref& ref);
std::ostream& operator<<(std::ostream& out, const Event& event);

}  // namespace lockstep::repository

// What the suite is written with. An implementation's own tests may use it too.
namespace lockstep::repository_contract {

using Seqs = std::vector<std::int64_t>;

// How long to wait for what must happen. Only a failing test waits this long.
inline constexpr std::chrono::seconds kPatience{30};

// {"n": n}
json::Value body(int n);

// Options for a write that expects this version.
repository::WriteOptions after(std::optional<std::string> parent_version);

// Writes over whatever is there.
repository::Item save(repository::Repository& repo, const repository::Ref& ref, const json::Value& value);

// The Conflict that `write` throws, if it throws one.
std::optional<repository::Conflict> conflict_of(base::FunctionRef<void()> write);

// The next `count` events. Throws if one does not come.
std::vector<repository::Event> take(repository::Watch& watch, std::size_t count);

Seqs seqs_of(const std::vector<repository::Event>& events);

// Calls `task` with 0 to count - 1, on as many threads, started together. Rethrows a failure once all have ended.
void in_parallel(int count, base::FunctionRef<void(int)> task);

}  // namespace lockstep::repository_contract
