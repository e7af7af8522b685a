#include "json/parse.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include <boost/json/basic_parser_impl.hpp>
#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace lockstep::json {
namespace {

using Fault = boost::json::error_code;
using Piece = boost::json::string_view;

// Builds a Value from Boost.JSON's events. Its own document type would round numbers to doubles.
class Builder {
 public:
  // NOLINTBEGIN(readability-identifier-naming): Boost.JSON chooses these names.
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;
  // NOLINTEND(readability-identifier-naming)

  static bool on_document_begin(Fault&) { return true; }
  static bool on_document_end(Fault&) { return true; }
  static bool on_comment_part(Piece, Fault&) { return true; }
  static bool on_comment(Piece, Fault&) { return true; }

  bool on_array_begin(Fault&) { return open(false); }
  bool on_object_begin(Fault&) { return open(true); }
  bool on_array_end(std::size_t, Fault&) { return close(std::move(open_.back().elements)); }
  bool on_object_end(std::size_t, Fault&) { return close(Object(std::move(open_.back().members))); }

  bool on_key_part(Piece piece, std::size_t, Fault&) { return gather(piece); }
  bool on_string_part(Piece piece, std::size_t, Fault&) { return gather(piece); }
  bool on_number_part(Piece piece, Fault&) { return gather(piece); }

  bool on_key(Piece piece, std::size_t, Fault&) {
    open_.back().key = finish(piece);
    return true;
  }
  bool on_string(Piece piece, std::size_t, Fault&) { return add(finish(piece)); }
  bool on_int64(std::int64_t, Piece piece, Fault&) { return add(Number{finish(piece)}); }
  bool on_uint64(std::uint64_t, Piece piece, Fault&) { return add(Number{finish(piece)}); }
  bool on_double(double, Piece piece, Fault&) { return add(Number{finish(piece)}); }
  bool on_bool(bool value, Fault&) { return add(value); }
  bool on_null(Fault&) { return add(nullptr); }

  Value take() { return std::move(root_); }

  // Where the parser is, such as `fields.tags.2`.
  std::string path() const {
    std::vector<std::string> steps;
    for (const Container& container : open_) {
      if (!container.is_object) steps.push_back(std::to_string(container.elements.size()));
      if (container.key) steps.push_back(*container.key);
    }
    return base::join(steps, ".");
  }

 private:
  struct Container {
    bool is_object = false;
    Array elements;
    std::vector<Member> members;
    std::optional<std::string> key;
    base::StringMap<std::size_t> index;  // Of the members, once there are too many to search.

    void put(Value value) {
      std::size_t place = members.size();
      if (members.size() < 32) {
        place = static_cast<std::size_t>(std::ranges::find(members, *key, &Member::key) - members.begin());
      } else {
        for (std::size_t i = index.size(); i < members.size(); ++i) index.emplace(members[i].key, i);
        if (const auto known = index.find(*key); known != index.end()) place = known->second;
      }
      if (place == members.size()) members.push_back({std::move(*key), nullptr});
      members[place].value = std::move(value);
      key.reset();
    }
  };

  bool open(bool is_object) {
    open_.emplace_back().is_object = is_object;
    return true;
  }

  bool close(Value value) {
    open_.pop_back();
    return add(std::move(value));
  }

  bool gather(Piece piece) {
    pieces_.append(piece.data(), piece.size());
    return true;
  }

  std::string finish(Piece piece) {
    gather(piece);
    return std::exchange(pieces_, {});
  }

  bool add(Value value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().is_object) {
      open_.back().put(std::move(value));
    } else {
      open_.back().elements.push_back(std::move(value));
    }
    return true;
  }

  std::vector<Container> open_;
  std::string pieces_;
  Value root_;
};

std::string position_after(std::string_view before) {
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1, base::count_characters(line) + 1);
}

}  // namespace

Value parse(std::string_view text, std::size_t max_depth) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  boost::json::parse_options options;
  options.max_depth = max_depth;
  boost::json::basic_parser<Builder> parser(options);
  Fault fault;
  const std::size_t read = parser.write_some(false, text.data(), text.size(), fault);
  if (!fault && read == text.size()) return parser.handler().take();

  if (fault == boost::json::error::too_deep) {
    throw Error(errors::kInvalidJson, fmt::format("JSON nesting is deeper than the limit of {} levels.", max_depth));
  }
  const std::string path = parser.handler().path();
  throw Error(errors::kInvalidJson, fmt::format("Malformed JSON at {}{}: {}.", position_after(text.substr(0, read)),
                                                path.empty() ? "" : fmt::format(" (in '{}')", path),
                                                fault ? fault.message() : "more text follows the value"));
}

std::optional<Value> try_parse(std::string_view text) {
  try {
    return parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace lockstep::json
