#pragma once

#include <string>

#include "net/sync.h"

namespace lockstep::postgres {

// Rings a bell when the change log grows, by LISTEN on a connection of its own. It reads no message's content, so
// loss, repeats and rubbish do no harm. A connection that dies or stalls is logged and made anew.
class Listener {
 public:
  // Starts on the calling fiber's loop. The bell must outlive this.
  Listener(std::string url, net::Bell& bell);

  ~Listener();  // Suspends until it has stopped.

 private:
  void run();
  void listen();
  bool is_stopping() { return stop_.wait(net::Clock::now()); }

  const std::string url_;
  net::Bell& bell_;
  bool is_lost_ = false;
  net::Event stop_;
  net::TaskGroup task_;
};

}  // namespace lockstep::postgres
