#include "base/log_context.h"

namespace lockstep::log {
namespace {

thread_local std::string_view current;

}  // namespace

std::string_view request_id() { return current; }

RequestScope::RequestScope(std::string_view id) : outer_(std::exchange(current, id)) {}

RequestScope::~RequestScope() { current = outer_; }

}  // namespace lockstep::log
