#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace lockstep::base {

template <typename Signature>
class FunctionRef;

// A parameter that takes any callable without copying it. The callable must outlive the reference.
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <std::invocable<Args...> Function>
  FunctionRef(const Function& function)
      : target_(&function), call_([](const void* target, Args... args) -> Result {
          return (*static_cast<const Function*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  const void* target_;
  Result (*call_)(const void*, Args...);
};

}  // namespace lockstep::base
