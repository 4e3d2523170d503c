#include <tracer.h>

#include <cstdlib>
#include <functional>
#include <tracer/graph/acl.hpp>
#include <tracer/graph/app_fields.hpp>

#include "bench/memory_link.hpp"
#include "graph/frames.hpp"
#include "support/counting_source.hpp"
#include "support/heap_hook.h"
#include "support/test.hpp"

// Each scenario runs once for every allocation that it makes, with that one refused.
namespace {
thread_local bool watches_heap = false;
thread_local std::size_t heap_calls = 0;
}  // namespace

void note_heap_call() { heap_calls += watches_heap ? 1 : 0; }

namespace tr::test {
namespace {

/// Refuses one of the requests that are made while the heap is watched.
class failing_source_t final : public mem::block_source_t {
 public:
  explicit failing_source_t(std::size_t refused) : refused_(refused) {}

  void* try_alloc(std::size_t size) noexcept override {
    if (watches_heap && ++asked == refused_) return nullptr;
    const bool watched = std::exchange(watches_heap, false);
    void* block = heap_.try_alloc(size);
    watches_heap = watched;
    return block;
  }
  void release(void* block, std::size_t size) noexcept override { heap_.release(block, size); }

  std::size_t asked = 0;

 private:
  std::size_t refused_;
  counting_source_t heap_;  ///< fails the test on a leak
};

template <class Call>
auto watched(Call call) {
  watches_heap = true;
  const auto result = call();
  watches_heap = false;
  assert_int_equal(heap_calls, 0);
  return result;
}

/// Runs a scenario with nothing refused, then with each request refused in turn. The states that it
/// returns, one after each step, must be the same every time.
template <class Scenario>
void sweep(std::size_t least_requests) {
  failing_source_t plenty(0);
  const std::vector<std::string> expected = Scenario(plenty).run();
  assert_in_range(plenty.asked, least_requests, 10 * least_requests);
  for (std::size_t refused = 1; refused <= plenty.asked; ++refused) {
    failing_source_t source(refused);
    const std::vector<std::string> states = Scenario(source).run();
    assert_true(source.asked >= refused);
    assert_int_equal(states.size(), expected.size());
    for (std::size_t step = 0; step < states.size(); ++step) {
      assert_string_equal(states[step].c_str(), expected[step].c_str());
    }
  }
  print_message("%zu allocations refused in turn\n", plenty.asked);
}

class application_t {
 public:
  explicit application_t(failing_source_t& source) : source_(source) {}

  std::vector<std::string> run() {
    open();
    set_up();
    publish();
    read();
    step([&] { return tracer_retire(node_, "/s/ring"); });
    step([&] { return tracer_retire(node_, "/s"); });
    step([&] { return tracer_vertex_open(node_, "/s/ring", nullptr, &reopened_); });
    watched([&] {
      for (tracer_sub_t* sub : subs_) tracer_unsubscribe(sub);
      for (tracer_vertex_t* vertex : {plain_, ring_, relay_, target_, reopened_}) {
        tracer_vertex_close(vertex);
      }
      tracer_value_release(value_);
      return tracer_node_close(node_);
    });
    assert_int_equal(hooks_owed_, 0);
    return states_;
  }

 private:
  void open() {
    const tracer_allocator_t allocator{
        [](void* ctx, size_t size) { return static_cast<failing_source_t*>(ctx)->try_alloc(size); },
        [](void* ctx, void* block, size_t size) {
          static_cast<failing_source_t*>(ctx)->release(block, size);
        },
        nullptr, &source_};
    auto options = TRACER_NODE_OPTIONS_INIT;
    options.allocator = &allocator;
    step([&] { return tracer_node_open(&options, &node_); });
    auto policy = TRACER_VERTEX_OPTIONS_INIT;
    step([&] { return tracer_vertex_open(node_, "/s", nullptr, &plain_); });
    step([&] { return tracer_vertex_open(node_, "/t/u/target", nullptr, &target_); });
    policy.retention = TRACER_RETAIN_NONE;
    step([&] { return tracer_vertex_open(node_, "/r/relay", &policy, &relay_); });
    policy.retention = TRACER_RETAIN_N;
    policy.depth = 3;
    step([&] { return tracer_vertex_open(node_, "/s/ring", &policy, &ring_); });
    step([&] { return tracer_publish(plain_, "0", 1); });
  }

