// Groups and addresses other than loopback, on the network that `in-namespace` makes.
#include <cstdlib>
#include <fstream>

#include "links/udp/support.hpp"

namespace tr::test::udp {
namespace {

node_t& isolated_node() {
  assert_non_null(secure_getenv("TRACER_TEST_NAMESPACE"));
  return own<node_t>();
}

std::uint64_t datagrams_sent() {
  std::ifstream counters("/proc/net/snmp");
  std::string line;
  while (std::getline(counters, line) && !line.starts_with("Udp:")) {
  }
  std::string skipped;
  std::uint64_t sent = 0;
  counters >> skipped >> skipped >> skipped >> skipped >> sent;
  return sent;
}

tracer_sub_t* join(const std::string& url) {
  node_t& member = isolated_node();
  listen(member.get(), url);
  return member.subscribe("/x");
}

void check_group(const std::string& url) {
  const std::string joined = url + (url.contains('?') ? "&" : "?") + "allow=write";
  const std::vector<tracer_sub_t*> members{join(joined), join(joined), join(joined)};
  node_t& sender = isolated_node();
  sender.connect("/all", url);
  for (int number = 1; number <= 100; ++number) sender.publish("/all/x", std::to_string(number));
  assert_ok(tracer_flush(sender.get(), kDeadlineNs));
  for (tracer_sub_t* member : members) assert_int_equal(take_numbers(member, 100), 0);
}

TEST(every_member_of_an_ipv4_group_hears_a_burst) { check_group("udp://239.1.2.3:7470"); }
TEST(every_member_of_an_ipv6_group_hears_a_burst) { check_group("udp://[ff02::7470%near]"); }
TEST(a_group_with_no_route_is_reached_by_naming_an_interface) {
  assert_status(tracer_listen(isolated_node().get(), "/net", "udp://239.2.2.3?allow=write"),
                TRACER_SYSTEM);
  assert_error_has("?interface=");
  check_group("udp://239.2.2.3?interface=near&ttl=4");
  check_group("udp://[ff02::7470]?interface=near");
}

TEST(one_send_reaches_every_member_and_no_other_group) {
  constexpr std::uint64_t kCount = 200;
  const std::string url = "udp://239.1.2.3?allow=write";
  const std::vector<tracer_sub_t*> members{join(url), join(url), join(url)};
  tracer_sub_t* other = join("udp://239.1.2.4?allow=write");
  node_t& sender = isolated_node();
  sender.connect("/all", "udp://239.1.2.3");
  const std::uint64_t before = datagrams_sent();
  for (std::uint64_t number = 0; number < kCount; ++number) {
    sender.publish("/all/x", "1");
    for (tracer_sub_t* member : members) assert_true(take(member).bytes == "1");
  }
  assert_in_range(datagrams_sent() - before, kCount, (2 * kCount) - 1);
  assert_true(has_no_sample(other));
}

TEST(what_needs_an_answer_is_refused_under_a_group) {
  node_t& member = isolated_node();
  listen(member.get(), "udp://239.1.2.3?allow=write");
  tracer_sub_t* heard = member.subscribe("/x");
  node_t& sender = isolated_node();
  sender.connect("/all", "udp://239.1.2.3");
  sender.publish("/all/x", "1");
  assert_true(take(heard).bytes == "1");
  node_t& client = isolated_node();
  client.connect("/far", url_of(listen(sender.get())));

  const auto check = [](node_t& node, const char* path, const char* cause) {
    tracer_vertex_t* vertex = node.vertex(path);
    const tracer_value_t* value = nullptr;
    assert_status(tracer_read(vertex, kDeadlineNs, &value), TRACER_DENIED);
    assert_error_has(cause);
    assert_status(tracer_await(vertex, kDeadlineNs, &value), TRACER_DENIED);
    assert_status(tracer_write(vertex, "", 0, kDeadlineNs), TRACER_DENIED);
    assert_status(tracer_wait_subscribers(vertex, 1, kDeadlineNs), TRACER_DENIED);
  };
  check(sender, "/all/x", "multicast");
  check(member, "/net/p0/x", "multicast");
  check(client, "/far/all/x", "denied");
  tracer_sub_t* sub = nullptr;
  assert_status(tracer_subscribe(sender.get(), "/all/x", nullptr, nullptr, nullptr, &sub),
                TRACER_DENIED);
  assert_status(tracer_publish(member.vertex("/net/p0/x"), "", 0), TRACER_DENIED);
  assert_error_has("multicast");
}

TEST(a_member_that_falls_behind_counts_what_it_missed) {
  struct member_t {
    ~member_t() { tracer_node_close(node); }
    static void on_sample(void* ctx, const tracer_sample_t* sample) {
      auto& self = *static_cast<member_t*>(ctx);
      ++self.received;
      self.lost += sample->lost;
      self.has_last = sample->len == 0;
    }
    tracer_node_t* node = nullptr;
    std::uint64_t received = 0;
    std::uint64_t lost = 0;
    bool has_last = false;
  };
  constexpr std::uint64_t kCount = 20'000;
  node_t& sender = isolated_node();
  auto& member = own<member_t>();
  auto options = TRACER_NODE_OPTIONS_INIT;
  options.flags = TRACER_NODE_DRIVEN;
  assert_ok(tracer_node_open(&options, &member.node));
  tracer_sub_t* sub = nullptr;
  assert_ok(tracer_subscribe(member.node, "/x", nullptr, member_t::on_sample, &member, &sub));
  listen(member.node, "udp://239.1.2.3?allow=write");
  sender.connect("/all", "udp://239.1.2.3");

  // More than its socket holds, while it does not poll.
  const std::string value(1000, 'x');
  for (std::uint64_t number = 1; number < kCount; ++number) sender.publish("/all/x", value);
  assert_ok(tracer_flush(sender.get(), kDeadlineNs));
  while (tracer_node_poll(member.node, 50'000'000) == TRACER_OK) {
  }
  sender.publish("/all/x", "");
  eventually([&] { return tracer_node_poll(member.node, 0) == TRACER_OK && member.has_last; });
  tracer_unsubscribe(sub);
  assert_true(member.lost > 0);
  assert_int_equal(member.received + member.lost, kCount);
}

TEST(listening_beyond_loopback_needs_allow) {
  tracer_node_t* node = isolated_node().get();
  for (const char* url : {"udp://0.0.0.0:0", "udp://[::]:0", "udp://192.0.2.1:0", "udp://239.1.2.3",
                          "udp://239.1.2.3?allow=read"}) {
    assert_status(tracer_listen(node, "/net", url), TRACER_DENIED);
    assert_error_has("?allow=write");
  }
  assert_status(tracer_connect(node, "/a", "udp://239.1.2.3?ttl=256"), TRACER_INVALID_ARGUMENT);
  assert_status(tracer_connect(node, "/a", "udp://239.1.2.3?interface=none"),
                TRACER_INVALID_ARGUMENT);
}

TEST(a_listener_on_every_address_answers_from_the_one_that_was_dialled) {
  node_t& server = isolated_node();
  node_t& client = isolated_node();
  listen(server.get(), "udp://0.0.0.0:7404?allow=read", "/four");
  listen(server.get(), "udp://[::]:7406?allow=read", "/both");
  client.connect("/a", "udp://127.0.0.2:7404");
  client.connect("/b", "udp://192.0.2.1:7404");
  client.connect("/c", "udp://127.0.0.2:7406");
  client.connect("/d", "udp://[2001:db8::1]:7406");
}

TEST(a_burst_of_values_larger_than_a_packet_arrives) {
  node_t& server = isolated_node();
  node_t& client = isolated_node();
  client.connect("/far", url_of(listen(server.get())));
  tracer_sub_t* sub = client.subscribe("/far/x");
  assert_ok(tracer_wait_subscribers(server.vertex("/x"), 1, kDeadlineNs));
  for (int number = 1; number <= 300; ++number) {
    server.publish("/x", std::to_string(number) + std::string(number % 50 ? 1300 : 20'000, ' '));
  }
  assert_int_equal(take_numbers(sub, 300), 0);
}

}  // namespace
}  // namespace tr::test::udp
