#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <tracer/config.hpp>
#include <tracer/graph/reclaim_base.hpp>
#include <tracer/mem/inlining.hpp>
#include <tracer/mem/list.hpp>

// Quiescent-state reclamation. A thread reads edges inside a section, which it announces with plain
// stores; whoever unlinks something pays for the barrier, and it is reclaimed once every section
// that could have seen it has ended. A thread outside a section holds nothing up.
namespace tr::graph {

/// What one thread tells the others.
struct participant_t : mem::list_node_t<> {
  std::atomic<epoch_t> epoch{0};  ///< 0 outside every section
  std::atomic<std::size_t> depth{0};
  std::atomic<bool> has_exit_work{false};
  bool enters_fast = false;
  bool listed = false;
  bool stays_listed = false;
  bool is_ending = false;
  bool in_snapshot = false;
  retirable_t* deferred = nullptr;
  /// The edge being called at each depth; the last entry is shared by all deeper ones.
  std::array<std::atomic<const void*>, config_t::kTrackedDepth + 1> running{};
};

class reclaim_qsbr_t : public reclaim_base_t {
 public:
  static constexpr bool kCoversAllThreads = true;
  static constexpr bool kIsReentrant = true;

  class section_t;

  static participant_t& self() noexcept { return config_t::per_thread<participant_t>(); }

  /// The object may be reclaimed on any thread.
  static void retire(retirable_t& object) noexcept;
  static void defer(retirable_t& object) noexcept;
  static void synchronize() noexcept;
  static bool is_running(const void* edge) noexcept;
  static bool in_callback() noexcept;

  static void before_fork() noexcept;
  static void after_fork(bool in_child) noexcept;

 private:
  static void enter_slowly(participant_t& thread) noexcept;
  static void exit_slowly(participant_t& thread) noexcept;
  static void end_thread() noexcept;
  static void leave_list() noexcept;
  static void collect() noexcept;
  static retirable_t* take_ripe() noexcept;
};

class [[nodiscard]] reclaim_qsbr_t::section_t {
 public:
  TRACER_HOT section_t() noexcept : depth_(self().depth.load(std::memory_order_relaxed)) {
    participant_t& thread = self();
    thread.depth.store(depth_ + 1, std::memory_order_relaxed);
    if (depth_ != 0) return;
    thread.epoch.store(epoch(), std::memory_order_release);
    if (!thread.enters_fast) [[unlikely]] {
      enter_slowly(thread);
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  TRACER_HOT ~section_t() {
    participant_t& thread = self();
    running().store(nullptr, std::memory_order_release);
    thread.depth.store(depth_, std::memory_order_release);
    if (depth_ != 0) return;
    thread.epoch.store(0, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (thread.has_exit_work.load(std::memory_order_relaxed)) [[unlikely]] {
      exit_slowly(thread);
    }
  }

  section_t(const section_t&) = delete;
  section_t& operator=(const section_t&) = delete;

  [[nodiscard]] std::atomic<const void*>& running() const noexcept {
    return self().running[std::min(depth_, config_t::kTrackedDepth)];
  }

 private:
  std::size_t depth_;
};

}  // namespace tr::graph
