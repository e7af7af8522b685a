#pragma once

#include "http/message.h"
#include "store/trace.h"

// X-OS-Debug-Timing, which only admins are answered.
namespace lockstep::rest {

enum class Timing { none, summary, detail };

Timing timing_wanted(const http::Request& request);

void add_timing(http::Response& response, Timing timing, const store::Trace& trace, net::Clock::duration total);

}  // namespace lockstep::rest
