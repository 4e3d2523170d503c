#pragma once

#include <sys/mman.h>

#include <bit>
#include <tracer/mem/bytes.hpp>

#include "links/shm/layout.hpp"
#include "os/prefetch.hpp"

// One writer and one reader. The reader watches the word where the next record will start, so that
// a small one reaches it with no other line; the writer clears that word before it shows the record
// before. Positions count all bytes ever, and each end keeps its own.
namespace tr::links::shm {

class ring_t {
 protected:
  ring_t(lane_t& lane, signals_t& signals) noexcept : words_(lane.ring.data()), signals_(signals) {}

  [[nodiscard]] std::byte* at(std::uint64_t position) const noexcept {
    return reinterpret_cast<std::byte*>(words_) + (position % kRingBytes);
  }
  [[nodiscard]] std::atomic_ref<std::uint64_t> word(std::uint64_t position) const noexcept {
    return std::atomic_ref(words_[(position % kRingBytes) / sizeof(std::uint64_t)]);
  }
  [[nodiscard]] std::size_t until_end() const noexcept {
    return kRingBytes - (position_ % kRingBytes);
  }

  std::uint64_t* words_;
  signals_t& signals_;
  std::uint64_t position_ = 0;
};

class ring_writer_t : ring_t {
 public:
  ring_writer_t(lane_t& lane, signals_t& signals) noexcept : ring_t(lane, signals) {}

  [[nodiscard]] std::uint64_t written() const noexcept { return position_; }
  /// These two are as of the last `refresh`.
  [[nodiscard]] std::uint64_t read() const noexcept { return read_; }
  [[nodiscard]] std::size_t room() const noexcept { return kRingBytes - (position_ - read_); }

  /// Sees how far the reader has got. False if that is impossible.
  [[nodiscard]] bool refresh() const noexcept {
    const std::uint64_t read = signals_.read.load(order::kSeeRoom);
    if (read - read_ > position_ - read_) return false;
    read_ = read;
    return true;
  }

  /// Where the bytes of the next record go, or null if there is no room.
  [[nodiscard]] std::byte* reserve(std::size_t size) noexcept {
    const std::size_t stride = record_t::stride(size);
    const std::size_t skipped = stride > until_end() ? until_end() : 0;
    if (skipped + stride + sizeof(record_t) > room()) [[unlikely]] {
      return nullptr;
    }
    if (skipped != 0) [[unlikely]] {
      show({0, 0, kind_t::wrap, 0}, skipped);
    }
    return at(position_) + sizeof(record_t);
  }

  /// Shows the reserved record. True if the reader must be woken for it.
  [[nodiscard]] bool commit(kind_t kind, std::size_t size, std::size_t split = 0) noexcept {
    show({static_cast<std::uint32_t>(size), static_cast<std::uint16_t>(split), kind, 0},
         record_t::stride(size));
    // Each commit waits for its stores, so their lines are fetched early. The nearest are fetched
    // again and again, since the reader's processor takes those when it reads ahead.
    for (std::size_t ahead = kApart; ahead < kReadAhead; ahead += kLine) {
      os::prefetch_to_write(at(position_ + ahead));
    }
    for (fetched_ = std::max(fetched_, position_ + kReadAhead); fetched_ < position_ + kWriteAhead;
         fetched_ += kLine) {
      os::prefetch_to_write(at(fetched_));
    }
    if (signals_.reader_is_awake.load(order::kSeeSleep) != 0) [[likely]] {
      return false;
    }
    signals_.reader_is_awake.store(1);
    return true;
  }

  /// Asks to be woken once the ring is half empty; `refresh` next, since it may be already. False
  /// if the reader has yet to answer the last request.
  bool ask_for_room() noexcept {
    return signals_.wake_writer_at.exchange(position_ - (kRingBytes / 2), order::kWait) == 0;
  }

  /// Gives the pages of an empty ring back. They return as zeros, which is to say empty.
  void shrink() noexcept { madvise(words_, kRingBytes, MADV_REMOVE); }

 private:
  static constexpr std::size_t kReadAhead = 640;
  static constexpr std::size_t kWriteAhead = 2048;

  void show(record_t record, std::size_t stride) noexcept {
    word(position_ + stride).store(0, std::memory_order_relaxed);
    word(position_).store(std::bit_cast<std::uint64_t>(record), order::kShow);
    position_ += stride;
  }

  mutable std::uint64_t read_ = 0;
  std::uint64_t fetched_ = 0;
};

class ring_reader_t : ring_t {
 public:
  ring_reader_t(lane_t& lane, signals_t& signals) noexcept : ring_t(lane, signals) {}

  [[nodiscard]] std::uint64_t position() const noexcept { return position_; }
  [[nodiscard]] bool has_record() const noexcept {
    // A record's second line then arrives beside its first, and not after it.
    __builtin_prefetch(at(position_ + kLine));
    return word(position_).load(order::kLookAgain) != 0;
  }

  /// The next record, which is of no kind if there is none. Its size is unchecked.
  [[nodiscard]] record_t peek() const noexcept {
    return std::bit_cast<record_t>(word(position_).load(order::kPeek));
  }
  [[nodiscard]] bool holds(record_t record) const noexcept {
    return record.size <= kMaxRecordBytes && record.split <= record.size &&
           record_t::stride(record.size) <= until_end();
  }
  /// Steps past a record that the ring `holds`. Its bytes are to be copied before they are parsed.
  [[nodiscard]] bytes_t take(record_t record) noexcept {
    const bytes_t bytes(at(position_) + sizeof(record_t), record.size);
    position_ += record.kind == kind_t::wrap ? until_end() : record_t::stride(record.size);
    return bytes;
  }

  /// Lets the writer reuse what was taken. True if it must be woken for that.
  [[nodiscard]] bool release() noexcept {
    signals_.read.store(position_, order::kFree);
    const std::uint64_t wanted = signals_.wake_writer_at.load(order::kSeeWait);
    return wanted != 0 && position_ >= wanted && signals_.wake_writer_at.exchange(0) != 0;
  }

  /// Asks to be woken for the next record. False if it is here already.
  [[nodiscard]] bool try_sleep() noexcept {
    signals_.reader_is_awake.store(0, order::kSleep);
    return !has_record();
  }
};

}  // namespace tr::links::shm
