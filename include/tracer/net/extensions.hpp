#pragma once

#include <array>
#include <tracer/graph/value.hpp>
#include <tracer/wire/tlv.hpp>
#include <tracer/wire/writer.hpp>

// What Tracer nodes say to each other beyond protocol v1; docs/protocol.md specifies it.
namespace tr::net {

/// Nanoseconds on a clock that never steps.
using instant_t = std::int64_t;
inline constexpr instant_t kNever = INT64_MAX;
inline constexpr instant_t kMillisecond = 1'000'000;

/// The last segment of a request's `src`: "~", a kind, and up to four hexadecimal numbers. Any
/// node returns it in the reply; a Tracer node also reads it.
struct seed_t {
  enum class kind_t : char {
    none = 0,
    subscription = 's',
    request = 'r',
    own_value = 'v',      ///< a READ that wants no branch
    count = 'c',          ///< a READ of `:subscribers` that wants the number covering the vertex
    probe = 'p',          ///< a READ whose reply shows that an earlier request was lost
    write = 'w',          ///< `number` is its lane, and `lost` the writes missed before it
    waiting_write = 'W',  ///< the same, always queued; its reply says if the writer should pause
    run = 'b',  ///< writes with no loss before them, as many as there are VALUEs; `number` is their
                ///< lane
    waiting_run = 'B',
    write_probe = 'q',  ///< a probe behind a lane's writes, answered when there is room
    group_write = 'g',  ///< sent to many, and never answered; `number` is its lane
  };

  kind_t kind = kind_t::none;
  std::uint32_t number = 0;
  std::uint64_t charge = 0;
  std::uint64_t lost = 0;
  std::uint64_t position = 0;  ///< on a lossy link, the values published to the lane so far

  [[nodiscard]] bool is(kind_t other) const noexcept {
    return (config_t::kHasExtensions ? kind : kind_t::none) == other;
  }
  [[nodiscard]] bool is_run() const noexcept {
    return kind == kind_t::run || kind == kind_t::waiting_run;
  }
  [[nodiscard]] bool is_acknowledged_write() const noexcept {
    return kind == kind_t::write || kind == kind_t::waiting_write || is_run();
  }

  [[nodiscard]] static seed_t parse(bytes_t segment) noexcept;
  /// The seed that is the whole of `path`, as when a frame has come home.
  [[nodiscard]] static seed_t of_whole(bytes_t path) noexcept {
    return is_one_segment(path) ? parse(path.subspan(1)) : seed_t();
  }
  [[nodiscard]] static bool is_one_segment(bytes_t path) noexcept {
    return !path.empty() && static_cast<std::size_t>(path[0]) == path.size() - 1;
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
  std::array<char, 63> text_{};
};

/// What a consumer asks for, in its SUBSCRIBER's SETTINGS.
struct terms_t {
  std::uint32_t credit = 0;  ///< 0 marks a plain v1 subscriber
  std::uint32_t series = 0;  ///< on a lossy link, the same each time one subscription is asked for
  std::uint64_t backlog = 0;
  bool current = false;
  bool latest = false;
  bool exact = false;
  bool compact = false;
  /// The largest delivery that may carry further values as further children.
  std::uint16_t run_bytes = 0;

  [[nodiscard]] bool is_plain() const noexcept { return !config_t::kHasExtensions || credit == 0; }

  [[nodiscard]] static terms_t read(const wire::tlv_t& subscriber) noexcept;
  /// A SUBSCRIBER whose deliveries go to `seed`.
  void write(wire::writer_t& out, bytes_t seed) const noexcept;
};

/// What a producer grants, in its acknowledgement.
struct grant_t {
  std::uint16_t slot = 0;
  std::uint32_t credit = 0;
  std::uint32_t renew_ms = 0;  ///< 0 where the link itself shows that the consumer is there

  /// Nothing from a plain v1 node.
  [[nodiscard]] static std::optional<grant_t> read(const wire::tlv_t& result) noexcept;
  void write(wire::writer_t& out) const noexcept;
};

/// What a producer adds to a delivery, a barrier or the reply to a renewal.
struct note_t {
  /// How far a leased subscription has got: values published to it, and the charge of those sent.
  struct position_t {
    std::uint64_t values = 0;
    std::uint64_t charge = 0;
  };

