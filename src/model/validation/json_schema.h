#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/validation/issue.h"

namespace lockstep::model {

struct SchemaNode;

// A compiled JSON Schema, in the commonly used part of draft 2020-12. Any thread may use it.
//
// It is our own because the protocol fixes each issue's path and code, and wants from a union only the issues of the
// branch that was meant.
class JsonSchema {
 public:
  enum class Reading {
    standard,
    // As the source of @objectstack/spec's schemas means them: a required key that has a default may be left out,
    // and `oneOf` asks for at least one match.
    protocol,
  };

  // Throws std::invalid_argument for a keyword that it does not know, rather than pass what that would refuse.
  explicit JsonSchema(const json::Value& schema, Reading reading = Reading::protocol);
  ~JsonSchema();

  void check(const json::Value& value, const std::string& path, Issues& issues) const;

 private:
  std::vector<std::unique_ptr<SchemaNode>> nodes_;  // The first is the root.
};

}  // namespace lockstep::model
