#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "links/shm/orders.hpp"

// What two members map in common. It starts as zeros. The other process may write anything anywhere
// at any time, so each word is read once, and checked.
namespace tr::links::shm {

inline constexpr std::uint8_t kVersion = 1;
inline constexpr std::size_t kRingBytes = std::size_t{512} << 10;
inline constexpr std::size_t kMaxRecordBytes = std::size_t{16} << 10;
inline constexpr std::size_t kTickets = std::size_t{1} << 16;

inline constexpr std::size_t kLine = 64;
inline constexpr std::size_t kApart = 2 * kLine;  ///< processors fetch lines in pairs

/// A run is FWDs that differ only in their VALUE. Its head is the children before that.
enum class kind_t : std::uint8_t {
  none,           ///< nothing is here yet
  frame,          ///< one whole frame
  value,          ///< the head of a new run in `split` bytes, if any; then a payload of the run
  value_on_loan,  ///< the same, with a `loan_t` for the payload
  loan,           ///< a frame up to its payload in `split` bytes, its rest, then a `loan_t`
  stream,         ///< a piece of a stream of frames, each after its u32 length
  forget,         ///< the u32 number of a chunk that no loan will name again
  wrap,           ///< the next record is at the ring's start
};

/// The word before each record's bytes. Records are padded to whole words.
struct record_t {
  std::uint32_t size;
  std::uint16_t split;
  kind_t kind;
  std::uint8_t unused;

  static constexpr std::size_t stride(std::size_t size) noexcept { return (size + 15) & ~7UL; }
};
static_assert(sizeof(record_t) == sizeof(std::uint64_t));

/// What a reader writes in `returned[number]` when it is done with a loan.
struct ticket_t {
  /// Added to the stamp if a forked child may still read the bytes, so that they are never reused.
  static constexpr std::uint8_t kStillMapped = 0x80;

  std::uint16_t number;
  std::uint8_t stamp;  ///< 1 to 127, and never the same twice in a row
  std::uint8_t unused;
};

/// A payload in the writer's pool. Chunks are numbered as their descriptors cross the socket.
struct loan_t {
  std::uint64_t offset;
  std::uint32_t size;
  std::uint32_t held;  ///< the memory that holding it keeps in use
  std::uint32_t chunk;
  ticket_t ticket;
};

/// The words of one direction. Each end raises its own, and then reads the other's.
struct signals_t {
  /// While it is 0, whoever adds a record sends a byte on the socket.
  alignas(kApart) std::atomic<std::uint32_t> reader_is_awake;
  alignas(kApart) std::atomic<std::uint64_t> read;
  /// The reader sends a byte when `read` gets this far, unless it is 0, or when it returns a loan.
  alignas(kApart) std::atomic<std::uint64_t> wake_writer_at;
  std::atomic<std::uint32_t> writer_awaits_returns;
};

struct lane_t {
  std::array<std::uint64_t, kRingBytes / sizeof(std::uint64_t)> ring;
  std::array<std::atomic<std::uint8_t>, kTickets> returned;
};

/// The member that dialled writes the first of each.
struct region_t {
  std::array<lane_t, 2> lanes;
  std::array<signals_t, 2> signals;
};
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

}  // namespace tr::links::shm