  std::optional<bytes_t> path{};  ///< below the subscription's
  std::uint64_t lost = 0;
  std::uint64_t queued = 0;
  std::optional<position_t> position{};
  bool resumed = false;

  [[nodiscard]] static note_t read(const wire::tlv_t& settings) noexcept;
  void write(wire::writer_t& out) const noexcept;
  /// In a written note that has a position and nothing after it.
  static void set_position(mut_bytes_t note, position_t position) noexcept {
    wire::store(wire::store(&note[note.size() - sizeof position], position.values),
                position.charge);
  }
};

/// What a node says as it acknowledges a lane's write or run.
struct receipt_t {
  static constexpr std::uint8_t kTakesRuns = 0x1;
  static constexpr std::uint8_t kPause = 0x2;
  using room_t = std::array<std::byte, 15>;

  std::uint8_t flags = 0;
  // For a run.
  std::uint32_t writes = 0;
  std::uint32_t charge = 0;
  std::uint32_t refused = 0;
  status_t refusal = status_t::ok;  ///< the first

  /// All zeros from a plain v1 node.
  [[nodiscard]] static receipt_t read(const wire::tlv_t& result) noexcept;
  /// The payload of a VALUE, in `room`.
  [[nodiscard]] bytes_t write(room_t& room) const noexcept;
};

namespace key {
inline constexpr std::string_view kRun = "run";
inline constexpr std::string_view kCancel = "cancel";
inline constexpr std::string_view kConsumed = "consumed";
inline constexpr std::string_view kCount = "count";
}  // namespace key

inline constexpr std::string_view kSubscribersField = "subscribers";
inline constexpr std::string_view kChildrenField = "children";

/// The most that a delivery's note adds to its path.
inline constexpr std::size_t kNoteOverhead = 64;

/// What a value costs in credit. Both ends reckon it alike.
constexpr std::uint32_t charge_of(std::size_t payload) noexcept {
  return static_cast<std::uint32_t>(payload + 64);
}

/// Credit for a subscription, and for a node's writes over one link. It is less where frames queue
/// in a forwarder, and less again where they must fit in a socket's buffer or be lost.
inline constexpr std::uint32_t kDeliveryWindow = std::uint32_t{16} << 20;
inline constexpr std::uint32_t kWriteWindow = std::uint32_t{2} << 20;
inline constexpr std::uint32_t kRoutedWindow = std::uint32_t{1} << 20;
inline constexpr std::uint32_t kLossyWindow = std::uint32_t{16} << 10;
inline constexpr std::uint32_t kLatestWindow = std::uint32_t{16} << 10;

/// What a direct subscription is spared of the `charge` of a value that its link lends. The lender
/// bounds that memory itself, and otherwise each large value would cost a grant.
constexpr std::uint32_t rebate_on_loan(std::uint32_t charge, std::uint32_t window) noexcept {
  constexpr std::uint32_t kMostCharged = kDeliveryWindow / 256;
  const bool applies = config_t::kHasDomain && charge > kMostCharged && window == kDeliveryWindow;
  return applies ? charge - kMostCharged : 0;
}

/// Far enough to spread a frame's head thin, and not so far that reading it takes a block.
inline constexpr std::size_t kRunBytes = std::size_t{4} << 10;
/// Far more than any real route, and little enough that every node on it can keep one.
inline constexpr std::size_t kMaxRouteBytes = 3072;
/// A link with frames this large carries a run however its route has grown.
inline constexpr std::size_t kWideFrame = kRunBytes + kMaxRouteBytes;

/// How much a writer may put past full subscribers before all its writes wait.
inline constexpr std::uint32_t kWriteOverdraft = 4 * kWriteWindow;

/// A leased subscription ends after this long without word from its other end.
inline constexpr instant_t kLease = 8000 * kMillisecond;

/// How long a silence lasts before it is questioned, and how often a lease is renewed.
constexpr instant_t check_period(bool lossy) noexcept {
  return (lossy ? 200 : 1000) * kMillisecond;
}

/// An empty STATUS. As a payload it clears a slot; as a frame between members it says that all the
/// sender's subscriptions have been sent.
inline constexpr std::array<std::byte, 4> kEmptyStatus{std::byte{0x09}};

}  // namespace tr::net
