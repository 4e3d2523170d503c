#include "payload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace tr::bench {
namespace {

bodies_t make_bodies(std::size_t size) {
  bodies_t bodies;
  std::mt19937_64 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): both ends need the same bytes
  for (auto& body : bodies) {
    body.resize(size);
    std::uint64_t word = random();
    for (std::size_t at = 0; at + sizeof word <= size; at += sizeof word) {
      word = (word * 6364136223846793005U) + 1;
      std::memcpy(&body[at], &word, sizeof word);
    }
  }
  return bodies;
}

}  // namespace

std::vector<std::uint8_t> frame_with_crc(std::size_t size) {
  std::vector<std::uint8_t> frame{0x01, 0x18};
  const auto append = [&](std::uint32_t word) {
    for (unsigned shift = 0; shift < 32; shift += 8)
      frame.push_back(static_cast<std::uint8_t>(word >> shift));
  };
  append(static_cast<std::uint32_t>(size));
  std::uint32_t crc = UINT32_MAX;
  const bodies_t bodies = make_bodies(size);
  for (const std::uint8_t byte : bodies[0]) {
    frame.push_back(byte);
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
  }
  append(~crc);
  return frame;
}

source_t::source_t(std::size_t size)
    : asked_size_(size), size_(std::max(size, min_size)), bodies_(make_bodies(size_)) {
  stamp(ready_, head_);
}

checker_t::checker_t(std::size_t size, std::uint64_t body_stride)
    : asked_size_(size),
      size_(std::max(size, min_size)),
      next_body_(UINT64_MAX),
      body_stride_(body_stride) {
  if (body_stride == 0 || size <= min_size) return;
  next_body_ = 0;
  bodies_ = make_bodies(size);
}

bool checker_t::check_fully(const std::uint8_t* value, std::size_t len) {
  if (len < min_size && len == asked_size_) {
    advance();
    return true;
  }
  if (len != size_) {
    return refuse(fmt::format("value {} has {} bytes, not {}", next_, len, asked_size_));
  }
  const std::uint64_t head = word(value);
  const std::uint64_t number = head & ~last_bit;
  if (word(value + len - sizeof head) != ~head) {
    return refuse(fmt::format("value {} is corrupt at one end", next_));
  }
  if (number != next_) return refuse(fmt::format("value {} came in place of {}", number, next_));
  if (number >= next_body_) {
    next_body_ = number + body_stride_;
    const std::uint8_t* body = bodies_[number % bodies_.size()].data();
    if (std::memcmp(value + sizeof head, body + sizeof head, len - min_size) != 0) {
      return refuse(fmt::format("value {} has a corrupt body", number));
    }
  }
  advance();
  return head == number;
}

void checker_t::check_count(std::uint64_t sent) {
  if (next_ != sent) refuse(fmt::format("{} of {} values came", next_, sent));
}

bool checker_t::refuse(std::string fault) {
  if (fault_.empty()) fault_ = std::move(fault);
  return false;
}

}  // namespace tr::bench
