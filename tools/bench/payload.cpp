#include "payload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace tr::bench {
namespace {

bodies_t make_bodies(std::size_t size) {
  bodies_t bodies;
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): both ends need the same bytes
  for (auto& body : bodies) {
    body.resize(size);
    std::ranges::generate(body, [&] { return static_cast<std::uint8_t>(random()); });
  }
  return bodies;
}

}  // namespace

source_t::source_t(std::size_t size) : size_(size), bodies_(make_bodies(size)) {
  stamp(ready_, head_);
}

checker_t::checker_t(std::size_t size, std::uint64_t body_stride)
    : size_(size), next_body_(UINT64_MAX), body_stride_(body_stride) {
  if (body_stride == 0 || size == min_size) return;
  next_body_ = 0;
  bodies_ = make_bodies(size);
}

bool checker_t::check_fully(const std::uint8_t* value, std::size_t len) {
  if (len != size_) return refuse(fmt::format("value {} has {} bytes, not {}", next_, len, size_));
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
