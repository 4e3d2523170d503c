#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <thread>
#include <tracer/mem/pools.hpp>
#include <tracer/mem/synchronized_source.hpp>

#include "rig.hpp"

namespace tr::graph {
namespace {

#ifdef __SANITIZE_THREAD__
constexpr bool kRuntimeNeverSpins = false;
#else
constexpr bool kRuntimeNeverSpins = true;
#endif

bool schedule(pthread_t thread, int cpu, int policy, int priority) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  const sched_param parameters{.sched_priority = priority};
  return pthread_setaffinity_np(thread, sizeof cpus, &cpus) == 0 &&
         pthread_setschedparam(thread, policy, &parameters) == 0;
}

enum class outcome_t { finished, hung, refused };

/// On one CPU, `urgent` keeps waking to preempt `busy`, wherever that has got to.
outcome_t preempt(const std::function<void()>& urgent, const std::function<void()>& busy) {
  using namespace std::chrono_literals;
  const int cpu = sched_getcpu();
  std::atomic<int> ready = 0;
  std::atomic<bool> refused = false;
  std::atomic<bool> done = false;
  const auto start = [&](int priority) {
    if (!schedule(pthread_self(), cpu, SCHED_FIFO, priority)) refused = true;
    for (++ready; ready < 2;) config_t::pause();
  };
  std::jthread low([&](const std::stop_token& stop) {
    start(1);
    while (!done && !stop.stop_requested()) busy();
  });
  std::jthread high([&](const std::stop_token& stop) {
    start(2);
    for (int round = 0; round < 2000 && !refused && !done; ++round) {
      config_t::pause();
      urgent();
    }
    done = true;
    while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
  });

  for (int waits = 0; waits < 2000 && !done; ++waits) std::this_thread::sleep_for(10ms);
  if (done) return refused ? outcome_t::refused : outcome_t::finished;
  // So that both can end.
  for (std::jthread* thread : {&low, &high}) schedule(thread->native_handle(), cpu, SCHED_OTHER, 0);
  done = true;
  return outcome_t::hung;
}

void run_reader_and_writer(bool reader_is_urgent) {
  NEEDS(kThreads && kRuntimeNeverSpins);
  static std::array<std::byte, 4096> storage;
  mem::synchronized_source_t<mem::static_pool_t> values(storage, 256);
  std::atomic<int> wrong = 0;
  outcome_t outcome{};
  {
    rig_t rig;
    const std::function<void()> write = [&] {
      if (!publish_number(values, rig.vertex, 7)) ++wrong;
    };
    const std::function<void()> read = [&] {
      if (number_in(*rig.vertex.slot.load()) != 7) ++wrong;
    };
    write();
    outcome = reader_is_urgent ? preempt(read, write) : preempt(write, read);
  }
  NEEDS(outcome != outcome_t::refused);
  assert_true(outcome == outcome_t::finished);
  assert_int_equal(wrong, 0);
  assert_int_equal(values.stats().blocks_in_use, 0);
}

TEST(a_real_time_reader_is_not_hung_by_the_writer_that_it_preempts) { run_reader_and_writer(true); }

TEST(a_real_time_writer_is_not_hung_by_the_reader_that_it_preempts) {
  run_reader_and_writer(false);
}

}  // namespace
}  // namespace tr::graph
