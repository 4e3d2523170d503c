#pragma once

#include <array>
#include <tracer/graph/value.hpp>
#include <tracer/wire/tlv.hpp>
#include <tracer/wire/writer.hpp>

// What Tracer nodes say to each other beyond protocol v1; docs/protocol.md specifies it.
namespace tr::net {

/// The last segment of a request's `src`: "~", a kind, and one or two hexadecimal numbers. Any node
/// returns it in the reply; a Tracer node also reads it.
struct seed_t {
  enum class kind_t : char {
    none = 0,
    subscription = 's',
    request = 'r',
    own_value = 'v',      ///< a READ that wants no branch
    count = 'c',          ///< a READ of `:subscribers` that wants the number covering the vertex
    write = 'w',          ///< `number` is its charge, and `lost` the writes missed before it
    group_write = 'g',    ///< sent to many, and never answered; `number` counts them
    waiting_write = 'W',  ///< the same, acknowledged only when there is room for more
  };

  kind_t kind = kind_t::none;
  std::uint32_t number = 0;
  std::uint64_t lost = 0;

  [[nodiscard]] static seed_t parse(bytes_t segment) noexcept;
  /// The seed that is the whole of `path`, as when a frame has come home.
  [[nodiscard]] static seed_t of_whole(bytes_t path) noexcept {
    if (path.empty() || static_cast<std::size_t>(path[0]) != path.size() - 1) return {};
    return parse(path.subspan(1));
  }
};

/// A seed as a path of one segment.
class seed_path_t {
 public:
  explicit seed_path_t(seed_t seed) noexcept;
  [[nodiscard]] bytes_t bytes() const noexcept {
    return as_bytes({text_.data(), 1 + static_cast<std::size_t>(text_[0])});
  }

 private:
  std::array<char, 28> text_{};
};

/// What a Tracer consumer asks for, in its SUBSCRIBER's SETTINGS.
struct terms_t {
  std::uint32_t credit = 0;  ///< 0 marks a plain v1 subscriber
  std::uint64_t backlog = 0;
  bool current = false;
  bool latest = false;
  bool exact = false;

  [[nodiscard]] static terms_t read(const wire::tlv_t& subscriber) noexcept;
  /// A SUBSCRIBER whose deliveries go to `seed`.
  void write(wire::writer_t& out, bytes_t seed) const noexcept;
};

namespace key {
inline constexpr std::string_view kCredit = "credit";
inline constexpr std::string_view kSlot = "slot";
inline constexpr std::string_view kCount = "count";
inline constexpr std::string_view kPath = "path";
inline constexpr std::string_view kLost = "lost";
}  // namespace key

inline constexpr std::string_view kSubscribersField = "subscribers";

/// The most that a delivery's note adds to its path.
inline constexpr std::size_t kNoteOverhead = 36;

/// What a value costs in credit. Both ends reckon it alike.
constexpr std::uint32_t charge_of(std::size_t payload) noexcept {
  return static_cast<std::uint32_t>(payload + 64);
}

/// Credit for a subscription, and for a node's writes over one link.
inline constexpr std::uint32_t kDeliveryWindow = std::uint32_t{8} << 20;
inline constexpr std::uint32_t kLatestWindow = std::uint32_t{16} << 10;
inline constexpr std::uint32_t kWriteWindow = std::uint32_t{2} << 20;

/// An empty STATUS. As a payload it clears a slot; as a frame between members it says that all the
/// sender's subscriptions have been sent.
inline constexpr std::array<std::byte, 4> kEmptyStatus{std::byte{0x09}};

}  // namespace tr::net
