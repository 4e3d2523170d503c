#include <algorithm>
#include <thread>
#include <vector>

#include "rig.hpp"

namespace tr::graph {
namespace {

bool released_once(const listener_t& listener) {
  return listener.releases == 1 && listener.heard_after_release == 0;
}

/// A publish on another thread that stays in the listener's callback until it is let go.
class held_delivery_t {
 public:
  held_delivery_t(rig_t& rig, listener_t& listener) {
    listener.on_value = [this](std::uint64_t) {
      entered_.store(true);
      entered_.notify_one();
      may_leave_.wait(false);
    };
    publisher_ = std::thread([&rig] { rig.publish(1); });
    entered_.wait(false);
  }
  ~held_delivery_t() {
    may_leave_.store(true);
    may_leave_.notify_one();
    publisher_.join();
  }

 private:
  std::atomic<bool> entered_ = false;
  std::atomic<bool> may_leave_ = false;
  std::thread publisher_;
};

TEST(outside_a_delivery_the_release_hook_has_run_when_unsubscribing_returns) {
  rig_t rig;
  listener_t listener;
  rig.subscribe(listener);
  rig.publish(1);
  rig.unsubscribe(listener);
  assert_int_equal(listener.releases, 1);
  rig.publish(2);
  assert_int_equal(listener.heard, 1);
}

TEST(unsubscribing_needs_no_memory) {
  rig_t rig;
  std::vector<listener_t> listeners(100);
  for (listener_t& listener : listeners) rig.subscribe(listener);
  rig.source.fail_after(0);
  for (listener_t& listener : listeners) rig.unsubscribe(listener);
  assert_int_equal(rig.source.refused(), 0);
  assert_true(std::ranges::all_of(listeners, released_once));
}

TEST(a_callback_may_subscribe_while_its_table_is_being_read) {
  rig_t rig;
  std::vector<listener_t> listeners(100);
  listeners[0].on_value = [&](std::uint64_t number) {
    for (std::size_t at = 2; number == 1 && at < listeners.size(); ++at) {
      rig.subscribe(listeners[at]);
    }
  };
  rig.subscribe(listeners[0]);
  rig.subscribe(listeners[1]);
  rig.publish(1);
  rig.publish(2);
  for (listener_t& listener : listeners) rig.unsubscribe(listener);
  assert_int_equal(listeners[1].heard, 2);
  assert_int_equal(listeners.back().heard, 1);
}

TEST(a_release_hook_may_publish_and_unsubscribe) {
  rig_t rig;
  listener_t first;
  listener_t second;
  first.on_release = [&] {
    rig.publish(1);
    rig.unsubscribe(second);
  };
  rig.subscribe(first);
  rig.subscribe(second);
  rig.unsubscribe(first);
  assert_int_equal(second.heard, 1);
  assert_true(released_once(first) && released_once(second));
}

TEST(a_callback_that_unsubscribes_is_released_when_the_outermost_delivery_ends) {
  NEEDS(kReentry);
  rig_t rig;
  listener_t listener;
  int releases_after_inner = -1;
  listener.on_value = [&](std::uint64_t number) {
    if (number == 2) return rig.unsubscribe(listener);
    rig.publish(2);
    releases_after_inner = listener.releases;
  };
  rig.subscribe(listener);
  rig.publish(1);
  assert_int_equal(releases_after_inner, 0);
  assert_true(released_once(listener));
}

TEST(an_edge_is_known_to_be_running_at_any_depth_and_no_other_is) {
  NEEDS(kReentry);
  rig_t rig;
  listener_t outer;
  listener_t idle;
  bool idle_ran = true;
  std::size_t depths_seen = 0;
  const std::function<void(int)> descend = [&](int levels) {
    const section_t section;
    depths_seen += reclaimer_t::is_running(outer.edge);
    if (levels > 1) descend(levels - 1);
  };
  outer.on_value = [&](std::uint64_t) {
    idle_ran = reclaimer_t::is_running(idle.edge);
    descend(20);
  };
  rig.subscribe(idle);
  rig.subscribe(outer);
  rig.publish(1);
  const bool still_runs = reclaimer_t::is_running(outer.edge);
  rig.unsubscribe(outer);
  rig.unsubscribe(idle);
  assert_int_equal(depths_seen, 20);
  assert_false(idle_ran || still_runs);
}

TEST(unsubscribing_10000_times_within_one_delivery_runs_every_hook_once) {
  NEEDS(kReentry);
  rig_t rig;
  std::vector<listener_t> listeners(10'000);
  listeners[5000].on_value = [&](std::uint64_t) {
    for (listener_t& listener : listeners) rig.unsubscribe(listener);
  };
  for (listener_t& listener : listeners) rig.subscribe(listener);
  rig.publish(1);
  assert_true(std::ranges::all_of(listeners, released_once));
  for (std::size_t at = 0; at < listeners.size(); ++at) {
    assert_int_equal(listeners[at].heard, at <= 5000);
  }
}

TEST(unsubscribing_in_another_threads_delivery_does_not_wait_and_releases_after_it) {
  NEEDS(kGracePeriods);
  rig_t rig;
  std::vector<listener_t> listeners(10'000);
  for (listener_t& listener : listeners) rig.subscribe(listener);
  bool was_running = false;
  int early_releases = -1;
  {
    const held_delivery_t held(rig, listeners[0]);
    for (listener_t& listener : listeners) rig.unsubscribe(listener);
    reclaimer_t::synchronize();
    was_running = reclaimer_t::is_running(listeners[0].edge);
    early_releases = listeners[0].releases;
  }
  assert_true(was_running);
  assert_int_equal(early_releases, 0);
  assert_true(std::ranges::all_of(listeners, released_once));
  assert_int_equal(listeners[1].heard, 0);
}

TEST(a_slow_callback_keeps_no_later_value_alive) {
  NEEDS(kThreads);
  rig_t rig;
  listener_t slow;
  vertex_t& other = *rig.graph.open(as_bytes("\1b"));
  rig.subscribe(slow);
  std::size_t growth = 0;
  {
    const held_delivery_t held(rig, slow);
    const std::size_t before = rig.source.live_blocks();
    for (int number = 0; number < 1000; ++number) publish_number(rig.source, other, number);
    growth = rig.source.live_blocks() - before;
  }
  rig.unsubscribe(slow);
  assert_int_equal(growth, 1);
}

/// Subscribes each listener in turn, and hands it to `end` once two racing publishers have reached
/// it, or have had the chance.
void churn(rig_t& rig, std::vector<listener_t>& listeners,
           const std::function<void(listener_t&)>& end) {
  const auto publish = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) rig.publish(1);
  };
  const std::jthread one(publish);
  const std::jthread two(publish);
  for (std::size_t at = 0; at < listeners.size(); ++at) {
    rig.subscribe(listeners[at]);
    while (at % 100 == 0 && listeners[at].heard == 0) config_t::pause();
    end(listeners[at]);
  }
}

TEST(edges_that_come_and_go_under_racing_publishers_are_each_released_once) {
  NEEDS(kGracePeriods);
  rig_t rig;
  std::vector<listener_t> listeners(3000);
  churn(rig, listeners, [&](listener_t& listener) { rig.unsubscribe(listener); });
  assert_true(std::ranges::all_of(listeners, released_once));
}

TEST(a_closed_edge_that_is_not_running_is_never_called_again) {
  NEEDS(kGracePeriods);
  rig_t rig;
  std::vector<listener_t> listeners(1000);
  std::vector<int> heard_by_then;
  churn(rig, listeners, [&](listener_t& listener) {
    const auto edge = mem::ref_t<edge_t>::retain(listener.edge);
    rig.unsubscribe(listener);
    reclaimer_t::synchronize();
    while (reclaimer_t::is_running(edge.get())) config_t::pause();
    heard_by_then.push_back(listener.heard);
  });
  assert_true(std::ranges::equal(listeners, heard_by_then, {},
                                 [](const listener_t& listener) { return listener.heard.load(); }));
}

TEST(a_thread_that_publishes_from_its_last_exit_hook_leaves_no_record_behind) {
  NEEDS(kGracePeriods);
  static pthread_key_t key;
  rig_t rig;
  rig.publish(0);
  // Setting the key again has its hook run again, in as many rounds as the system allows.
  pthread_key_create(&key, [](void* ctx) {
#ifdef __SANITIZE_THREAD__  // it has forgotten the thread by the last round
    static thread_local int rounds = 0;
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1)
#endif
      pthread_setspecific(key, ctx);
    static_cast<rig_t*>(ctx)->publish(2);
  });
  bool stays_listed = false;
  std::thread([&] {
    rig.publish(1);
    pthread_setspecific(key, &rig);
    reclaim_qsbr_t::self().running.back() = &stays_listed;
  }).join();
  pthread_key_delete(key);
  stays_listed = reclaimer_t::is_running(&stays_listed);
  assert_false(stays_listed);
  assert_int_equal(number_in(*rig.vertex.slot.load()), 2);
}

}  // namespace
}  // namespace tr::graph
