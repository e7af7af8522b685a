#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"

struct zip;
struct zip_file;
struct XML_ParserStruct;

namespace lockstep::tabular {

// A zip archive in memory.
class Archive {
 public:
  explicit Archive(std::string_view bytes);  // They must outlive this. Throws Error.

  bool has(const std::string& path) const;

 private:
  friend class XmlPart;

  std::unique_ptr<zip, void (*)(zip*)> zip_;
};

// One XML file of an archive, unzipped and parsed a piece at a time. Names come without their prefixes.
// Its calls throw Error.
class XmlPart {
 public:
  // `archive` must outlive this. `limit` bounds the unzipped bytes, whatever size the archive declares.
  XmlPart(const Archive& archive, std::string path, std::size_t limit);
  XmlPart(const XmlPart&) = delete;
  XmlPart& operator=(const XmlPart&) = delete;

  // Moves to the start of the next element at any depth. False at the end of the file.
  bool next_element();

  // Calls `visit` at the start of each child of the current element, and ends at that element's end.
  void each_child(base::FunctionRef<void()> visit);

  // Appends the text in the current element, and ends at its end.
  void read_text(std::string& out);

  // Of the current element, until the next move. An absent attribute is empty.
  std::string_view name() const { return event().text; }
  std::string_view attribute(std::string_view wanted) const;

 private:
  struct Event {
    enum class Kind { start, end, text };

    Kind kind = Kind::text;
    std::string text;        // The name, or the characters.
    std::string attributes;  // Names and values in turn, each ended by NUL.
  };

  const Event& event() const { return events_[next_ - 1]; }
  Event& add_event(Event::Kind kind);
  bool advance();
  void parse_piece();

  std::string path_;
  std::size_t limit_;
  std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::vector<Event> events_;  // Those of one piece are the first `count_`. The rest keep their buffers.
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
  std::size_t unzipped_ = 0;
  bool is_done_ = false;
};

// Throws Error (INVALID_REQUEST).
[[noreturn]] void refuse_damaged(std::string_view reason);

}  // namespace lockstep::tabular
