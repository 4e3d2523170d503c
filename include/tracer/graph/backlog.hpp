#pragma once

#include <tracer/graph/delivery.hpp>
#include <tracer/mem/fifo.hpp>
#include <tracer/mem/hook.hpp>

namespace tr::graph {

/// What all the backlogs of a node share.
struct backlog_pool_t {
  mem::block_source_t& source;
  std::size_t limit;
  hook_t<> on_room;
  mem::atomic_t<std::size_t> reserved{0};
  mem::atomic_t<bool> room_wanted{false};  ///< by a backlog that another may make room for
};

/// A queued value. It owns one reference to each of `value` and `origin`.
struct entry_t {
  const value_t* value;
  const origin_t* origin;
  // Whole bytes take a small core less code.
  std::uint64_t lost : config_t::kIsSmall ? 48 : 56;
  std::uint64_t flags : config_t::kIsSmall ? 8 : 2;   ///< the sample's
  std::uint64_t traits : config_t::kIsSmall ? 8 : 6;  ///< the delivery's

  /// An entry that borrows the delivery's references.
  static entry_t of(const delivery_t& delivery, const origin_t& origin) noexcept {
    return {delivery.value, &origin, delivery.lost, delivery.flags, delivery.traits};
  }
  [[nodiscard]] bool has(delivery_t::trait_t trait) const noexcept { return (traits & trait) != 0; }

  void release() const noexcept {
    value->release();
    origin->release();
  }
};

/// The values that one subscriber has not had yet, bounded in bytes. What it accepts it keeps. For
/// a value that does not fit it keeps a mark: the vertex's newest value and an exact count of the
/// others, queued once there is room. Its owner supplies the lock.
class backlog_t {
 public:
  enum class mode_t : std::uint8_t {
    every,   ///< all values, or a count of those missed
    latest,  ///< only marks, and skipping is not loss
  };

  backlog_t(backlog_pool_t& pool, std::size_t limit, mode_t mode) noexcept
      : pool_(pool), limit_(limit), mode_(mode), queue_(pool.source) {}
  ~backlog_t();

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept {
    return bytes_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] mode_t mode() const noexcept { return mode_; }

  struct figures_t {
    std::size_t values = 0;
    std::size_t bytes = 0;
    std::size_t missed = 0;  ///< in all, for want of room
  };
  [[nodiscard]] figures_t figures() const noexcept { return {size_, bytes(), missed_}; }

  /// Whether a value that occupies `bytes` fits. Without the lock, only a yes can be trusted.
  [[nodiscard]] bool fits(std::size_t bytes) const noexcept {
    if (queued_.load(std::memory_order_relaxed) < kAlwaysFits) return true;
    const std::size_t after = this->bytes() + bytes + sizeof(entry_t);
    return after <= limit_ && after / kFairShare + bytes <= pool_room();
  }
  /// As `fits`, and after a no, the pool's hook runs when something leaves.
  [[nodiscard]] bool ask_room(std::size_t bytes) noexcept {
    if (fits(bytes)) return true;
    room_wanted_ = true;
    pool_.room_wanted.store(true);
    return fits(bytes);
  }

  /// Queues or marks the value, and sets `delivery.lagged` if it did not fit. It retains the
  /// value, unless it `takes_reference` from the caller.
  void offer(delivery_t& delivery, bool takes_reference = false) noexcept;
  /// The same for an entry whose references it takes. False if it did not fit.
  bool offer(entry_t entry, bool stale = false) noexcept;
  /// Takes the oldest entry of a backlog that is not empty.
  [[nodiscard]] entry_t pop() noexcept;
  /// After a run of pops: gives memory back to the pool and tells whoever asked for room.
  void settle() noexcept;
  void clear() noexcept;

  /// Counts values that are lost for good, for the next entry to report.
  void lose(std::uint64_t count) noexcept { unreported_ += count; }
  [[nodiscard]] bool has_unreported() const noexcept { return unreported_ != 0; }
  [[nodiscard]] std::uint64_t take_unreported() noexcept { return std::exchange(unreported_, 0); }

 private:
  static constexpr std::size_t kAlwaysFits = 2;
  // A backlog may hold this many times what the pool has left, so the fullest is refused first.
  static constexpr std::size_t kFairShare = 8;

  struct mark_t : mem::list_node_t<> {
    explicit mark_t(entry_t entry) noexcept : entry(entry) {}
    [[nodiscard]] bytes_t index_key() const noexcept { return entry.origin->key(); }
    entry_t entry;
  };

  [[nodiscard]] std::size_t pool_room() const noexcept {
    return pool_.limit - std::min(pool_.limit, pool_.reserved.load());
  }
  void retain_origin(const origin_t& origin) noexcept;
  void refund_origin() noexcept;
  bool enqueue(const entry_t& entry) noexcept;
  bool promote_marks(bool must_queue) noexcept;
  void mark(const entry_t& entry, bool stale) noexcept;
  void drop(const entry_t& entry) noexcept;
  entry_t unmark_oldest() noexcept;

  backlog_pool_t& pool_;
  std::size_t limit_;
  mode_t mode_;
  bool room_wanted_ = false;
  std::uint8_t unreported_flags_ = 0;  ///< of samples that were dropped
  mem::fifo_t<entry_t> queue_;
  mem::list_t<mark_t> marks_;
  mem::index_t<mark_t> marks_by_path_;
  std::size_t size_ = 0;
  std::atomic<std::size_t> queued_{0};
  std::atomic<std::size_t> bytes_{0};
  std::size_t reserved_ = 0;
  const origin_t* prepaid_origin_ = nullptr;  ///< held only while `prepaid_` is not 0
  std::size_t prepaid_ = 0;
  std::size_t missed_ = 0;
  std::uint64_t unreported_ = 0;
};

}  // namespace tr::graph
