#include <tracer.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "support/test.hpp"

// Release hooks as a C program meets them.
namespace {

struct context_t {
  std::function<void()> on_sample;
  tracer_sub_t* sub = nullptr;
  int releases = 0;  // plain, so that a sanitizer sees a hook that races a callback
  bool called_after_release = false;
};

struct rig_t {
  explicit rig_t(std::size_t subscriptions) : contexts(subscriptions) {
    assert_int_equal(tracer_node_open(nullptr, &node), TRACER_OK);
    assert_int_equal(tracer_vertex_open(node, "/a", nullptr, &vertex), TRACER_OK);
    tracer_sub_options_t options{};
    options.size = sizeof options;
    options.release = [](void* ctx) { ++static_cast<context_t*>(ctx)->releases; };
    const auto call = [](void* ctx, const tracer_sample_t*) {
      auto& context = *static_cast<context_t*>(ctx);
      if (context.on_sample) context.on_sample();
      context.called_after_release |= context.releases != 0;
    };
    for (context_t& context : contexts) {
      assert_int_equal(tracer_subscribe(node, "/a", &options, call, &context, &context.sub), 0);
    }
  }
  ~rig_t() { close(); }

  void publish() const { tracer_publish(vertex, "x", 1); }
  void unsubscribe_all() const {
    for (const context_t& context : contexts) tracer_unsubscribe(context.sub);
  }
  void close() {
    tracer_vertex_close(std::exchange(vertex, nullptr));
    tracer_node_close(std::exchange(node, nullptr));
  }
  [[nodiscard]] bool each_released_once() const {
    return std::ranges::all_of(contexts, [](const context_t& context) {
      return context.releases == 1 && !context.called_after_release;
    });
  }

  std::vector<context_t> contexts;
  tracer_node_t* node = nullptr;
  tracer_vertex_t* vertex = nullptr;
};

TEST(a_callback_that_ends_10000_subscriptions_and_its_own_has_each_hook_run_once) {
  auto& rig = tr::test::own<rig_t>(10'001);
  rig.contexts[5000].on_sample = [&] { rig.unsubscribe_all(); };
  rig.publish();
  assert_true(rig.each_released_once());
  rig.close();
  assert_true(rig.each_released_once());
}

TEST(a_hook_waits_for_the_callback_on_another_thread_and_unsubscribing_does_not) {
  auto& rig = tr::test::own<rig_t>(100);
  std::atomic<int> step = 0;
  rig.contexts[50].on_sample = [&] {
    step = 1;
    step.notify_all();
    step.wait(1);
  };
  std::thread publisher([&] { rig.publish(); });
  step.wait(0);
  rig.unsubscribe_all();
  step = 2;
  step.notify_all();
  publisher.join();
  assert_true(rig.each_released_once());
  rig.close();
  assert_true(rig.each_released_once());
}

}  // namespace
