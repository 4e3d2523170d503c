#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <tracer/config.hpp>
#include <tracer/mem/list.hpp>

// Quiescent-state reclamation. A thread reads edges inside a section, which it announces with plain
// stores; whoever unlinks something pays for the barrier, and it is reclaimed once every section
// that could have seen it has ended. A thread outside a section holds nothing up.
namespace tr::graph {

/// Something that finishes later, outside every section and lock, and needs no memory to wait.
class retirable_t {
 public:
  retirable_t(const retirable_t&) = delete;
  retirable_t& operator=(const retirable_t&) = delete;
  virtual void reclaim() noexcept = 0;

 protected:
  constexpr retirable_t() = default;
  ~retirable_t() = default;

 private:
  friend class reclaimer_t;
  retirable_t* next_retired_ = nullptr;
};

/// Odd, so never 0, and compared by difference, so it may wrap.
using epoch_t = std::size_t;

constexpr bool is_before(epoch_t a, epoch_t b) noexcept {
  return static_cast<std::make_signed_t<epoch_t>>(a - b) < 0;
}

/// What one thread tells the others.
struct participant_t : mem::list_node_t<> {
  std::atomic<epoch_t> epoch{0};  ///< 0 outside every section
  std::atomic<std::size_t> depth{0};
  std::atomic<bool> has_exit_work{false};
  bool enters_fast = false;
  bool listed = false;
  bool stays_listed = false;
  bool in_snapshot = false;
  retirable_t* deferred = nullptr;
  /// The edge being called at each depth; the last entry is shared by all deeper ones.
  std::array<std::atomic<const void*>, config_t::kTrackedDepth + 1> running{};
};

class reclaimer_t {
 public:
  static participant_t& self() noexcept { return config_t::per_thread<participant_t>(); }
  static epoch_t epoch() noexcept { return epoch_.load(std::memory_order_acquire); }
  /// Starts a new epoch and returns it.
  static epoch_t advance() noexcept;

  /// Reclaims `object`, on any thread, after every section now open. Call it inside one.
  static void retire(retirable_t& object) noexcept;
  /// Reclaims `object` on this thread when its outermost section ends. Call it inside one.
  static void defer(retirable_t& object) noexcept;

  /// Makes every thread see the edges closed so far, and this one see which they are calling.
  static void synchronize() noexcept;
  /// Whether any thread is calling `edge`, which was closed before a `synchronize`.
  static bool is_running(const void* edge) noexcept;
  /// Whether this thread is inside a call to some edge.
  static bool in_callback() noexcept;

  static void before_fork() noexcept;
  static void after_fork(bool in_child) noexcept;

 private:
  friend class section_t;
  static void enter_slowly(participant_t& thread) noexcept;
  static void exit_slowly(participant_t& thread) noexcept;
  static void end_thread() noexcept;
  static void collect() noexcept;
  static retirable_t* take_ripe() noexcept;
  static void reclaim_all(retirable_t* first) noexcept;

  alignas(64) static inline std::atomic<epoch_t> epoch_{1};
};

/// While one is open, no edge that this thread can reach is reclaimed. Sections nest. Ending the
/// outermost may run release hooks, so open it before taking any lock.
class [[nodiscard]] section_t {
 public:
  [[gnu::always_inline]] section_t() noexcept
      : depth_(reclaimer_t::self().depth.load(std::memory_order_relaxed)) {
    participant_t& thread = reclaimer_t::self();
    thread.depth.store(depth_ + 1, std::memory_order_relaxed);
    if (depth_ != 0) return;
    thread.epoch.store(reclaimer_t::epoch(), std::memory_order_release);
    if (!thread.enters_fast) [[unlikely]] {
      reclaimer_t::enter_slowly(thread);
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  [[gnu::always_inline]] ~section_t() {
    participant_t& thread = reclaimer_t::self();
    running().store(nullptr, std::memory_order_release);
    thread.depth.store(depth_, std::memory_order_release);
    if (depth_ != 0) return;
    thread.epoch.store(0, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (thread.has_exit_work.load(std::memory_order_relaxed)) [[unlikely]] {
      reclaimer_t::exit_slowly(thread);
    }
  }

  section_t(const section_t&) = delete;
  section_t& operator=(const section_t&) = delete;

  /// Where this section names the edge that it is about to call.
  [[nodiscard]] std::atomic<const void*>& running() const noexcept {
    return reclaimer_t::self().running[std::min(depth_, config_t::kTrackedDepth)];
  }

 private:
  std::size_t depth_;
};

}  // namespace tr::graph
