#include <tracer/net/extensions.hpp>

namespace tr::net {
namespace {

using wire::find_number;
using wire::type_t;

constexpr std::string_view kPolicyKey = "delivery_policy";
constexpr std::string_view kCompactKey = "delivery_compact";
constexpr std::string_view kCreditKey = "credit";
constexpr std::string_view kSeriesKey = "series";
constexpr std::string_view kBacklogKey = "backlog";
constexpr std::string_view kModeKey = "mode";
constexpr std::string_view kSlotKey = "slot";
constexpr std::string_view kRenewKey = "renew_ms";
constexpr std::string_view kPathKey = "path";
constexpr std::string_view kLostKey = "lost";
constexpr std::string_view kQueuedKey = "queued";
constexpr std::string_view kPositionKey = "at";
constexpr std::string_view kResumedKey = "resumed";

constexpr std::uint16_t kDurabilityRequest = 0x20;
constexpr std::uint8_t kLatestMode = 0x1;
constexpr std::uint8_t kExactMode = 0x2;

// <charconv> would cost firmware 700 bytes.
bool take_hex(bytes_t& text, std::uint64_t& number) noexcept {
  const std::size_t before = text.size();
  for (; !text.empty() && text.front() != std::byte{'-'}; text = text.subspan(1)) {
    const auto c = static_cast<unsigned>(text.front());
    const unsigned letter = (c | 0x20) - 'a';
    if ((c - '0' > 9 && letter > 5) || number >> 60 != 0) return false;
    number = (number << 4) | (letter > 5 ? c - '0' : letter + 10);
  }
  return text.size() != before;
}

char* put_hex(char* at, std::uint64_t number) noexcept {
  if (number >> 4 != 0) at = put_hex(at, number >> 4);
  *at = "0123456789abcdef"[number % 16];
  return at + 1;
}

}  // namespace

seed_t seed_t::parse(bytes_t segment) noexcept {
  if (!config_t::kHasExtensions || segment.size() < 3 || segment[0] != std::byte{'~'}) return {};
  std::array<std::uint64_t, 4> numbers{};
  bytes_t rest = segment.subspan(1);
  for (std::uint64_t& number : numbers) {
    rest = rest.subspan(1);  // the kind, or a dash
    if (!take_hex(rest, number) || numbers[0] > UINT32_MAX) break;
    if (!rest.empty()) continue;
    return {static_cast<kind_t>(segment[1]), static_cast<std::uint32_t>(numbers[0]), numbers[1],
            numbers[2], numbers[3]};
  }
  return {};
}

seed_path_t::seed_path_t(seed_t seed) noexcept {
  const std::array<std::uint64_t, 4> numbers{seed.number, seed.charge, seed.lost, seed.position};
  std::size_t count = numbers.size();
  while (count > 1 && numbers[count - 1] == 0) --count;
  char* at = &text_[1];
  *at++ = '~';
  for (std::size_t index = 0; index < count; ++index) {
    *at = index == 0 ? static_cast<char>(seed.kind) : '-';
    at = put_hex(at + 1, numbers[index]);
  }
  text_[0] = static_cast<char>(at - &text_[1]);
}

terms_t terms_t::read(const wire::tlv_t& subscriber) noexcept {
  const wire::tlv_t settings = wire::find_child(subscriber, type_t::settings);
  terms_t terms;
  std::uint16_t policy = 0;
  wire::read_number(settings, kPolicyKey, policy);
  terms.current = (policy & kDurabilityRequest) != 0;
  if constexpr (!config_t::kHasExtensions) return terms;
  std::uint8_t mode = 0;
  wire::read_number(settings, kModeKey, mode);
  terms.latest = (mode & kLatestMode) != 0;
  terms.exact = (mode & kExactMode) != 0;
  wire::read_number(settings, kCreditKey, terms.credit);
  wire::read_number(settings, kBacklogKey, terms.backlog);
  // The rest is for lossy links, route handles and runs.
  if constexpr (!config_t::kRoutes) return terms;
  wire::read_number(settings, kSeriesKey, terms.series);
  wire::read_number(settings, key::kRun, terms.run_bytes);
  terms.compact = find_number<std::uint8_t>(settings, kCompactKey).value_or(0) != 0;
  return terms;
}

void terms_t::write(wire::writer_t& out, bytes_t seed) const noexcept {
  const auto mode =
      static_cast<std::uint8_t>((latest ? kLatestMode : 0) | (exact ? kExactMode : 0));
  out.nest(type_t::subscriber, [&] {
    out.opaque(type_t::path, seed);
    out.nest(type_t::settings, [&] {
      if (current) out.pair(kPolicyKey, kDurabilityRequest);
      out.pair(kCreditKey, credit);
      if (series != 0) out.pair(kSeriesKey, series);
      if (backlog != 0) out.pair(kBacklogKey, backlog);
      if (run_bytes != 0) out.pair(key::kRun, run_bytes);
      if (mode != 0) out.pair(kModeKey, mode);
    });
  });
}

std::optional<grant_t> grant_t::read(const wire::tlv_t& result) noexcept {
  const auto slot = find_number<std::uint16_t>(result, kSlotKey);
  const auto credit = find_number<std::uint32_t>(result, kCreditKey);
  if (!slot || !credit) return std::nullopt;
  return grant_t{*slot, *credit, find_number<std::uint32_t>(result, kRenewKey).value_or(0)};
}

void grant_t::write(wire::writer_t& out) const noexcept {
  out.nest(type_t::settings, [&] {
    out.pair(kSlotKey, slot);
    out.pair(kCreditKey, credit);
    if (renew_ms != 0) out.pair(kRenewKey, renew_ms);
  });
}

receipt_t receipt_t::read(const wire::tlv_t& result) noexcept {
  const bytes_t body = result.is(type_t::value) ? result.body() : bytes_t();
  if (body.size() == 1) return {.flags = static_cast<std::uint8_t>(body[0])};
  if (body.size() != sizeof(room_t)) return {};
  const auto refusal = static_cast<status_t>(-wire::load<std::uint16_t>(&body[13]));
  return {static_cast<std::uint8_t>(body[0]), wire::load<std::uint32_t>(&body[1]),
          wire::load<std::uint32_t>(&body[5]), wire::load<std::uint32_t>(&body[9]),
          failed(refusal) && status_name(refusal) ? refusal : status_t::remote};
}

bytes_t receipt_t::write(room_t& room) const noexcept {
  std::byte* end = wire::store(room.data(), flags);
  if (writes != 0) {
    for (const std::uint32_t count : {writes, charge, refused}) end = wire::store(end, count);
    end = wire::store(end, static_cast<std::uint16_t>(-static_cast<std::int32_t>(refusal)));
  }
  return {room.data(), end};
}

// In one pass, since a note may come with every delivery.
note_t note_t::read(const wire::tlv_t& settings) noexcept {
  note_t note;
  wire::reader_t pairs(settings);
  for (wire::tlv_t name = pairs.next(); name.is(type_t::name); name = pairs.next()) {
    const std::string_view key = as_text(name.body());
    const wire::tlv_t value = pairs.next();
    if (key == kPathKey && value.is(type_t::path)) {
      note.path = value.body();
    } else if (key == kPositionKey && value.header.length == sizeof(position_t)) {
      const std::byte* numbers = value.body().data();
      note.position = {wire::load<std::uint64_t>(numbers), wire::load<std::uint64_t>(numbers + 8)};
    } else if (key == kLostKey) {
      note.lost = value.number<std::uint64_t>().value_or(0);
    } else if (key == kQueuedKey) {
      note.queued = value.number<std::uint64_t>().value_or(0);
    } else if (key == kResumedKey) {
      note.resumed = value.number<std::uint8_t>().value_or(0) != 0;
    }
  }
  return note;
}

void note_t::write(wire::writer_t& out) const noexcept {
  out.nest(type_t::settings, [&] {
    if (path) {
      out.name(kPathKey);
      out.opaque(type_t::path, *path);
    }
    if (position) {
      out.name(kPositionKey);
      out.opaque(type_t::value, std::as_bytes(std::span(&*position, 1)));
    }
    if (lost != 0) out.pair(kLostKey, lost);
    if (queued != 0) out.pair(kQueuedKey, queued);
    if (resumed) out.pair(kResumedKey, std::uint8_t{1});
  });
}

}  // namespace tr::net
