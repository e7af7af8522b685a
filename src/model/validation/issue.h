#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "json/value.h"

namespace lockstep::model {

// Something wrong with a metadata item, at a dotted path within it.
struct Issue {
  std::string path;
  std::string code;
  std::string message;
  bool is_rule = false;  // It breaks an authoring rule, not the item's shape, so a draft may hold it.
};

using Issues = std::vector<Issue>;

json::Array to_json(const Issues& issues);

// "path: message", for each issue, on one line.
std::string summarize(const Issues& issues);

// Reads one JSON object of a definition and notes each value of the wrong type. An absent key gives the empty value.
class DefinitionReader {
 public:
  // `value` and `issues` must outlive this.
  DefinitionReader(const json::Value& value, std::string path, Issues& issues);

  const json::Value& operator[](std::string_view key) const { return value_[key]; }
  const json::Object& members() const { return value_.object(); }
  bool has(std::string_view key) const { return !value_[key].is_null(); }

  void require(std::string_view key) const;
  void allow_only(std::string_view keys) const;  // `keys` and `words` have single spaces between them.

  bool flag(std::string_view key, bool fallback = false) const;
  std::string text(std::string_view key) const;
  std::string one_of(std::string_view key, std::string_view words) const;
  std::optional<std::int64_t> count(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  DefinitionReader child(std::string_view key) const;
  std::vector<DefinitionReader> children(std::string_view key) const;  // Of an array.

  // An empty key means this object itself.
  void fail(std::string_view key, std::string_view code, std::string message) const;
  void break_rule(std::string path, std::string_view rule, std::string message) const;

  std::string path_of(std::string_view key) const;

 private:
  void expect(std::string_view key, bool holds, std::string_view what) const;

  const json::Value& value_;
  std::string path_;
  Issues& issues_;
};

}  // namespace lockstep::model
