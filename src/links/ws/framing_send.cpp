#include <sys/random.h>

#include <bit>

#include "links/ws/framing.hpp"

// The sending side, which runs with the connection's send guard held.
namespace tr::links::ws {

void framing_t::encode(bytes_t records) noexcept {
  while (!records.empty()) {
    if (left_to_put_ != 0) {
      const bytes_t piece = records.first(std::min(records.size(), left_to_put_));
      if (std::byte* to = extend(piece.size())) put_payload(to, piece);
      left_to_put_ -= piece.size();
      records = records.subspan(piece.size());
      continue;
    }
    std::size_t length = 0;
    if (prefix_size_ == 0 && records.size() >= prefix_.size()) [[likely]] {
      length = wire::load<std::uint32_t>(records.data());
      records = records.subspan(prefix_.size());
    } else {
      prefix_[prefix_size_++] = records[0];
      records = records.subspan(1);
      if (prefix_size_ < prefix_.size()) continue;
      length = wire::load<std::uint32_t>(prefix_.data());
      prefix_size_ = 0;
    }
    const bytes_t start = records.first(std::min(records.size(), length));
    put_pong();
    begin_put(opcode_t::binary, length, start);
    records = records.subspan(start.size());
  }
  put_pong();
}

void framing_t::begin_put(opcode_t opcode, std::size_t length, bytes_t start) noexcept {
  const bool masks = role_ == role_t::dialler;
  std::size_t length_bytes = 0;
  if (length >= 126) length_bytes = length <= UINT16_MAX ? 2 : 8;
  left_to_put_ = length - start.size();
  std::byte* to = extend(2 + length_bytes + (masks ? sizeof(mask_t) : 0) + start.size());
  if (!to) return;

  const std::byte mask_bit{masks ? std::uint8_t{0x80} : std::uint8_t{0}};
  *to++ = std::byte{0x80} | static_cast<std::byte>(opcode);
  if (length_bytes == 0) {
    *to++ = mask_bit | static_cast<std::byte>(length);
  } else if (length_bytes == 2) {
    *to++ = mask_bit | std::byte{126};
    to = wire::store(to, std::byteswap(static_cast<std::uint16_t>(length)));
  } else {
    *to++ = mask_bit | std::byte{127};
    to = wire::store(to, std::byteswap(static_cast<std::uint64_t>(length)));
  }
  if (masks) {
    put_mask_ = draw_mask();
    to = wire::store(to, put_mask_);
  }
  put_payload(to, start);
}

void framing_t::put_payload(std::byte* to, bytes_t piece) noexcept {
  if (put_mask_ == 0) {
    copy_bytes(to, piece);
  } else {
    apply_mask(to, piece, put_mask_);
  }
}

void framing_t::apply_mask(std::byte* to, bytes_t from, mask_t& mask) noexcept {
  using block_t = mask_t __attribute__((vector_size(16)));
  const mask_t key = mask;
  std::size_t at = 0;
  for (; from.size() - at >= sizeof(block_t); at += sizeof(block_t)) {
    block_t block;
    std::memcpy(&block, &from[at], sizeof block);
    block ^= key;
    std::memcpy(to + at, &block, sizeof block);
  }
  for (; from.size() - at >= sizeof key; at += sizeof key) {
    wire::store(to + at, wire::load<mask_t>(&from[at]) ^ key);
  }
  for (; at < from.size(); ++at) {
    to[at] = from[at] ^ static_cast<std::byte>(mask);
    mask = std::rotr(mask, 8);
  }
}

// RFC 6455 wants every mask unpredictable, so they are drawn from the kernel, many at a time.
framing_t::mask_t framing_t::draw_mask() noexcept {
  if (masks_left_ == 0) {
    std::ignore = getrandom(masks_.data(), sizeof masks_, GRND_NONBLOCK);
    masks_left_ = masks_.size();
  }
  return masks_[--masks_left_];
}

void framing_t::put_frame(opcode_t opcode, bytes_t payload) noexcept {
  begin_put(opcode, payload.size(), payload);
}

// Only the latest ping is answered while a frame is half put, or the peer is not reading.
void framing_t::answer_ping(bytes_t payload) noexcept {
  constexpr std::size_t kMostBuffered = std::size_t{1} << 20;
  transmit([&] {
    copy_bytes(pong_.data(), payload);
    pong_size_ = payload.size();
    if (buffered() < kMostBuffered) put_pong();
  });
}

void framing_t::put_pong() noexcept {
  if (!pong_size_ || left_to_put_ != 0) [[likely]] {
    return;
  }
  put_frame(opcode_t::pong, bytes_t(pong_).first(*pong_size_));
  pong_size_.reset();
}

void framing_t::close_with(close_code_t code, const char* reason) noexcept {
  close_code_ = code;
  close_reason_ = reason;
}

void framing_t::put_goodbye() noexcept {
  if (!upgraded_ || left_to_put_ != 0) return;
  std::array<std::byte, kMaxControlBytes> payload;
  std::byte* end =
      wire::store(payload.data(), std::byteswap(static_cast<std::uint16_t>(close_code_)));
  end = copy_bytes(end, as_bytes({close_reason_, strnlen(close_reason_, kMaxControlBytes - 2)}));
  put_frame(opcode_t::close, {payload.data(), end});
}

}  // namespace tr::links::ws
