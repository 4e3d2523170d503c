#include "conformance/plain_server.hpp"

#include "conformance/node.hpp"

// A node that dials a plain v1 server, mounted at /far.
namespace tr::test {
namespace {

using namespace v1;

constexpr std::size_t kMaxFrame = 1 << 20;

struct dialled_t {
  explicit dialled_t(const char* query = "") {
    server.vertices["/t"].value = value("one");
    node.connect("/far", server.listener.url() + query);
    server.accept();
  }

  tracer_sub_t* subscribe(const std::string& path, std::uint32_t flags = 0) {
    const std::size_t before = server.subscriptions(path);
    // The call gives up waiting for the answer after a moment; the subscription stands.
    tracer_sub_t* sub = node.subscribe("/far" + path, flags);
    server.serve_until([&] { return server.subscriptions(path) > before; });
    return sub;
  }

  /// Leaves the payload in `bytes`.
  tracer_status_t read(const std::string& path) {
    return server.serve_during([vertex = node.vertex("/far" + path), this] {
      const tracer_value_t* value = nullptr;
      const tracer_status_t status = tracer_read(vertex, kDeadlineNs, &value);
      if (status == TRACER_OK) bytes = consume(value);
      return status;
    });
  }

  tracer_status_t flush() {
    return server.serve_during([this] { return tracer_flush(node.get(), kDeadlineNs); });
  }

