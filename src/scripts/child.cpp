#include "scripts/child.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <optional>
#include <string>
#include <system_error>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/scope_exit.h"

namespace lockstep::scripts {
namespace {

constexpr std::chrono::milliseconds kWatchInterval{20};

constexpr const char* kEnded = "its process ended";
constexpr const char* kLateAnswer = "it passed its limit on the clock, and its process was killed";

void check(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category());
}

pid_t spawn(int socket) {
  posix_spawn_file_actions_t actions;
  check(posix_spawn_file_actions_init(&actions));
  const base::ScopeExit free_actions([&] { posix_spawn_file_actions_destroy(&actions); });
  check(posix_spawn_file_actions_adddup2(&actions, socket, kChildSocket));
  check(posix_spawn_file_actions_addclosefrom_np(&actions, kChildSocket + 1));

  // In a session of its own it misses the terminal's Ctrl-C, and so serves the requests that the server still drains.
  posix_spawnattr_t attributes;
  check(posix_spawnattr_init(&attributes));
  const base::ScopeExit free_attributes([&] { posix_spawnattr_destroy(&attributes); });
  check(posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID));

  std::string name = "lockstep";
  std::string argument(kChildArgument);
  const std::array<char*, 3> arguments{name.data(), argument.data(), nullptr};
  const std::array<char*, 1> environment{nullptr};
  pid_t process = 0;
  check(posix_spawn(&process, "/proc/self/exe", &actions, &attributes, arguments.data(), environment.data()));
  return process;
}

}  // namespace

Child::Child() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) check(errno);
  const base::ScopeExit close_ends([&] {
    if (socket_ < 0) close(ends[0]);
    close(ends[1]);
  });
  process_ = spawn(ends[1]);
  socket_ = ends[0];
}

Child::~Child() {
  kill();
  close(socket_);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Child::send(std::string_view frame, net::Deadline deadline) {
  if (killed_) lose("its process was lost to a script nested in it");
  while (!frame.empty()) {
    const ssize_t sent = ::send(socket_, frame.data(), frame.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      frame.remove_prefix(static_cast<std::size_t>(sent));
    } else if (errno != EAGAIN || has_stirred()) {
      lose(kEnded);
    } else if (!net::wait_for_descriptor(socket_, true, deadline)) {
      time_out(kLateAnswer);
    }
  }
}

Message Child::receive(net::Deadline deadline, std::chrono::nanoseconds& cpu_left) {
  thread_local std::array<char, std::size_t{64} << 10U> buffer;
  Inbox inbox(kMostBytesFromChild);
  net::Deadline next_look = net::after(kWatchInterval);
  std::optional<std::chrono::nanoseconds> cpu_seen;
  for (;;) {
    net::wait_for_descriptor(socket_, false, std::min(next_look, deadline));
    const ssize_t count = recv(socket_, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) lose(kEnded);
    if (count > 0 && !inbox.add({buffer.data(), static_cast<std::size_t>(count)})) lose("its process sent too much");
    if (auto message = inbox.take()) return std::move(*message);

    const net::Deadline now = net::Clock::now();
    if (now >= deadline) time_out(kLateAnswer);
    if (now < next_look) continue;
    next_look = now + kWatchInterval;
    const std::chrono::nanoseconds used = cpu_time();
    cpu_left -= used - cpu_seen.value_or(used);
    cpu_seen = used;
    if (cpu_left.count() < 0) time_out("it passed its limit of CPU time, and its process was killed");
  }
}

// The id cannot have passed to another process, because only the destructor reaps this one.
void Child::kill() {
  killed_ = true;
  ::kill(process_, SIGKILL);
}

bool Child::has_stirred() const {
  char byte = 0;
  return recv(socket_, &byte, 1, MSG_DONTWAIT | MSG_PEEK) >= 0 || errno != EAGAIN;
}

void Child::lose(const char* reason) {
  kill();
  throw ChildLost(reason);
}

void Child::time_out(const char* reason) {
  kill();
  throw ChildTimedOut(reason);
}

std::chrono::nanoseconds Child::cpu_time() {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process_, &clock) != 0 || clock_gettime(clock, &time) != 0) lose(kEnded);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace lockstep::scripts
