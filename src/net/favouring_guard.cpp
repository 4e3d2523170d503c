#include <tracer/net/favouring_guard.hpp>

namespace tr::net {

void favouring_guard_t::lock_slowly() noexcept {
  const auto is_taken = [](const seat_t& seat) {
    return seat.is_inside.load(std::memory_order_acquire);
  };
  guard_.lock();
  if (favoured_.load(std::memory_order_relaxed)) {
    favoured_.store(nullptr, std::memory_order_relaxed);
    config_t::fence_all_threads();
  }
  // The guard is let go meanwhile, so that the thread inside can carry on in the ordinary way.
  while (std::ranges::any_of(seats_, is_taken)) {
    ++waiting_;
    guard_.unlock();
    config_t::pause();
    guard_.lock();
    --waiting_;
  }
  count_turn();
}

void favouring_guard_t::count_turn() noexcept {
  // About as many as it takes to save the price of the barrier.
  constexpr unsigned kTurnsForFavour = 256;
  const void* thread = &graph::reclaimer_t::self();
  if (std::exchange(last_thread_, thread) != thread) turns_in_a_row_ = 0;
  if (++turns_in_a_row_ % kTurnsForFavour != 0 || waiting_ != 0 ||
      !config_t::can_fence_all_threads()) {
    return;
  }
  for (seat_t& seat : seats_) {
    if (!seat.thread) seat.thread = thread;
    if (seat.thread != thread) continue;
    favoured_.store(&seat, std::memory_order_release);
    return;
  }
}

}  // namespace tr::net
