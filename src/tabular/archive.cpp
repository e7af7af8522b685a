#include "tabular/archive.h"

#include <new>

#include <expat.h>
#include <fmt/core.h>
#include <zip.h>

#include "base/text.h"
#include "tabular/row.h"

namespace lockstep::tabular {
namespace {

constexpr int kPieceBytes = 32 << 10;
constexpr std::size_t kMaxTagBytes = std::size_t{1} << 20U;
constexpr std::size_t kMaxDepth = 64;

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

void refuse_damaged(std::string_view reason) {
  refuse(fmt::format("The file is not a readable .xlsx workbook: {}.", base::printable(reason)));
}

Archive::Archive(std::string_view bytes) : zip_(nullptr, zip_discard) {
  if (bytes.empty()) refuse_damaged("it is empty");
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  if (source != nullptr) zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (zip_) return;
  zip_source_free(source);
  refuse_damaged("it is not a whole zip archive");
}

bool Archive::has(const std::string& path) const {
  return zip_name_locate(zip_.get(), path.c_str(), ZIP_FL_NOCASE) >= 0;
}

XmlPart::XmlPart(const Archive& archive, std::string path, std::size_t limit)
    : path_(std::move(path)),
      limit_(limit),
      file_(zip_fopen(archive.zip_.get(), path_.c_str(), ZIP_FL_NOCASE), zip_fclose),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!file_) refuse_damaged(fmt::format("{}: {}", path_, zip_strerror(archive.zip_.get())));
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* self, const char* name, const char** attributes) {
    Event& start = static_cast<XmlPart*>(self)->add_event(Event::Kind::start);
    start.text = local_name(name);
    for (; *attributes != nullptr; attributes += 2) {
      if (std::string_view(attributes[0]).starts_with("xmlns")) continue;
      start.attributes.append(local_name(attributes[0])).append(1, '\0').append(attributes[1]).append(1, '\0');
    }
  });
  XML_SetEndElementHandler(parser_.get(),
                           [](void* self, const char*) { static_cast<XmlPart*>(self)->add_event(Event::Kind::end); });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int length) {
    static_cast<XmlPart*>(self)->add_event(Event::Kind::text).text.assign(text, static_cast<std::size_t>(length));
  });
  // No workbook has a document type, and its entities could expand past the limit.
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const char*, const char*, const char*, int) {
    XML_StopParser(static_cast<XmlPart*>(self)->parser_.get(), XML_FALSE);
  });
}

bool XmlPart::next_element() {
  while (advance()) {
    if (event().kind == Event::Kind::start) return true;
  }
  return false;
}

void XmlPart::each_child(base::FunctionRef<void()> visit) {
  const std::size_t depth = depth_;
  while (advance() && depth_ >= depth) {
    if (event().kind == Event::Kind::start && depth_ == depth + 1) visit();
  }
}

void XmlPart::read_text(std::string& out) {
  const std::size_t depth = depth_;
  while (advance() && depth_ >= depth) {
    if (event().kind == Event::Kind::text) out += event().text;
    if (out.size() > kMaxRowBytes) refuse_size("A cell of the workbook", kMaxRowBytes);
  }
}

std::string_view XmlPart::attribute(std::string_view wanted) const {
  const std::string& all = event().attributes;
  for (std::size_t at = 0; at < all.size();) {
    const std::string_view key = &all[at];
    const std::string_view value = &all[at + key.size() + 1];
    if (key == wanted) return value;
    at += key.size() + value.size() + 2;
  }
  return {};
}

XmlPart::Event& XmlPart::add_event(Event::Kind kind) {
  if (count_ == events_.size()) events_.emplace_back();
  Event& added = events_[count_++];
  added.kind = kind;
  added.attributes.clear();
  if (added.attributes.capacity() + added.text.capacity() > 1024) {
    added.attributes.shrink_to_fit();
    std::string().swap(added.text);
  }
  return added;
}

bool XmlPart::advance() {
  for (const std::size_t before = unzipped_; next_ == count_; parse_piece()) {
    if (is_done_) return false;
    if (unzipped_ - before > kMaxTagBytes) refuse_size("A tag in " + path_, kMaxTagBytes);
  }
  const Event::Kind kind = events_[next_++].kind;
  if (kind == Event::Kind::end) --depth_;
  if (kind == Event::Kind::start && ++depth_ > kMaxDepth) refuse_damaged(path_ + " is nested too deeply");
  return true;
}

void XmlPart::parse_piece() {
  count_ = next_ = 0;
  void* buffer = XML_GetBuffer(parser_.get(), kPieceBytes);
  if (buffer == nullptr) throw std::bad_alloc();
  const zip_int64_t length = zip_fread(file_.get(), buffer, kPieceBytes);
  if (length < 0) refuse_damaged(fmt::format("{}: {}", path_, zip_file_strerror(file_.get())));
  unzipped_ += static_cast<std::size_t>(length);
  if (unzipped_ > limit_) refuse_size(fmt::format("Unzipped, the workbook's {}", path_), limit_);
  is_done_ = length == 0;
  if (XML_ParseBuffer(parser_.get(), static_cast<int>(length), is_done_ ? 1 : 0) != XML_STATUS_OK) {
    const XML_Error error = XML_GetErrorCode(parser_.get());
    refuse_damaged(fmt::format("{}: {}", path_, error == XML_ERROR_ABORTED ? "a DOCTYPE" : XML_ErrorString(error)));
  }
}

}  // namespace lockstep::tabular
