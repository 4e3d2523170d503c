// Two Tracer nodes with an unreliable network between them.
#include "links/udp/support.hpp"

namespace tr::test::udp {
namespace {

using fate_t = relay_t::fate_t;
constexpr std::uint64_t kCount = 3000;

struct pair_t {
  node_t& server = own<node_t>();
  std::uint16_t port = listen(server.get());
  relay_t& relay = own<relay_t>(port);
  node_t& client = own<node_t>();
};

// The last number goes over a mended network, so that it reports the losses before it.
std::uint64_t lost_deliveries(const std::vector<fate_t>& fates) {
  const pair_t pair;
  pair.relay.disturb(fates);
  pair.client.connect("/far", pair.relay.url());
  tracer_sub_t* sub = pair.client.subscribe("/far/x", TRACER_SUB_CURRENT);
  pair.server.publish("/x/ready", "");
  eventually([&] {
    pair.server.publish("/x/ready", "");
    return !has_no_sample(sub);
  });
  pair.relay.mend();
  pair.server.publish("/x", "start");
  while (take(sub).bytes != "start") {
  }

  pair.relay.disturb(fates);
  for (std::uint64_t number = 1; number < kCount; ++number) {
    pair.server.publish("/x", std::to_string(number));
  }
  assert_ok(tracer_flush(pair.server.get(), kDeadlineNs));
  pair.relay.mend();
  pair.server.publish("/x", std::to_string(kCount));
  return take_numbers(sub, kCount);
}

TEST(lost_deliveries_are_counted_exactly) { assert_true(lost_deliveries({fate_t::drop}) > 0); }

TEST(a_repeated_delivery_is_heard_once) { assert_int_equal(lost_deliveries({fate_t::repeat}), 0); }

TEST(deliveries_keep_their_order_under_loss_repeats_and_reordering) {
  assert_true(lost_deliveries({fate_t::drop, fate_t::repeat, fate_t::delay}) > 0);
}

std::uint64_t lost_writes(const std::vector<fate_t>& fates) {
  const pair_t pair;
  tracer_sub_t* sub = pair.server.subscribe("/x");
  pair.client.connect("/far", pair.relay.url());
  pair.relay.disturb(fates);
  for (std::uint64_t number = 1; number < kCount; ++number) {
    pair.client.publish("/far/x", std::to_string(number));
  }
  const tracer_status_t flushed = tracer_flush(pair.client.get(), kDeadlineNs);
  pair.relay.mend();
  pair.client.publish("/far/x", std::to_string(kCount));
  const std::uint64_t lost = take_numbers(sub, kCount);
  assert_status(flushed, lost == 0 ? TRACER_OK : TRACER_LINK_DOWN);
  return lost;
}

TEST(lost_writes_are_counted_exactly) { assert_true(lost_writes({fate_t::drop}) > 0); }

TEST(a_repeated_write_is_heard_once) { assert_int_equal(lost_writes({fate_t::repeat}), 0); }

TEST(writes_keep_their_order_under_loss_repeats_and_reordering) {
  assert_true(lost_writes({fate_t::drop, fate_t::repeat, fate_t::delay}) > 0);
}

TEST(a_lost_write_is_told_to_its_own_path) {
  const pair_t pair;
  tracer_sub_t* lossy = pair.server.subscribe("/a");
  tracer_sub_t* whole = pair.server.subscribe("/b");
  pair.client.connect("/far", pair.relay.url());
  pair.relay.apply([](bool, std::string_view datagram) {
    return datagram.ends_with("doomed") ? fate_t::drop : fate_t::pass;
  });
  pair.client.publish("/far/a", "doomed");
  assert_status(tracer_flush(pair.client.get(), kDeadlineNs), TRACER_LINK_DOWN);
  pair.client.publish("/far/b", "1");
  pair.client.publish("/far/a", "2");
  assert_int_equal(take_numbers(whole, 1), 0);
  assert_int_equal(take_numbers(lossy, 2), 1);
}

TEST(a_subscription_is_made_once_whichever_early_datagram_is_lost_or_repeated) {
  for (int run = 0; run < 16; ++run) {
    const int victim = run / 2;
    const fate_t fate = run % 2 == 0 ? fate_t::drop : fate_t::repeat;
    const pair_t pair;
    pair.server.publish("/x", "1");
    pair.relay.apply([fate, left = victim](bool, std::string_view) mutable {
      return left-- == 0 ? fate : fate_t::pass;
    });
    pair.client.connect("/far", pair.relay.url());
    static std::atomic<bool> is_live;
    is_live = false;
    auto options = TRACER_SUB_OPTIONS_INIT;
    options.on_state = [](void*, tracer_status_t state) { is_live = state == TRACER_OK; };
    tracer_sub_t* sub = nullptr;
    assert_ok(tracer_subscribe(pair.client.get(), "/far/x", &options, nullptr, nullptr, &sub));
    eventually([] { return is_live.load(); });
    pair.relay.mend();
    pair.server.publish("/x", "1");
    assert_true(take(sub).bytes == "1");
    assert_status(tracer_wait_subscribers(pair.server.vertex("/x"), 2, 0), TRACER_TIMEOUT);
    tracer_unsubscribe(sub);
  }
}

void expect_numbers_once(tracer_sub_t* sub, int count) {
  for (int number = 1; number <= count; ++number)
    assert_true(take(sub).bytes == std::to_string(number));
  assert_true(has_no_sample(sub));
}

TEST(no_write_is_applied_twice_whichever_hop_repeats_it) {
  const pair_t pair;
  auto& before = own<node_t>();
  auto& beyond = own<node_t>();
  pair.relay.apply([](bool, std::string_view) { return fate_t::repeat; });
  pair.client.connect("/far", pair.relay.url());
  before.connect("/far", "tcp://127.0.0.1:" + std::to_string(pair.client.listen("/in", "")));
  pair.server.connect("/far", "tcp://127.0.0.1:" + std::to_string(beyond.listen("/in", "")));
  tracer_sub_t* here = pair.server.subscribe("/x");
  tracer_sub_t* there = beyond.subscribe("/x");
  const auto check = [](node_t& writer, const char* path, tracer_sub_t* sub) {
    assert_ok(tracer_write(writer.vertex(path), "1", 1, kDeadlineNs));
    for (int number = 2; number <= 20; ++number) writer.publish(path, std::to_string(number));
    assert_ok(tracer_flush(writer.get(), kDeadlineNs));
    assert_ok(tracer_write(writer.vertex(path), "21", 2, kDeadlineNs));
    consume([&] {
      const tracer_value_t* value = nullptr;
      assert_ok(tracer_read(writer.vertex(path), kDeadlineNs, &value));
      return value;
    }());
    expect_numbers_once(sub, 21);
  };
  check(pair.client, "/far/x", here);
  check(pair.client, "/far/far/x", there);
  check(before, "/far/far/x", here);
}

TEST(a_lost_unsubscribe_is_sent_again) {
  const pair_t pair;
  pair.client.connect("/far", pair.relay.url());
  tracer_sub_t* sub = pair.client.subscribe("/far/x");
  pair.server.publish("/x", "1");
  assert_true(take(sub).bytes == "1");
  static std::atomic<int> cancels;
  pair.relay.apply([](bool, std::string_view datagram) {
    return datagram.contains("cancel") && ++cancels <= 2 ? fate_t::drop : fate_t::pass;
  });
  pair.client.unsubscribe(sub);
  eventually([&] { return tracer_wait_subscribers(pair.server.vertex("/x"), 1, 0) != TRACER_OK; });
  assert_true(cancels > 2);
}

// As after a crash, nothing tells the other end.
fate_t drop_goodbyes(bool /*to_listener*/, std::string_view datagram) {
  return datagram.contains("~ub") ? fate_t::drop : fate_t::pass;
}

TEST(a_restarted_listener_is_subscribed_to_again_and_the_subscriber_is_told) {
  const pair_t pair;
  pair.relay.apply(drop_goodbyes);
  pair.client.connect("/far", pair.relay.url());
  tracer_sub_t* sub = pair.client.subscribe("/far/x", TRACER_SUB_CURRENT);
  pair.server.publish("/x", "1");
  assert_int_equal(take(sub).flags, 0);

  assert_ok(tracer_unmount(pair.server.get(), "/net"));
  auto& successor = own<node_t>();
  successor.publish("/x", "2");
  listen(successor.get(), url_of(pair.port));
  const sample_t sample = take(sub);
  assert_true(sample.bytes == "2");
  assert_int_equal(sample.flags, TRACER_SAMPLE_RESUMED);
}

TEST(a_dialler_that_restarts_at_the_same_address_is_a_new_peer) {
  const pair_t pair;
  pair.relay.apply(drop_goodbyes);
  pair.client.connect("/far", pair.relay.url());
  pair.client.subscribe("/far/x");
  assert_ok(tracer_wait_subscribers(pair.server.vertex("/x"), 1, kDeadlineNs));
  assert_ok(tracer_unmount(pair.client.get(), "/far"));
  assert_int_equal(tracer_link_state(pair.server.get(), "/net/p0"), TRACER_LINK_UP);

  own<node_t>().connect("/far", pair.relay.url());
  assert_int_equal(tracer_link_state(pair.server.get(), "/net/p0"), TRACER_NOT_FOUND);
  assert_int_equal(tracer_link_state(pair.server.get(), "/net/p1"), TRACER_LINK_UP);
  assert_status(tracer_wait_subscribers(pair.server.vertex("/x"), 1, 0), TRACER_TIMEOUT);
}

TEST(both_ends_notice_a_cut_which_then_heals_while_a_quiet_link_stays_up) {
  const pair_t pair;
  pair.client.connect("/quiet", url_of(pair.port));
  pair.client.connect("/far", pair.relay.url());
  tracer_sub_t* sub = pair.client.subscribe("/far/x", TRACER_SUB_CURRENT);
  pair.server.publish("/x", "1");
  assert_true(take(sub).bytes == "1");

  pair.relay.cut();
  eventually([&] { return tracer_link_state(pair.client.get(), "/far") != TRACER_LINK_UP; });
  assert_int_equal(tracer_link_state(pair.client.get(), "/far"), TRACER_LINK_RECONNECTING);
  eventually([&] { return tracer_link_state(pair.server.get(), "/net/p1") == TRACER_NOT_FOUND; });
  pair.server.publish("/x", "2");
  pair.relay.mend();
  const sample_t sample = take(sub);
  assert_true(sample.bytes == "2");
  assert_int_equal(sample.flags, TRACER_SAMPLE_RESUMED);
  assert_int_equal(tracer_link_state(pair.server.get(), "/net/p0"), TRACER_LINK_UP);
}

}  // namespace
}  // namespace tr::test::udp
