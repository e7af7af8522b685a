#include "hooks/wire.h"

#include <cstring>
#include <utility>

namespace lockstep::hooks {
namespace {

// Both ends are the same program, so they agree on its layout.
struct Header {
  Tag tag;
  std::uint32_t body_bytes;
};

std::optional<Header> header_of(std::string_view bytes) {
  Header header{};
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

}  // namespace

std::string frame(Tag tag, std::initializer_list<std::string_view> parts) {
  std::string bytes(sizeof(Header), '\0');
  for (const std::string_view part : parts) bytes.append(part);
  const Header header{tag, static_cast<std::uint32_t>(bytes.size() - sizeof(Header))};
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

bool Inbox::add(std::string_view bytes) {
  bytes_.append(bytes);
  const auto header = header_of(bytes_);
  return !header || (header->body_bytes <= most_bytes_ && bytes_.size() <= sizeof(Header) + header->body_bytes);
}

std::optional<Message> Inbox::take() {
  const auto header = header_of(bytes_);
  if (!header || bytes_.size() < sizeof(Header) + header->body_bytes) return std::nullopt;
  bytes_.erase(0, sizeof(Header));
  return Message{header->tag, std::exchange(bytes_, {})};
}

}  // namespace lockstep::hooks
