#include <tracer/net/record.hpp>
#include <tracer/wire/path.hpp>

namespace tr::net {
namespace {

using wire::type_t;

struct number_key_t {
  std::string_view name;
  std::uint64_t record_t::* member;
};

struct bytes_key_t {
  std::string_view name;
  type_t type;
  bytes_t record_t::* member;
};

constexpr std::string_view kStatusKey = "status";

constexpr auto kNumbers = std::to_array<number_key_t>({
    {"kind", &record_t::kind},
    {"published", &record_t::published},
    {"subscribers", &record_t::subscribers},
    {"value_type", &record_t::value_type},
    {"value_len", &record_t::value_len},
    {"state", &record_t::state},
    {"delivered", &record_t::delivered},
    {"received", &record_t::received},
    {"lost", &record_t::lost},
    {"backlog", &record_t::backlog},
    {"backlog_bytes", &record_t::backlog_bytes},
    {"bytes_sent", &record_t::bytes_sent},
    {"bytes_received", &record_t::bytes_received},
    {"redials", &record_t::redials},
    {"refused", &record_t::refused},
});

constexpr auto kBytes = std::to_array<bytes_key_t>({
    {"path", type_t::path, &record_t::path},
    {"value", type_t::value, &record_t::value},
    {"peer", type_t::path, &record_t::peer},
    {"transport", type_t::name, &record_t::transport},
    {"address", type_t::name, &record_t::address},
    {"subject", type_t::name, &record_t::subject},
    {"rights", type_t::name, &record_t::rights},
    {"fault", type_t::name, &record_t::fault},
});

}  // namespace

std::optional<record_t> record_t::read(const wire::tlv_t& settings) noexcept {
  if (!settings.is(type_t::settings)) return std::nullopt;
  record_t record;
  wire::reader_t pairs(settings);
  for (wire::tlv_t name = pairs.next(); name.is(type_t::name); name = pairs.next()) {
    const std::string_view key = as_text(name.body());
    const wire::tlv_t item = pairs.next();
    const std::uint64_t number = item.number<std::uint64_t>().value_or(0);
    if (const auto* known = std::ranges::find(kNumbers, key, &number_key_t::name);
        known != kNumbers.end()) {
      record.*known->member = number;
    } else if (const auto* text = std::ranges::find(kBytes, key, &bytes_key_t::name);
               text != kBytes.end() && item.is(text->type)) {
      record.*text->member = item.body();
    } else if (key == kStatusKey) {
      record.status = static_cast<status_t>(-static_cast<std::int32_t>(number & UINT16_MAX));
      if (!status_name(record.status)) record.status = status_t::remote;
    }
  }
  const bool is_sound = wire::check_key(record.path) == wire::path_fault_t::none &&
                        wire::check_key(record.peer) == wire::path_fault_t::none;
  return is_sound ? std::optional(record) : std::nullopt;
}

void record_t::write(wire::writer_t& out) const noexcept {
  out.nest(type_t::settings, [&] {
    for (const number_key_t& key : kNumbers) {
      if (this->*key.member != 0) out.pair(key.name, this->*key.member);
    }
    if (failed(status)) {
      out.pair(kStatusKey, static_cast<std::uint64_t>(-static_cast<std::int64_t>(status)));
    }
    for (const bytes_key_t& key : kBytes) {
      if ((this->*key.member).empty()) continue;
      out.name(key.name);
      out.opaque(key.type, this->*key.member);
    }
  });
}

}  // namespace tr::net
