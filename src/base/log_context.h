#pragma once

#include <string>
#include <string_view>
#include <utility>

// The request on whose behalf code runs. Every line of the log that it writes carries that id.
namespace lockstep::log {

// Empty outside a request.
std::string_view request_id();

// Sets the id while it lives. It belongs to the fiber, which hides it from others while it is suspended, and
// net::Workers lends it to a job. A new fiber starts without one.
class RequestScope {
 public:
  // `id` must outlive this.
  explicit RequestScope(std::string_view id);
  RequestScope(const RequestScope&) = delete;
  RequestScope& operator=(const RequestScope&) = delete;
  ~RequestScope();

 private:
  const std::string_view outer_;
};

// `work`, to be run later under the id that is set now.
template <typename Work>
auto for_this_request(Work work) {
  return [id = std::string(request_id()), work = std::move(work)](auto&&... arguments) {
    const RequestScope scope(id);
    work(std::forward<decltype(arguments)>(arguments)...);
  };
}

}  // namespace lockstep::log
