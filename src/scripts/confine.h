#pragma once

namespace lockstep::scripts {

// Leaves the calling process, which must have one thread, able only to compute, read the clock, and use the
// descriptor `socket`. Every other system call fails with EPERM. It is killed when the thread that started it ends.
// After a false it is not confined, and must run nothing.
[[nodiscard]] bool confine(int socket);

}  // namespace lockstep::scripts
