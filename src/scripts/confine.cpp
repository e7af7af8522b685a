#include "scripts/confine.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <initializer_list>
#include <memory>

#include <linux/futex.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

namespace lockstep::scripts {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

constexpr rlim_t kStackBytes = rlim_t{48} << 20U;  // For runs nested to the limit, each deep in recursion.
constexpr rlim_t kAddressSpaceBytes = rlim_t{2} << 30U;

bool set_limit(int resource, rlim_t most) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
  return setrlimit(resource, &limit) == 0;
}

bool set_limits() {
  // A sanitizer reserves terabytes.
  return (kSanitized || set_limit(RLIMIT_AS, kAddressSpaceBytes)) && set_limit(RLIMIT_STACK, kStackBytes) &&
         set_limit(RLIMIT_CORE, 0) && set_limit(RLIMIT_FSIZE, 0) && set_limit(RLIMIT_NOFILE, 0) &&
         set_limit(RLIMIT_NPROC, 0);
}

bool filter_system_calls(int socket) {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release);
  if (!filter) return false;
  bool complete = true;
  const auto allow = [&](int call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    const auto count = static_cast<unsigned int>(conditions.size());
    if (seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, count, conditions.begin()) != 0) complete = false;
  };

  const scmp_arg_cmp on_socket{0, SCMP_CMP_EQ, static_cast<scmp_datum_t>(socket), 0};
  allow(SCMP_SYS(read), {on_socket});
  allow(SCMP_SYS(write), {on_socket});

  const scmp_arg_cmp not_executable{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0};
  const scmp_arg_cmp anonymous{3, SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS, MAP_ANONYMOUS};
  allow(SCMP_SYS(mmap), {not_executable, anonymous});
  allow(SCMP_SYS(mprotect), {not_executable});
  allow(SCMP_SYS(madvise), {{2, SCMP_CMP_EQ, MADV_DONTNEED, 0}});

  // The C++ unwinder sets itself up under pthread_once, which ends by waking any waiters.
  allow(SCMP_SYS(futex), {{1, SCMP_CMP_EQ, FUTEX_WAKE_PRIVATE, 0}});

  for (const int call : {SCMP_SYS(brk), SCMP_SYS(mremap), SCMP_SYS(munmap), SCMP_SYS(clock_gettime),
                         SCMP_SYS(gettimeofday), SCMP_SYS(getrandom), SCMP_SYS(exit_group)}) {
    allow(call);
  }
  if (kSanitized) allow(SCMP_SYS(sigaltstack));
  return complete && seccomp_load(filter.get()) == 0;
}

}  // namespace

bool confine(int socket) {
  return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && set_limits() && filter_system_calls(socket);
}

}  // namespace lockstep::scripts
