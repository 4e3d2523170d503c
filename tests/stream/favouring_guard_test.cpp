#include <thread>
#include <tracer/net/favouring_guard.hpp>
#include <vector>

#include "support/test.hpp"

namespace {

// More threads than seats, each taking enough turns in a row to be favoured.
TEST(a_favouring_guard_admits_one_thread_at_a_time) {
  constexpr std::size_t kThreads = 6;
  constexpr std::size_t kBursts = 60;
  constexpr std::size_t kTurns = 3000;
  tr::net::favouring_guard_t guard;
  volatile std::size_t count = 0;
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t turn = 1; turn <= kBursts * kTurns; ++turn) {
        {
          const tr::mem::guard_scope_t lock(guard);
          const std::size_t before = count;
          if (turn % 1000 == 999) std::this_thread::yield();
          count = before + 1;
        }
        if (turn % kTurns == 0) tr::config_t::pause();
      }
    });
  }
  threads.clear();
  assert_int_equal(count, kThreads * kBursts * kTurns);
}

}  // namespace