  void set_up() {
    const auto hear = [](void* ctx, const tracer_sample_t*) { ++*static_cast<int*>(ctx); };
    auto current = TRACER_SUB_OPTIONS_INIT;
    current.flags = TRACER_SUB_CURRENT;
    step([&] { return tracer_subscribe(node_, "/s", &current, hear, &heard_, &subs_[0]); });
    step([&] { return tracer_subscribe(node_, "/s/x", nullptr, hear, &heard_, &subs_[1]); });
    step([&] { return tracer_subscribe(node_, "/s", nullptr, nullptr, nullptr, &subs_[2]); });
    step([&] { return tracer_subscribe_into(node_, "/s/ring", target_, &subs_[3]); });

    auto handlers = TRACER_HANDLERS_INIT;
    handlers.admit = [](void*, tracer_span_t, const tracer_value_t*) { return TRACER_OK; };
    handlers.release = pay;
    step([&] { return tracer_set_handlers(plain_, &handlers, &hooks_owed_); });
    ++hooks_owed_;
    const tracer_acl_entry_t entry{"p0", TRACER_RIGHT_READ, 0, 0};
    step([&] { return tracer_set_acl(plain_, &entry, 1); });
    const std::string tlv = v1::value("v");
    step([&] { return tracer_value_from_tlv(node_, tlv.data(), tlv.size(), &value_); });
    const std::string pairs = v1::name("unit") + v1::value("m");
    step([&] { return tracer_field_declare(plain_, "f", 0, pairs.data(), pairs.size()); });
    step([&] { return tracer_field_set(plain_, "f", value_); });
    const std::string key(32, 'k');
    step([&] { return tracer_set_identity(node_, key.data(), key.size()); });
    std::uint32_t sequence = 0;
    step([&] { return tracer_vertex_sequence(target_, &sequence); });
  }

  void publish() {
    alignas(std::max_align_t) static const char kLent[] = "lent";
    step([&] { return tracer_publish(ring_, "1", 1); });
    step([&] { return tracer_publish(relay_, "2", 1); });
    step([&] { return tracer_publish_value(plain_, value_); });
    step([&] {
      ++hooks_owed_;
      return tracer_publish_borrowed(ring_, kLent, 4, pay, &hooks_owed_);
    });
    const std::array<tracer_span_t, 2> spans{{{"a", 1}, {"b", 1}}};
    step([&] { return tracer_publish_spans(ring_, spans.data(), spans.size()); });
    step([&] {
      tracer_loan_t* loan = nullptr;
      tracer_mut_span_t span{};
      const tracer_status_t status = tracer_loan(plain_, 1, &loan, &span);
      return status != TRACER_OK ? status : tracer_loan_publish(&loan, 0);
    });
    const std::string branch = point(
        "s", v1::value("3") + point("x", point("y", v1::value("4")) + point("z", v1::value("5"))));
    step([&] { return tracer_publish_tlv(plain_, branch.data(), branch.size()); });
    step([&] { return tracer_assign(ring_, "6", 1); });
    step([&] { return tracer_propagate(plain_, 0); });
    step([&] { return tracer_assign(plain_, "7", 1); });
    step([&] { return tracer_propagate(plain_, TRACER_PROPAGATE_FOLDED); });
  }

  void read() {
    const tracer_value_t* value = nullptr;
    const auto drop = [&](tracer_status_t status) { return tracer_value_release(value), status; };
    step([&] { return drop(tracer_value_new(node_, "8", 1, &value)); });
    step([&] { return drop(tracer_get_acl(plain_, &value)); });
    step([&] { return tracer_list(node_, "/s", [](void*, const char*) {}, nullptr); });
    step([&] {
      const tracer_status_t status = tracer_await(plain_, 1, &value);
      return status == TRACER_TIMEOUT ? TRACER_OK : status;
    });
    step([&] {
      std::size_t count = 0;
      return drop(tracer_history_take(ring_, &value, 1, &count));
    });
  }

  // A call that fails has changed and delivered nothing, and works when it is made again.
  template <class Call>
  void step(Call call) {
    const std::string before = state();
    const int heard = heard_;
    if (const tracer_status_t status = watched(call); status < 0) {
      assert_int_equal(status, TRACER_BACKPRESSURE);
      assert_string_equal(state().c_str(), before.c_str());
      assert_int_equal(heard_, heard);
      assert_int_equal(watched(call), TRACER_OK);
    }
    states_.push_back(state() + (heard_ != heard ? " and delivered" : ""));
  }

