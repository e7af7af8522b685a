#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "json/value.h"
#include "model/fields/value_check.h"

namespace lockstep::api {

// An Error with more keys for its reply, such as `field` or `issues`.
class Refusal : public Error {
 public:
  Refusal(ErrorCode code, const std::string& message, json::Object details)
      : Error(code, message), details_(std::move(details)) {}

  const json::Object& details() const { return details_; }

 private:
  json::Object details_;
};

// Empty unless it is a Refusal.
json::Object details_of(const Error& error);

Refusal invalid_field(std::string_view field, std::string_view complaint);

// One entry for each problem.
Refusal validation_failed(const model::Problems& problems);

// One entry, for something that is not a field of the object.
Refusal validation_failed(std::string_view key, const std::string& message);

}  // namespace lockstep::api
