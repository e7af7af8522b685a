#pragma once

#include <memory>
#include <span>

#include "http/address.h"
#include "outbound/http_call.h"

namespace lockstep::outbound {

// One call as libcurl makes it: its options, the guards on its socket and its reply, and what became of it.
// One thread at a time may use it and its handle.
class CurlTransfer {
 public:
  // The call must be well formed, and both arguments must outlive this. Throws CallFailed for a bad URL.
  CurlTransfer(const HttpCall& call, std::span<const http::Network> allowed);
  ~CurlTransfer();

  // The easy handle, ready to be run.
  void* handle();

  // Takes the CURLcode with which it ended. Throws CallFailed.
  HttpAnswer finish(int code);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::outbound
