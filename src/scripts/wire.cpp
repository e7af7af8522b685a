#include "scripts/wire.h"

#include <cstring>
#include <utility>

namespace lockstep::scripts {
namespace {

// Both ends are the same program, so they agree on its layout.
struct FrameHeader {
  Tag tag;
  std::uint32_t body_bytes;
};

std::optional<FrameHeader> header_of(std::string_view bytes) {
  FrameHeader header{};
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

}  // namespace

std::string frame(Tag tag, std::initializer_list<std::string_view> parts) {
  std::string bytes(sizeof(FrameHeader), '\0');
  for (const std::string_view part : parts) bytes.append(part);
  const FrameHeader header{tag, static_cast<std::uint32_t>(bytes.size() - sizeof(FrameHeader))};
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

bool Inbox::add(std::string_view bytes) {
  bytes_.append(bytes);
  const auto header = header_of(bytes_);
  return !header || (header->body_bytes <= most_bytes_ && bytes_.size() <= sizeof(FrameHeader) + header->body_bytes);
}

std::optional<Message> Inbox::take() {
  const auto header = header_of(bytes_);
  if (!header || bytes_.size() < sizeof(FrameHeader) + header->body_bytes) return std::nullopt;
  bytes_.erase(0, sizeof(FrameHeader));
  return Message{header->tag, std::exchange(bytes_, {})};
}

}  // namespace lockstep::scripts
