#include <tracer/graph/reclaim_qsbr.hpp>
#include <tracer/mem/guard.hpp>
#include <utility>

namespace tr::graph {
namespace {

// Two batches: one waiting out its grace period, and one gathering behind it.
struct registry_t {
  mem::guard_t guard;
  mem::list_t<participant_t> threads;
  retirable_t* gathering = nullptr;
  retirable_t* waiting = nullptr;
  epoch_t waiting_since = 0;
  /// Read with no lock, so that a thread that fences for itself publishes without one.
  std::atomic<bool> has_batches{false};
};
constinit registry_t registry;

void fence_participants() noexcept {
  const participant_t* first = registry.threads.front();
  const bool alone = first == registry.threads.back() && first == &reclaim_qsbr_t::self();
  if (!alone) config_t::fence_all_threads();
}

bool holds_up_grace(const participant_t& thread) noexcept {
  const epoch_t epoch = thread.epoch.load(std::memory_order_acquire);
  return epoch != 0 && is_before(epoch, registry.waiting_since);
}

// If the grace period is not over, every thread that holds it up will collect when it lets go.
bool grace_is_over() noexcept {
  for (;;) {
    bool held_up = false;
    bool newly_asked = false;
    for (participant_t& thread : registry.threads) {
      if (!holds_up_grace(thread)) continue;
      held_up = true;
      newly_asked |= !thread.has_exit_work.exchange(true);
    }
    if (!newly_asked) return !held_up;
    fence_participants();
  }
}

}  // namespace

void reclaim_qsbr_t::retire(retirable_t& object) noexcept {
  self().has_exit_work.store(true, std::memory_order_relaxed);
  const mem::guard_scope_t lock(registry.guard);
  registry.gathering = chain(object, registry.gathering);
  registry.has_batches.store(true);
}

void reclaim_qsbr_t::defer(retirable_t& object) noexcept {
  self().has_exit_work.store(true, std::memory_order_relaxed);
  self().deferred = chain(object, self().deferred);
}

void reclaim_qsbr_t::synchronize() noexcept {
  const mem::guard_scope_t lock(registry.guard);
  fence_participants();
}

bool reclaim_qsbr_t::is_running(const void* edge) noexcept {
  const mem::guard_scope_t lock(registry.guard);
  for (const participant_t& thread : registry.threads) {
    if (thread.depth.load(std::memory_order_acquire) > config_t::kTrackedDepth) return true;
    for (const auto& running : thread.running) {
      if (running.load(std::memory_order_acquire) == edge) return true;
    }
  }
  return false;
}

bool reclaim_qsbr_t::in_callback() noexcept {
  return self().depth.load(std::memory_order_relaxed) != 0;
}

void reclaim_qsbr_t::before_fork() noexcept { registry.guard.lock(); }

void reclaim_qsbr_t::after_fork(bool in_child) noexcept {
  if (in_child) {
    for (participant_t& thread : registry.threads) {
      if (&thread != &self()) registry.threads.remove(thread);
    }
    // Their hooks are the parent's to run.
    registry.gathering = registry.waiting = nullptr;
  }
  registry.guard.unlock();
}

void reclaim_qsbr_t::enter_slowly(participant_t& thread) noexcept {
  if (!thread.listed) {
    // An ending thread's exit hooks may not run again, and then its record would dangle.
    thread.stays_listed = !thread.is_ending && config_t::at_thread_exit<end_thread>();
    thread.enters_fast = thread.stays_listed && config_t::can_fence_all_threads();
    thread.listed = true;
    const mem::guard_scope_t lock(registry.guard);
    registry.threads.push_back(thread);
  }
  if (!thread.enters_fast) thread.has_exit_work.store(true, std::memory_order_relaxed);
  config_t::fence();
}

void reclaim_qsbr_t::exit_slowly(participant_t& thread) noexcept {
  // An exchange, so that a collector either sees this thread out or asks it again.
  thread.has_exit_work.exchange(false);
  if (!thread.stays_listed) leave_list();
  collect();
  reclaim_all(std::exchange(thread.deferred, nullptr));
}

void reclaim_qsbr_t::end_thread() noexcept {
  self().is_ending = true;
  leave_list();
}

void reclaim_qsbr_t::leave_list() noexcept {
  participant_t& thread = self();
  thread.listed = thread.enters_fast = false;
  const mem::guard_scope_t lock(registry.guard);
  registry.threads.remove(thread);
}

void reclaim_qsbr_t::collect() noexcept {
  while (retirable_t* ripe = take_ripe()) reclaim_all(ripe);
}

retirable_t* reclaim_qsbr_t::take_ripe() noexcept {
  if (!registry.has_batches.load()) return nullptr;
  const mem::guard_scope_t lock(registry.guard);
  if (!registry.waiting) {
    if (!registry.gathering) {
      registry.has_batches.store(false);
      return nullptr;
    }
    registry.waiting = std::exchange(registry.gathering, nullptr);
    registry.waiting_since = advance();
    fence_participants();
  }
  return grace_is_over() ? std::exchange(registry.waiting, nullptr) : nullptr;
}

}  // namespace tr::graph
