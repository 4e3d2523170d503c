#include <charconv>
#include <tracer/net/extensions.hpp>

namespace tr::net {
namespace {

constexpr int kHex = 16;
constexpr std::string_view kPolicyKey = "delivery_policy";
constexpr std::string_view kBacklogKey = "backlog";
constexpr std::string_view kModeKey = "mode";
constexpr std::uint16_t kDurabilityRequest = 0x20;
constexpr std::uint8_t kLatestMode = 0x1;
constexpr std::uint8_t kExactMode = 0x2;

}  // namespace

seed_t seed_t::parse(bytes_t segment) noexcept {
  const std::string_view text = as_text(segment);
  if (text.size() < 3 || text[0] != '~') return {};
  seed_t seed{.kind = static_cast<kind_t>(text[1])};
  const char* end = text.data() + text.size();
  auto read = std::from_chars(text.data() + 2, end, seed.number, kHex);
  if (read.ec == std::errc() && read.ptr != end && *read.ptr == '-') {
    read = std::from_chars(read.ptr + 1, end, seed.lost, kHex);
  }
  return read.ec == std::errc() && read.ptr == end ? seed : seed_t{};
}

seed_path_t::seed_path_t(seed_t seed) noexcept {
  char* const end = text_.data() + text_.size();
  text_[1] = '~';
  text_[2] = static_cast<char>(seed.kind);
  char* at = std::to_chars(&text_[3], end, seed.number, kHex).ptr;
  if (seed.lost != 0) {
    *at++ = '-';
    at = std::to_chars(at, end, seed.lost, kHex).ptr;
  }
  text_[0] = static_cast<char>(at - &text_[1]);
}

terms_t terms_t::read(const wire::tlv_t& subscriber) noexcept {
  const wire::tlv_t settings = wire::find_child(subscriber, wire::type_t::settings);
  const auto policy = wire::find_number<std::uint16_t>(settings, kPolicyKey).value_or(0);
  const auto mode = wire::find_number<std::uint8_t>(settings, kModeKey).value_or(0);
  return {.credit = wire::find_number<std::uint32_t>(settings, key::kCredit).value_or(0),
          .backlog = wire::find_number<std::uint64_t>(settings, kBacklogKey).value_or(0),
          .current = (policy & kDurabilityRequest) != 0,
          .latest = (mode & kLatestMode) != 0,
          .exact = (mode & kExactMode) != 0};
}

void terms_t::write(wire::writer_t& out, bytes_t seed) const noexcept {
  const auto mode =
      static_cast<std::uint8_t>((latest ? kLatestMode : 0) | (exact ? kExactMode : 0));
  out.nest(wire::type_t::subscriber, [&] {
    out.opaque(wire::type_t::path, seed);
    out.nest(wire::type_t::settings, [&] {
      if (current) out.pair(kPolicyKey, kDurabilityRequest);
      out.pair(key::kCredit, credit);
      if (backlog != 0) out.pair(kBacklogKey, backlog);
      if (mode != 0) out.pair(kModeKey, mode);
    });
  });
}

}  // namespace tr::net