  std::string state() {
    std::string text;
    const auto add = [&](const tracer_value_t* value) {
      const tracer_span_t bytes = tracer_value_bytes(value);
      text += (value ? to_hex({static_cast<const char*>(bytes.data), bytes.len}) : "-") + ",";
      tracer_value_release(value);
    };
    for (tracer_vertex_t* vertex : {plain_, ring_, relay_, target_}) {
      std::array<const tracer_value_t*, 6> values{};
      std::size_t count = 0;
      tracer_history(vertex, values.data(), 4, &count);
      tracer_get_acl(vertex, &values[4]);
      tracer_field_get(vertex, "f", &values[5]);
      std::ranges::for_each(values, add);
    }
    for (const char* path : {"/", "/s", "/s/x", "/t", "/t/u", "/r"}) {
      const auto note = [](void* ctx, const char* name) {
        *static_cast<std::string*>(ctx) += name;
      };
      text += tracer_list(node_, path, note, &text) == TRACER_OK ? ";" : "?";
    }
    return text;
  }

  static void pay(void* owed) { --*static_cast<int*>(owed); }

  failing_source_t& source_;
  tracer_node_t* node_ = nullptr;
  tracer_vertex_t* plain_ = nullptr;
  tracer_vertex_t* ring_ = nullptr;
  tracer_vertex_t* relay_ = nullptr;
  tracer_vertex_t* target_ = nullptr;
  tracer_vertex_t* reopened_ = nullptr;
  std::array<tracer_sub_t*, 4> subs_{};
  const tracer_value_t* value_ = nullptr;
  int heard_ = 0;
  int hooks_owed_ = 0;
  std::vector<std::string> states_;
};

TEST(an_application_survives_the_refusal_of_any_allocation) { sweep<application_t>(50); }

class peer_requests_t {
 public:
  explicit peer_requests_t(failing_source_t& source) : link_(source) {}

  std::vector<std::string> run() {
    vertex_ = link_.graph.open(as_bytes("\x01s"));
    assert_true(link_.graph.declare_field(*vertex_, "f", {}, {}) == status_t::ok);
    step(v1::kWrite, v1::value("1"));
    step(v1::kWrite, point("s", point("x", point("y", v1::value("2")) + v1::value("3"))));
    step(v1::kWrite, spec("stored_value", "child"), v1::field("children"));
    step(v1::kWrite, v1::value("4"), selector({"settings", "app", "f"}));
    step(v1::kWrite, v1::nest(kAcl, {grant("peer", 0xFF)}), selector({"acl"}));
    step(v1::kRead, "");
    for (const char* field : {"children", "schema", "settings", "acl", "subscribers"}) {
      step(v1::kRead, "", selector({field}));
    }
    return states_;
  }

 private:
  // A reply that there is no memory for breaks the link, so the peer knows to look again.
  void step(std::uint8_t op, const std::string& argument, const std::string& field = "") {
    const std::string frame = v1::request(op, "/s", "/c", argument, field);
    const std::string before = state();
    const std::string reply = ask(frame);
    const bool refused = reply == v1::record(v1::refusal("/c", "/s", TRACER_BACKPRESSURE));
    if (refused) assert_string_equal(state().c_str(), before.c_str());
    const bool broke = std::exchange(link_.aborted, false);
    assert_true(broke || !reply.empty());
    if (refused || (broke && state() == before)) ask(frame);
    assert_true(op == v1::kRead || state() != before);
    states_.push_back(state());
  }

  std::string ask(const std::string& frame) {
    watched([&] { return link_.receive(as_bytes(frame)), 0; });
    std::array<bytes_t, 1> piece;
    std::string reply(link_.queue.gather(piece) != 0 ? as_text(piece[0]) : "");
    link_.queue.consume(link_.queue.size());
    return reply;
  }

  std::string state() {
    const graph::section_t section;
    wire::writer_t out(link_.graph.source());
    link_.graph.write_branch(*link_.graph.find({}).vertex, out);
    graph::write_app_values(*vertex_, out);
    graph::write_acl(*vertex_, out);
    return to_hex(as_text(out.bytes()));
  }

  bench::memory_link_t link_;
  graph::vertex_t* vertex_ = nullptr;
  std::vector<std::string> states_;
};

TEST(a_peers_requests_survive_the_refusal_of_any_allocation) { sweep<peer_requests_t>(30); }

TEST(the_heap_is_seen_when_it_is_used) {
  watches_heap = true;
  tracer_node_t* node = nullptr;
  const tracer_status_t status = tracer_node_open(nullptr, &node);
  watches_heap = false;
  assert_int_equal(status, TRACER_OK);
  tracer_node_close(node);
  assert_int_not_equal(std::exchange(heap_calls, 0), 0);
}

}  // namespace
}  // namespace tr::test
