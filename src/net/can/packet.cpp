#include <tracer/net/can/packet.hpp>
#include <tracer/wire/endian.hpp>

namespace tr::net::can {
namespace {

constexpr std::uint8_t kMagic = 0xAD;
constexpr std::uint8_t kFormat = 0x02;

}  // namespace

bool advertise_t::may_begin(bytes_t bytes) noexcept {
  const auto allows = [&](std::size_t at, std::uint8_t byte) {
    return bytes.size() <= at || bytes[at] == std::byte{byte};
  };
  return allows(0, kMagic) && allows(1, kFormat) && allows(3, 0);
}

bool advertise_t::starts(const packet_t& packet) noexcept {
  return packet.size >= kClassicBytes && may_begin(packet.bytes()) &&
         (wire::load<std::uint32_t>(&packet.data[4]) & ~kLastEndpoint) == packet.id;
}

advertise_t advertise_t::read(const std::byte* from) noexcept {
  using wire::load;
  return {load<std::uint32_t>(from + 4), load<std::uint32_t>(from + 8),
          load<std::uint16_t>(from + 12), load<number_t>(from + 14),
          load<std::uint16_t>(from + 16)};
}

std::byte* advertise_t::write(std::byte* to) const noexcept {
  using wire::store;
  to = store<std::uint16_t>(store(store(to, kMagic), kFormat), slices > 1 ? 1 : 0);
  return store(store(store(store(store(to, first_id), length), slices), target), name_size);
}

// Without this, parts of two advertises would pass for one.
bool advertise_t::is_valid_in(const packet_t& packet) const noexcept {
  if (first_id - first() != packet.id || name_size > kMaxNameBytes) return false;
  if (slices == 0) return length == 0;
  return first() != 0 && first() + slices - 1U <= kLastEndpoint &&
         length <= kLastEndpoint * kFdBytes && slices_for(length, slice_bytes()) == slices;
}

}  // namespace tr::net::can
