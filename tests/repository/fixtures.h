#pragma once

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <system_error>
#include <thread>

#include "repository/memory.h"
#include "repository_contract/support.h"

namespace lockstep::repository {

inline Ref doc(const std::string& name) { return {std::string(kEnvironment), "doc", name}; }

// Whether the condition came true before patience ran out.
inline bool eventually(base::FunctionRef<bool()> condition) {
  const auto deadline = std::chrono::steady_clock::now() + repository_contract::kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string name = std::filesystem::temp_directory_path() / "lockstep-repository-XXXXXX";
    if (!::mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), "mkdtemp");
    path_ = name;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// A memory repository whose calls a test can delay, alter or fail. Set the hooks before another thread can call them.
class HookedRepository final : public Repository {
 public:
  std::function<void()> after_get = [] {};
  std::function<void()> after_put = [] {};
  std::function<void()> before_watch = [] {};
  std::function<void()> before_next = [] {};
  std::function<void(std::optional<Event>&)> after_next = [](auto&) {};
  std::function<void(std::vector<Event>&)> after_history = [](auto&) {};

  std::optional<Item> get(const Ref& ref) override {
    auto item = memory_.get(ref);
    after_get();
    return item;
  }
  std::optional<Item> get_by_hash(const Ref& ref, std::string_view hash) override {
    return memory_.get_by_hash(ref, hash);
  }
  Item put(const Ref& ref, const json::Value& body, const WriteOptions& options) override {
    Item item = memory_.put(ref, body, options);
    after_put();
    return item;
  }
  std::int64_t remove(const Ref& ref, const WriteOptions& options) override { return memory_.remove(ref, options); }
  std::vector<Header> list(const ListFilter& filter) override { return memory_.list(filter); }
  std::vector<Event> history(const Ref& ref, const HistoryRange& range) override {
    auto events = memory_.history(ref, range);
    after_history(events);
    return events;
  }
  std::unique_ptr<Watch> watch(const WatchFilter& filter, std::optional<std::int64_t> since) override {
    before_watch();
    return std::make_unique<HookedWatch>(*this, memory_.watch(filter, since));
  }

  // The same items, past the hooks.
  Repository& direct() { return memory_; }

 private:
  class HookedWatch final : public Watch {
   public:
    HookedWatch(HookedRepository& hooks, std::unique_ptr<Watch> watch) : hooks_(hooks), watch_(std::move(watch)) {}

    std::optional<Event> next(std::chrono::milliseconds timeout) override {
      hooks_.before_next();
      auto event = watch_->next(timeout);
      hooks_.after_next(event);
      return event;
    }

   private:
    HookedRepository& hooks_;
    std::unique_ptr<Watch> watch_;
  };

  MemoryRepository memory_;
};

}  // namespace lockstep::repository
