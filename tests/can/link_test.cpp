// Nodes on a simulated bus. tests/can/guest runs the tools on a real one.

#include "can/bus.hpp"
#include "support/v1.hpp"

namespace tr::test::can {
namespace {

node_t& listening(int number, const std::string& more = "", log_t* log = nullptr) {
  node_t& node = log ? own<node_t>(log->options()) : own<node_t>();
  const std::string url = bus_t::url("allow=write&node=" + std::to_string(number) + more);
  assert_ok(tracer_listen(node.get(), "/can", url.c_str()));
  return node;
}

void dial(node_t& node, const char* mount, const std::string& options) {
  assert_ok(tracer_connect(node.get(), mount, bus_t::url(options).c_str()));
  assert_ok(tracer_wait_link(node.get(), mount, kDeadlineNs));
}

tracer_sub_t* hear(node_t& consumer, node_t& producer, const std::string& mount) {
  tracer_sub_t* sub = consumer.subscribe(mount + "/x");
  assert_ok(tracer_wait_subscribers(producer.vertex("/x"), 1, kDeadlineNs));
  return sub;
}

void expect_error(std::string_view words) {
  if (!std::string_view(tracer_last_error()).contains(words))
    fail_with(std::string(tracer_last_error()));
}

void expect_numbers(tracer_sub_t* sub, int first, int last) {
  for (int number = first; number <= last; ++number) {
    const sample_t sample = take(sub);
    assert_string_equal(sample.bytes.c_str(), std::to_string(number).c_str());
    assert_int_equal(sample.lost, 0);
  }
}

void publish_numbers(node_t& node, const std::string& path, int first, int last) {
  for (int number = first; number <= last; ++number) node.publish(path, std::to_string(number));
}

TEST(one_number_listens_and_dials_two_nodes_at_once) {
  own<bus_t>();
  node_t& a = listening(2);
  node_t& b = listening(3, "&fd=1");
  node_t& hub = listening(1);
  dial(hub, "/a", "node=1&peer=2");
  dial(hub, "/b", "node=1&peer=3");
  node_t& client = own<node_t>();
  dial(client, "/hub", "node=4&peer=1");

  tracer_sub_t* from_a = hear(hub, a, "/a");
  tracer_sub_t* through_hub = hear(client, b, "/hub/b");
  tracer_sub_t* at_a = a.subscribe("/y");
  tracer_sub_t* at_b = b.subscribe("/y");
  for (const std::size_t size : {0, 1, 64, 5000, 32000}) {
    const std::string bytes(size, static_cast<char>(size));
    a.publish("/x", bytes);
    b.publish("/x", bytes);
    hub.publish("/a/y", bytes);
    hub.publish("/b/y", bytes);
    for (tracer_sub_t* sub : {from_a, through_hub, at_a, at_b})
      assert_true(take(sub).bytes == bytes);
  }
  assert_ok(tracer_flush(hub.get(), kDeadlineNs));
  const std::string large(32768, 'x');
  assert_status(tracer_publish(hub.vertex("/a/y"), large.data(), large.size()), TRACER_TOO_LARGE);
}

TEST(a_full_transmit_queue_holds_values_back_and_loses_none) {
  bus_t& bus = own<bus_t>();
  node_t& producer = listening(1);
  node_t& consumer = own<node_t>();
  dial(consumer, "/p", "node=2&peer=1");
  tracer_sub_t* sub = hear(consumer, producer, "/p");
  bus.jam(true);
  publish_numbers(producer, "/x", 1, 500);
  assert_status(tracer_flush(producer.get(), 20'000'000), TRACER_TIMEOUT);
  bus.jam(false);
  expect_numbers(sub, 1, 500);
  assert_ok(tracer_flush(producer.get(), kDeadlineNs));
}

TEST(lost_packets_become_exact_counts_and_a_timeout_is_logged) {
  bus_t& bus = own<bus_t>();
  log_t& log = own<log_t>();
  node_t& producer = listening(1);
  node_t& consumer = own<node_t>(log.options());
  dial(consumer, "/p", "node=2&peer=1&rx_ttl_ms=100");
  tracer_sub_t* sub = hear(consumer, producer, "/p");
  bus.lose([](const packet_t& packet) { return as_text(packet.bytes()) == "########"; });
  for (int round = 0; round < 20; ++round) {
    for (int lost = 0; lost < round % 3; ++lost) producer.publish("/x", std::string(16, '#'));
    producer.publish("/x", std::to_string(round));
    const sample_t sample = take(sub);
    assert_true(sample.bytes == std::to_string(round));
    assert_int_equal(sample.lost, round % 3);
  }
  log.expect("has lost frames");
}

// Its writes are numbered from 1 again, and must not be taken for repeats.
TEST(a_writer_that_restarts_without_a_word_is_heard_again) {
  bus_t& bus = own<bus_t>();
  tracer_sub_t* sub = listening(1).subscribe("/x");
  for (int life = 0; life < 3; ++life) {
    node_t& writer = own<node_t>();
    dial(writer, "/far", "node=2&peer=1");
    publish_numbers(writer, "/far/x", 1, 3);
    assert_ok(tracer_flush(writer.get(), kDeadlineNs));
    expect_numbers(sub, 1, 3);
    bus.lose([](const packet_t&) { return true; });
    assert_ok(tracer_unmount(writer.get(), "/far"));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    bus.lose({});
  }
}

TEST(a_subscription_outlives_its_producers_restart_and_the_interface) {
  bus_t& bus = own<bus_t>();
  log_t& log = own<log_t>();
  node_t& first = listening(1);
  node_t& consumer = own<node_t>(log.options());
  dial(consumer, "/p", "node=2&peer=1");
  tracer_sub_t* sub = hear(consumer, first, "/p");
  bus.lose([](const packet_t&) { return true; });
  assert_ok(tracer_unmount(first.get(), "/can"));
  log_t& producers_log = own<log_t>();
  node_t& second = listening(1, "", &producers_log);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  bus.lose({});

  for (const std::string bytes : {"after a restart", "after an outage"}) {
    assert_ok(tracer_wait_subscribers(second.vertex("/x"), 1, kDeadlineNs));
    second.publish("/x", bytes);
    const sample_t sample = take(sub);
    assert_true(sample.bytes == bytes && sample.flags == TRACER_SAMPLE_RESUMED);
    bus.set_up(false);
    log.expect("the interface is down");
    producers_log.expect("n2 left");
    bus.set_up(true);
  }
}

TEST(a_plain_node_that_never_speaks_first_can_be_dialled) {
  bus_t& bus = own<bus_t>();
  auto& hearer = own<hearer_t>(5);
  auto& talker = own<talker_t>(net::can::identity_t{5});
  node_t& node = own<node_t>();
  assert_ok(tracer_connect(node.get(), "/plain", bus_t::url("node=1&peer=5").c_str()));
  while (hearer.frames.empty()) hearer.receiver.receive(bus.next(), 0);
  const auto request = v1::split(v1::split(hearer.frames[0])[0].body);
  const std::string reply = v1::refusal(v1::path_text(request[2].body), "", TRACER_NOT_FOUND);
  for (const packet_t& packet : talker.say(reply, 1)) bus.send(packet);
  assert_ok(tracer_wait_link(node.get(), "/plain", kDeadlineNs));
}

TEST(hellos_are_repeated_and_a_twin_is_reported) {
  bus_t& bus = own<bus_t>();
  log_t& log = own<log_t>();
  listening(1, "", &log);
  auto& hearer = own<hearer_t>(9);
  while (hearer.hellos.size() < 2) hearer.receiver.receive(bus.next(), 0);
  for (const packet_t& packet : own<talker_t>(net::can::identity_t{1}).hello()) bus.send(packet);
  log.expect("another node has the number 1");
}

TEST(what_cannot_work_is_refused_by_name) {
  bus_t& bus = own<bus_t>();
  node_t& node = listening(1);
  node_t& other = own<node_t>();
  const auto refused = [](auto call, node_t& by, const std::string& options, tracer_status_t status,
                          std::string_view words) {
    assert_status(call(by.get(), "/new", bus_t::url(options).c_str()), status);
    expect_error(words);
  };
  refused(tracer_listen, other, "node=2", TRACER_DENIED, "allow=");
  refused(tracer_listen, other, "allow=read", TRACER_INVALID_ARGUMENT, "?node=");
  refused(tracer_listen, other, "allow=read&node=8192", TRACER_INVALID_ARGUMENT, "0 to 8191");
  refused(tracer_listen, other, "allow=read&node=2&peer=3", TRACER_INVALID_ARGUMENT, "connecting");
  refused(tracer_listen, other, "allow=read&node=2&brs=1", TRACER_INVALID_ARGUMENT, "?fd=1");
  refused(tracer_listen, other, "allow=read&node=1", TRACER_IN_USE, "another node on this machine");
  refused(tracer_listen, node, "allow=read&node=1", TRACER_IN_USE, "has that link");
  refused(tracer_connect, node, "node=1&peer=2&fd=1", TRACER_IN_USE, "other options");
  refused(tracer_connect, other, "node=2", TRACER_INVALID_ARGUMENT, "peer=");
  refused(tracer_connect, other, "node=2&peer=2", TRACER_INVALID_ARGUMENT, "own number");
  assert_status(tracer_connect(node.get(), "/can", bus_t::url("node=7&peer=2").c_str()),
                TRACER_IN_USE);

  log_t& log = own<log_t>();
  node_t& caller = own<node_t>(log.options());
  dial(other, "/one", "node=2&peer=1");
  assert_ok(tracer_connect(caller.get(), "/two", bus_t::url("node=7&peer=2").c_str()));
  log.expect("does not listen");
  bus.set_up(false);
  refused(tracer_listen, other, "allow=read&node=3", TRACER_LINK_DOWN, "the interface is down");
}

}  // namespace
}  // namespace tr::test::can