  // The server goes first, so that the node does not wait for it.
  node_t node{kMaxFrame};
  plain_server_t server;
  std::string bytes;
};

TEST(a_read_under_the_mount_gives_the_servers_value_or_its_error) {
  auto& far = own<dialled_t>();
  assert_ok(far.read("/t"));
  assert_bytes_equal(far.bytes, "one");
  assert_status(far.read("/absent"), TRACER_NOT_FOUND);
  far.server.vertices["/t"].refuses_with = TRACER_DENIED;
  assert_status(far.read("/t"), TRACER_DENIED);
  far.server.vertices["/t"].refuses_with = -0x4242;
  assert_status(far.read("/t"), TRACER_REMOTE);
}

TEST(a_read_that_the_server_ignores_times_out_and_its_late_reply_answers_no_other) {
  auto& far = own<dialled_t>();
  far.server.vertices["/u"].value = value("other");
  const tracer_value_t* value = nullptr;
  assert_status(tracer_read(far.node.vertex("/far/t"), 1'000'000, &value), TRACER_TIMEOUT);
  assert_ok(far.read("/u"));
  assert_bytes_equal(far.bytes, "other");
}

TEST(an_await_under_the_mount_gives_the_next_value) {
  auto& far = own<dialled_t>();
  auto& awaited = own<std::future<std::string>>(
      std::async(std::launch::async, [vertex = far.node.vertex("/far/t")] {
        const tracer_value_t* value = nullptr;
        return tracer_await(vertex, kDeadlineNs, &value) == TRACER_OK ? consume(value)
                                                                      : tracer_last_error();
      }));
  far.server.serve_until([&] {
    return !far.server.vertices["/t"].awaiting.empty() || far.server.subscriptions("/t") != 0;
  });
  far.server.write("/t", value("two"));
  assert_string_equal(awaited.get().c_str(), "two");
}

TEST(publishes_reach_the_server_as_plain_writes_complete_and_in_order) {
  auto& far = own<dialled_t>();
  std::vector<std::string> expected;
  for (int n = 0; n < 600; ++n) {
    const std::string payload = std::to_string(n) + std::string(n % 4 == 0 ? 70'000 : 0, 'x');
    far.node.publish("/far/t", payload);
    expected.push_back(value(payload));
  }
  assert_ok(far.flush());
  assert_true(far.server.vertices["/t"].written == expected);
}

TEST(a_flush_reports_a_refused_write_once) {
  auto& far = own<dialled_t>();
  far.node.publish("/far/absent", "x");
  far.node.publish("/far/t", "two");
  assert_status(far.flush(), TRACER_NOT_FOUND);
  assert_ok(far.flush());
  assert_bytes_equal(far.server.vertices["/t"].value, value("two"));
}

TEST(a_subscription_takes_a_long_plain_stream_and_sends_no_credit) {
  auto& far = own<dialled_t>();
  tracer_sub_t* sub = far.subscribe("/t");
  for (int n = 0; n < 300; ++n) {
    const std::string payload = std::to_string(n) + std::string(n % 2 == 0 ? 0 : 150'000, 'x');
    far.server.write(n % 3 == 0 ? "/t" : "/t/below", value(payload));
    const sample_t sample = take(sub);
    assert_true(sample.bytes == payload);
    assert_int_equal(sample.lost, 0);
    // A plain delivery does not say which vertex was written.
    assert_bytes_equal(sample.path, "/far/t");
  }
  assert_ok(far.read("/t"));
}

TEST(asking_for_the_current_value_sets_the_latch_bit) {
  auto& far = own<dialled_t>();
  tracer_sub_t* live = far.subscribe("/t");
  tracer_sub_t* current = far.subscribe("/t", TRACER_SUB_CURRENT);
  far.server.write("/t", value("two"));
  assert_bytes_equal(take(current).bytes, "one");
  assert_bytes_equal(take(current).bytes, "two");
  assert_bytes_equal(take(live).bytes, "two");
}

TEST(unsubscribing_clears_its_own_slot_and_no_other) {
  auto& far = own<dialled_t>();
  auto& slots = far.server.vertices["/t"].slots;
  const plain_server_t::subscription_t stranger{nest(kSubscriber, {path("/stranger")}), ""};
  slots.assign(4, stranger);
  tracer_sub_t* kept = far.subscribe("/t");
  tracer_sub_t* ended = far.subscribe("/t");
  // With free slots before it, a record's place in the list is not its number.
  slots[0].reset();
  slots[2].reset();

  far.node.unsubscribe(ended);
  far.server.serve_until([&] { return !slots[5]; });
  assert_ok(far.read("/t"));
  assert_int_equal(far.server.subscriptions("/t"), 3);
  far.server.write("/t", value("two"));
  assert_bytes_equal(take(kept).bytes, "two");
}

TEST(a_redialled_link_subscribes_again_and_says_that_it_resumed) {
  auto& far = own<dialled_t>();
  tracer_sub_t* sub = far.subscribe("/t");
  far.server.write("/t", value("before"));
  assert_int_equal(take(sub).flags, 0);
  far.server.peer.reset();
  far.server.accept();
  far.server.serve_until([&] { return far.server.subscriptions("/t") == 1; });
  far.server.write("/t", value("after"));
  const sample_t sample = take(sub);
  assert_bytes_equal(sample.bytes, "after");
  assert_int_equal(sample.flags, TRACER_SAMPLE_RESUMED);
}

TEST(a_dialled_peer_may_ask_for_nothing) {
  auto& far = own<dialled_t>();
  far.node.publish("/mine", "secret");
  tracer_sub_t* sub = far.node.subscribe("/mine");
  const peer_t& peer = far.server.peer;
  peer.send(delivery("/mine", "theirs"));
  for (const std::string& question :
       {request(kRead, "/mine", "/c"), request(kAwait, "/mine", "/c"),
        request(kWrite, "/mine", "/c", value("theirs")),
        request(kRead, "/mine", "/c", "", field("children")),
        request(kWrite, "/mine", "/c", nest(kSubscriber, {}), field("subscribers"))}) {
    peer.send(question);
    assert_bytes_equal(peer.receive(), refusal("/c", "/mine", TRACER_DENIED));
  }
  assert_true(far.node.stored("/mine") == "secret");
  assert_true(has_no_sample(sub));
}

TEST(a_dialled_peer_has_the_rights_in_the_url) {
  auto& far = own<dialled_t>("?allow=read");
  far.node.publish("/mine", "shared");
  const peer_t& peer = far.server.peer;
  peer.send(request(kWrite, "/mine", "/c", value("theirs")));
  assert_bytes_equal(peer.receive(), refusal("/c", "/mine", TRACER_DENIED));
  peer.send(request(kRead, "/mine", "/c"));
  assert_bytes_equal(peer.receive(), result("/c", "/mine", value("shared")));
}

TEST(a_delivery_counts_only_from_the_link_that_was_asked) {
  auto& far = own<dialled_t>();
  tracer_sub_t* sub = far.subscribe("/t");
  const peer_t& client = own<peer_t>(far.node.listen("/in", ""));
  client.send(delivery(far.server.vertices["/t"].slots[0]->route, "misdirected"));
  client.expect_nothing_pending();
  far.server.write("/t", value("two"));
  assert_bytes_equal(take(sub).bytes, "two");
}

TEST(a_servers_malformed_frame_is_dropped_and_an_oversized_one_costs_a_redial) {
  auto& far = own<dialled_t>();
  tracer_sub_t* sub = far.subscribe("/t");
  const std::string route = far.server.vertices["/t"].slots[0]->route;
  far.server.peer.send(delivery(route, "cut short").substr(0, 20));
  far.server.peer.send(request(kWrite, route, "", hex("01 14 0100 78 0000")));
  far.server.peer.send(result("/unasked", "/t", value("x")));
  far.server.write("/t", value("two"));
  assert_bytes_equal(take(sub).bytes, "two");

  far.server.peer.send_raw(little_endian(std::uint32_t{kMaxFrame + 1}));
  far.server.accept();
  far.server.serve_until([&] { return far.server.subscriptions("/t") == 1; });
  far.server.write("/t", value("three"));
  assert_bytes_equal(take(sub).bytes, "three");
}

}  // namespace
}  // namespace tr::test
