#include <charconv>
#include <tracer/net/extensions.hpp>

namespace tr::net {
namespace {

using wire::find_number;
using wire::type_t;

constexpr int kHex = 16;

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

}  // namespace

seed_t seed_t::parse(bytes_t segment) noexcept {
  const std::string_view text = as_text(segment);
  if (text.size() < 3 || text[0] != '~') return {};
  seed_t seed{.kind = static_cast<kind_t>(text[1])};
  const char* end = text.data() + text.size();
  std::uint64_t number = 0;  // as wide as the others, so that firmware has one parser
  auto read = std::from_chars(text.data() + 2, end, number, kHex);
  if (number > UINT32_MAX) return {};
  seed.number = static_cast<std::uint32_t>(number);
  for (std::uint64_t* more : {&seed.charge, &seed.lost, &seed.position}) {
    if (read.ec != std::errc() || read.ptr == end || *read.ptr != '-') break;
    read = std::from_chars(read.ptr + 1, end, *more, kHex);
  }
  return read.ec == std::errc() && read.ptr == end ? seed : seed_t{};
}

seed_path_t::seed_path_t(seed_t seed) noexcept {
  char* at = &text_[1];
  const auto add = [&](char lead, std::uint64_t number) {
    *at = lead;
    at = std::to_chars(at + 1, at + 1 + (2 * sizeof number), number, kHex).ptr;
  };
  *at++ = '~';
  add(static_cast<char>(seed.kind), seed.number);
  if ((seed.charge | seed.lost | seed.position) != 0) add('-', seed.charge);
  if ((seed.lost | seed.position) != 0) add('-', seed.lost);
  if (seed.position != 0) add('-', seed.position);
  text_[0] = static_cast<char>(at - &text_[1]);
}

terms_t terms_t::read(const wire::tlv_t& subscriber) noexcept {
  const wire::tlv_t settings = wire::find_child(subscriber, type_t::settings);
  const auto policy = find_number<std::uint16_t>(settings, kPolicyKey).value_or(0);
  const auto mode = find_number<std::uint8_t>(settings, kModeKey).value_or(0);
  return {.credit = find_number<std::uint32_t>(settings, kCreditKey).value_or(0),
          .series = find_number<std::uint32_t>(settings, kSeriesKey).value_or(0),
          .backlog = find_number<std::uint64_t>(settings, kBacklogKey).value_or(0),
          .current = (policy & kDurabilityRequest) != 0,
          .latest = (mode & kLatestMode) != 0,
          .exact = (mode & kExactMode) != 0,
          .compact = find_number<std::uint8_t>(settings, kCompactKey).value_or(0) != 0,
          .run_bytes = find_number<std::uint16_t>(settings, key::kRun).value_or(0)};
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
