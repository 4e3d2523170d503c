#pragma once

#include <cassert>
#include <tracer/graph/reclaim_base.hpp>
#include <tracer/mem/guard.hpp>

// The policies that ask one thread only. What it retires is reclaimed when its own outermost
// section ends, so edges must not change while another thread is delivering on them.
namespace tr::graph {

class thread_reclaim_t : public reclaim_base_t {
 public:
  static constexpr bool kCoversAllThreads = false;

  // Atomic only against an interrupt, which leaves `depth` as it found it.
  struct participant_t {
    std::atomic<std::size_t> depth{0};
    std::atomic<retirable_t*> parked{nullptr};
    [[no_unique_address]] mem::guard_t guard;
    bool in_snapshot = false;
  };

  class [[nodiscard]] section_t {
   public:
    section_t() noexcept : depth_(self().depth.load(std::memory_order_relaxed)) {
      self().depth.store(depth_ + 1, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    ~section_t() {
      std::atomic_signal_fence(std::memory_order_seq_cst);
      self().depth.store(depth_, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (depth_ == 0 && self().parked.load(std::memory_order_relaxed)) [[unlikely]] {
        reclaim_all(take_parked());
      }
    }
    section_t(const section_t&) = delete;
    section_t& operator=(const section_t&) = delete;

    [[nodiscard]] std::atomic<const void*>& running() const noexcept { return running_; }

   private:
    std::size_t depth_;
    mutable std::atomic<const void*> running_{nullptr};
  };

  static participant_t& self() noexcept { return config_t::per_thread<participant_t>(); }

  static void retire(retirable_t& object) noexcept {
    participant_t& thread = self();
    const mem::guard_scope_t lock(thread.guard);
    thread.parked.store(chain(object, thread.parked.load(std::memory_order_relaxed)),
                        std::memory_order_relaxed);
  }
  static void defer(retirable_t& object) noexcept { retire(object); }
  static bool in_callback() noexcept { return self().depth.load(std::memory_order_relaxed) != 0; }

  static void before_fork() noexcept {}
  static void after_fork(bool /*in_child*/) noexcept {}

 private:
  static retirable_t* take_parked() noexcept {
    participant_t& thread = self();
    const mem::guard_scope_t lock(thread.guard);
    retirable_t* first = thread.parked.load(std::memory_order_relaxed);
    thread.parked.store(nullptr, std::memory_order_relaxed);
    return first;
  }
};

/// Knows which edges this thread is calling, so a callback may unsubscribe anything.
class reclaim_local_t : public thread_reclaim_t {
 public:
  static constexpr bool kIsReentrant = true;

  class [[nodiscard]] section_t : public thread_reclaim_t::section_t {
   public:
    section_t() noexcept : outer_(innermost()) {
      std::atomic_signal_fence(std::memory_order_seq_cst);
      innermost() = this;
    }
    ~section_t() { innermost() = outer_; }

   private:
    friend class reclaim_local_t;
    const section_t* outer_;
  };

  static void synchronize() noexcept {}
  static bool is_running(const void* edge) noexcept {
    for (const section_t* section = innermost(); section; section = section->outer_) {
      if (section->running().load(std::memory_order_relaxed) == edge) return true;
    }
    return false;
  }

 private:
  static const section_t*& innermost() noexcept { return config_t::per_thread<const section_t*>(); }
};

/// Takes it on trust that no edge is being called when one is unsubscribed, so an application's
/// context is always free at once, and a callback must not unsubscribe.
class reclaim_strict_t : public thread_reclaim_t {
 public:
  static constexpr bool kIsReentrant = false;

  static void synchronize() noexcept {
    assert(!in_callback() && "reclaim_strict forbids unsubscribing inside a delivery");
  }
  static bool is_running(const void* /*edge*/) noexcept { return false; }
};

}  // namespace tr::graph
