#include "repository_contract/support.h"

#include <future>
#include <latch>
#include <stdexcept>

#include <fmt/core.h>

#include "json/write.h"

namespace lockstep::repository {

std::ostream& operator<<(std::ostream& out, const Ref& ref) {
  return out << ref.org << '/' << ref.type << '/' << ref.name;
}

std::ostream& operator<<(std::ostream& out, const Event& event) { return out << json::to_string(to_json(event)); }

}  // namespace lockstep::repository

namespace lockstep::repository_contract {

json::Value body(int n) { return json::Object{{"n", n}}; }

repository::WriteOptions after(std::optional<std::string> parent_version) {
  return {.parent_version = std::move(parent_version), .actor = "tester", .source = "contract"};
}

repository::Item save(repository::Repository& repo, const repository::Ref& ref, const json::Value& value) {
  const auto current = repo.get(ref);
  return repo.put(ref, value, after(current ? std::optional(current->hash) : std::nullopt));
}

std::optional<repository::Conflict> conflict_of(base::FunctionRef<void()> write) {
  try {
    write();
    return std::nullopt;
  } catch (const repository::Conflict& conflict) {
    return conflict;
  }
}

std::vector<repository::Event> take(repository::Watch& watch, std::size_t count) {
  std::vector<repository::Event> events;
  while (events.size() < count) {
    auto event = watch.next(kPatience);
    if (!event) throw std::runtime_error(fmt::format("The watch gave {} of {} events.", events.size(), count));
    events.push_back(std::move(*event));
  }
  return events;
}

Seqs seqs_of(const std::vector<repository::Event>& events) {
  Seqs seqs;
  for (const repository::Event& event : events) seqs.push_back(event.seq);
  return seqs;
}

void in_parallel(int count, base::FunctionRef<void(int)> task) {
  std::latch start(count);
  std::vector<std::future<void>> running;
  running.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) {
    running.push_back(std::async(std::launch::async, [&start, task, i] {
      start.arrive_and_wait();
      task(i);
    }));
  }
  for (auto& one : running) one.get();
}

}  // namespace lockstep::repository_contract
