#pragma once

#include <string>

#include "net/sync.h"
#include "store/bus.h"

namespace lockstep::postgres {

// The bus on LISTEN and NOTIFY, with a connection of its own. One that dies or stalls is logged and made anew.
class BusListener final : public store::Bus {
 public:
  // Starts on the calling fiber's loop. The bell must outlive this.
  BusListener(std::string url, net::Bell& bell);

  ~BusListener() override;  // Suspends until it has stopped.

  // The triggers have done so, with the commit.
  void announce(std::span<const store::Entry>) override {}

 private:
  void run();
  void listen();
  bool is_stopping() { return stop_.wait(net::Clock::now()); }

  const std::string url_;
  net::Bell& bell_;
  bool is_lost_ = false;
  net::Latch stop_;
  net::TaskGroup task_;
};

}  // namespace lockstep::postgres
