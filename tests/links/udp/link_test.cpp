// Two Tracer nodes on a network that loses nothing.
#include "links/udp/support.hpp"

namespace tr::test::udp {
namespace {

constexpr std::size_t kDatagram = 65499;

struct limited_node_t {
  explicit limited_node_t(std::uint32_t max_peers) {
    auto options = TRACER_NODE_OPTIONS_INIT;
    options.max_peers = max_peers;
    options.handshake_timeout_ns = 200'000'000;
    assert_ok(tracer_node_open(&options, &node));
  }
  ~limited_node_t() { tracer_node_close(node); }
  tracer_node_t* node = nullptr;
};

bool last_fault_has(tracer_node_t* node, const char* mount, std::string_view part) {
  return tracer_wait_link(node, mount, 0) == TRACER_LINK_DOWN &&
         std::string_view(tracer_last_error()).contains(part);
}

TEST(a_dialler_reads_writes_and_subscribes) {
  auto& server = own<node_t>();
  auto& client = own<node_t>();
  server.publish("/a/b", "1");
  client.connect("/far", url_of(listen(server.get())));
  const tracer_value_t* value = nullptr;
  assert_ok(tracer_read(client.vertex("/far/a/b"), kDeadlineNs, &value));
  assert_true(consume(value) == "1");

  tracer_sub_t* sub = client.subscribe("/far/a", TRACER_SUB_CURRENT);
  assert_true(take(sub).bytes == "1");
  assert_ok(tracer_write(client.vertex("/far/a/b"), "2", 1, kDeadlineNs));
  const sample_t sample = take(sub);
  assert_true(sample.path == "/far/a/b" && sample.bytes == "2");
}

TEST(a_burst_of_every_size_arrives_whole_and_in_order) {
  constexpr int kCount = 6000;
  const auto value_of = [](int number) {
    const std::size_t size = number % 500 == 0 ? 60'000 : (number / 100 % 10) * (number % 3 + 1);
    return std::to_string(number) +
           std::string(number % 97 == 0 ? 5000 : size, 'a' + (number % 26));
  };
  auto& server = own<node_t>();
  auto& client = own<node_t>();
  client.connect("/far", url_of(listen(server.get())));
  tracer_sub_t* deliveries = client.subscribe("/far/out");
  tracer_sub_t* writes = server.subscribe("/in");
  assert_ok(tracer_wait_subscribers(server.vertex("/out"), 1, kDeadlineNs));
  for (int number = 0; number < kCount; ++number) server.publish("/out", value_of(number));
  assert_ok(tracer_flush(server.get(), kDeadlineNs));
  for (int number = 0; number < kCount; ++number) client.publish("/far/in", value_of(number));
  assert_ok(tracer_flush(client.get(), kDeadlineNs));
  for (int number = 0; number < kCount; ++number) {
    assert_true(take(deliveries).bytes == value_of(number));
    assert_true(take(writes).bytes == value_of(number));
  }
}

TEST(a_write_too_large_for_a_datagram_is_refused_with_both_sizes) {
  auto& server = own<node_t>();
  auto& client = own<node_t>();
  tracer_sub_t* sub = server.subscribe("/x");
  client.connect("/far", url_of(listen(server.get())));
  const std::string large(70'000, 'x');
  assert_status(tracer_publish(client.vertex("/far/x"), large.data(), large.size()),
                TRACER_TOO_LARGE);
  assert_error_has("70000");
  assert_error_has("65499");
  assert_status(tracer_write(client.vertex("/far/x"), large.data(), large.size(), kDeadlineNs),
                TRACER_TOO_LARGE);
  assert_error_has("70000");
  assert_error_has("65499");

  std::size_t size = kDatagram;
  while (tracer_publish(client.vertex("/far/x"), large.data(), size) == TRACER_TOO_LARGE) --size;
  assert_true(size >= 65'400);
  assert_int_equal(take(sub).bytes.size(), size);
}

TEST(a_delivery_too_large_for_a_datagram_is_counted_lost) {
  auto& server = own<node_t>();
  auto& client = own<node_t>();
  client.connect("/far", url_of(listen(server.get())));
  tracer_sub_t* sub = client.subscribe("/far/x");
  assert_ok(tracer_wait_subscribers(server.vertex("/x"), 1, kDeadlineNs));
  const std::string large(kDatagram, 'x');
  assert_status(tracer_publish(server.vertex("/x"), large.data(), large.size()), TRACER_LAGGED);
  server.publish("/x", "2");
  assert_int_equal(take_numbers(sub, 2), 1);
}

TEST(a_listener_with_no_host_is_reached_by_name_and_in_both_families) {
  auto& server = own<node_t>();
  auto& client = own<node_t>();
  server.publish("/x", "1");
  const std::string port = std::to_string(listen(server.get(), "udp://:0"));
  client.connect("/name", "udp://localhost:" + port);
  client.connect("/four", "UDP://127.0.0.1:" + port);
  if (tracer_listen(own<node_t>().get(), "/net", "udp://[::1]:0") == TRACER_OK) {
    client.connect("/six", "udp://[::1]:" + port);
  }
  assert_ok(tracer_connect(client.get(), "/other", ("udp://127.0.0.2:" + port).c_str()));
  eventually([&] { return last_fault_has(client.get(), "/other", "refused"); });
}

TEST(a_bad_url_or_a_taken_port_is_refused_with_the_cause) {
  tracer_node_t* node = own<node_t>().get();
  assert_status(tracer_connect(node, "/a", "udp://127.0.0.1:0"), TRACER_INVALID_ARGUMENT);
  assert_status(tracer_listen(node, "/a", "udp://127.0.0.1:0?ttl=2"), TRACER_INVALID_ARGUMENT);
  assert_error_has("multicast");
  assert_status(tracer_listen(node, "/a", url_of(listen(node)).c_str()), TRACER_IN_USE);
}

TEST(rights_follow_the_url) {
  auto& server = own<node_t>();
  auto& client = own<node_t>();
  server.publish("/x", "1");
  client.publish("/secret", "2");
  client.connect("/far", url_of(listen(server.get(), "udp://127.0.0.1:0?allow=read")));
  assert_status(tracer_write(client.vertex("/far/x"), "3", 1, kDeadlineNs), TRACER_DENIED);
  const tracer_value_t* value = nullptr;
  assert_status(tracer_read(server.vertex("/net/p0/secret"), kDeadlineNs, &value), TRACER_DENIED);
}

TEST(a_full_listener_says_so_and_takes_a_sender_once_another_has_left) {
  tracer_node_t* server = own<limited_node_t>(1).node;
  auto& client = own<node_t>();
  const std::string url = url_of(listen(server));
  client.connect("/first", url);
  // The reply shows that its answer to the challenge has arrived.
  assert_status(tracer_write(client.vertex("/first/x"), "", 0, kDeadlineNs), TRACER_NOT_FOUND);
  assert_ok(tracer_connect(client.get(), "/second", url.c_str()));
  eventually([&] { return last_fault_has(client.get(), "/second", "limit of peers"); });
  assert_ok(tracer_unmount(client.get(), "/first"));
  assert_ok(tracer_wait_link(client.get(), "/second", kDeadlineNs));
  assert_int_equal(tracer_link_state(server, "/net/p0"), TRACER_NOT_FOUND);
  assert_int_equal(tracer_link_state(server, "/net/p1"), TRACER_LINK_UP);
}

TEST(a_link_is_not_up_until_something_answers) {
  tracer_node_t* client = own<limited_node_t>(0).node;
  assert_ok(tracer_connect(client, "/far", url_of(own<endpoint_t>().port()).c_str()));
  eventually([&] { return last_fault_has(client, "/far", "does not answer"); });
  assert_int_equal(tracer_link_state(client, "/far"), TRACER_LINK_DIALLING);
}

}  // namespace
}  // namespace tr::test::udp
