#include "conformance/node.hpp"
#include "conformance/plain_server.hpp"

// Plain v1 peers on either side of a forwarder, and behind a gateway.
namespace tr::test {
namespace {

using namespace v1;

#define assert_receives(peer, frame) assert_bytes_equal((peer).receive(), frame)

std::string subscribe_to(std::string_view dst, std::string_view seed) {
  return request(kWrite, dst, seed, nest(kSubscriber, {path(seed)}), field("subscribers"));
}

std::string listing(std::initializer_list<std::string_view> names) {
  std::string points;
  for (const std::string_view child : names) points += nest(kPoint, {name(child)});
  return nest(kPoint, {points});
}

/// A forwarder with two read-only clients, that has dialled the test at /far.
struct crossing_t {
  crossing_t() {
    node.connect("/far", listener.url());
    listener.accept(server);
    const std::uint16_t port = node.listen("/in", "?allow=read");
    for (peer_t* client : {&first, &second}) {
      client->connect(port);
      client->expect_nothing_pending();
    }
  }

  node_t node;
  listener_t listener;
  peer_t server;
  peer_t first;
  peer_t second;
};

TEST(a_dialled_server_delivers_only_what_a_client_asked_for) {
  auto& [node, listener, server, first, second] = own<crossing_t>();
  first.send(subscribe_to("/far/t", "/c"));
  assert_receives(server, request(kWrite, "/t", "/in/p0/c", nest(kSubscriber, {path("/c")}),
                                  field("subscribers")));
  server.send(result("/in/p0/c", "/t"));
  assert_receives(first, result("/c", "/t"));
  server.send(delivery("/in/p0/other", "no"));
  server.send(delivery("/in/p1/c", "no"));
  server.send(delivery("/in/p0/c", "yes"));
  assert_receives(first, request(kWrite, "/c", "/far", value("yes")));
  second.expect_nothing_pending();
}

TEST(a_reader_changes_no_field_through_the_node) {
  auto& [node, listener, server, first, second] = own<crossing_t>();
  const std::string clear = tlv(kStatus, 0, "");
  const std::string wiring = nest(kSubscriber, {path("/third/sink")});
  for (const std::string& change : {
           request(kWrite, "/far/t", "/c", value("x")),
           request(kWrite, "/far/t", "/c", value("x"), field("acl")),
           request(kWrite, "/far/t", "/c", value("x"), field("settings")),
           request(kWrite, "/far/t", "/c", value("x"), field("children")),
           request(kWrite, "/far/t", "/c", clear, field("subscribers", 0)),
           request(kWrite, "/far/t", "/c", wiring, field("subscribers")),
           request(9, "/far/t", "/c"),
       }) {
    first.send(change);
    assert_receives(first, refusal("/c", "/far/t", TRACER_DENIED));
  }
  first.send(delivery("/far/t", "x"));
  first.expect_nothing_pending();
  server.expect_nothing_pending();
}

TEST(a_reader_ends_only_its_own_subscription_on_a_plain_node) {
  auto& [node, listener, server, first, second] = own<crossing_t>();
  for (peer_t* client : {&first, &second}) {
    client->send(subscribe_to("/far/t", "/~s1"));
    const std::string route = path_text(split(split(server.receive()).at(0).body).at(3).body);
    server.send(result(route, "/t"));
    assert_receives(*client, result("/~s1", "/t"));
  }
  second.send(request(kWrite, "/far/t", "/~s1", tlv(kStatus, 0, ""), field("subscribers", 0)));
  assert_receives(second, refusal("/~s1", "/far/t", TRACER_DENIED));
  second.send(refusal("/far/t", "/in/p0/~s1", TRACER_INVALID_PATH));
  assert_receives(server, refusal("/t", "/in/p1/in/p0/~s1", TRACER_INVALID_PATH));
  second.send(refusal("/far/t", "/~s1", TRACER_INVALID_PATH));
  assert_receives(server, refusal("/t", "/in/p1/~s1", TRACER_INVALID_PATH));
  second.send(refusal("/in/p0/t", "/~s1", TRACER_INVALID_PATH));
  second.expect_nothing_pending();
  first.expect_nothing_pending();
}

// An error in a reply ends a subscription, so a reply is a way to change something.
TEST(a_readers_reply_reaches_only_a_node_that_asked_it_something) {
  auto& [node, listener, server, first, second] = own<crossing_t>();
  for (const char* dst : {"/far/c", "/far/~s1", "/far/~w1-48", "/in/p1", "/in/p1/~s1"})
    first.send(refusal(dst, "/in/p1/c", TRACER_INVALID_PATH));
  first.expect_nothing_pending();
  server.expect_nothing_pending();
  second.expect_nothing_pending();

  second.send(request(kRead, "/in/p0/x", "/d"));
  assert_receives(first, request(kRead, "/x", "/in/p1/d"));
  first.send(result("/in/p1/d", "/x", value("mine")));
  assert_receives(second, result("/d", "/x", value("mine")));
}

TEST(a_request_for_a_bound_path_goes_on_without_its_list) {
  auto& [node, listener, server, first, second] = own<crossing_t>();
  constexpr int kReverseList = 0x15;
  first.send(request(kRead | 0x80, "/far/t", "/c", tlv(kReverseList, 0, "12345678")));
  assert_receives(server, request(kRead, "/t", "/in/p0/c"));
}

TEST(a_node_subscribes_to_a_plain_server_through_a_forwarder) {
  node_t& near = own<node_t>();
  node_t& forwarder = own<node_t>();
  auto& server = own<plain_server_t>();
  server.vertices["/t"];
  forwarder.connect("/far", server.listener.url());
  server.accept();
  near.connect("/far", "tcp://127.0.0.1:" + std::to_string(forwarder.listen("/in", "")));
  tracer_sub_t* sub = near.subscribe("/far/far/t");
  server.serve_until([&] { return server.subscriptions("/t") == 1; });
  server.write("/t", value("one"));
  assert_true(take(sub).bytes == "one");
  // As after a restart too quick for the forwarder's link to show.
  server.vertices["/t"].slots.clear();
  server.serve_until([&] { return server.subscriptions("/t") == 1; });
  server.write("/t", value("two"));
  assert_int_equal(take(sub).flags, TRACER_SAMPLE_RESUMED);
  near.unsubscribe(sub);
  server.serve_until([&] { return server.subscriptions("/t") == 0; });
}

/// A plain client of a node whose domain has one other member.
peer_t& client_of_domain(std::uint32_t flags) {
  auto options = TRACER_NODE_OPTIONS_INIT;
  options.name = "one";
  node_t& member = own<node_t>(options);
  options.name = "gate";
  options.flags = flags;
  node_t& gate = own<node_t>(options);
  gate.publish("/s/a", "1");
  member.publish("/s/b", "2");
  member.publish("/t", "3");
  for (const node_t* node : {&gate, &member}) assert_ok(tracer_join(node->get(), nullptr));
  member.subscribe("/hello");
  assert_ok(tracer_wait_subscribers(gate.vertex("/hello"), 1, kDeadlineNs));
  return own<peer_t>(gate.listen("/in", ""));
}

// A gateway leaves out a member that is slow to answer, as one may be on a busy machine.
void expect_in_the_end(const peer_t& client, const std::string& dst, const std::string& selector,
                       const std::string& answer) {
  const auto deadline = std::chrono::steady_clock::now() + kDeadline / 4;
  std::string reply;
  do {
    client.send(request(kRead, dst, "/c", "", selector));
    reply = client.receive();
  } while (reply != result("/c", dst, answer) && std::chrono::steady_clock::now() < deadline);
  assert_bytes_equal(reply, result("/c", dst, answer));
}

TEST(a_gateway_merges_its_members_listings_and_branches) {
  const peer_t& client = client_of_domain(TRACER_NODE_GATEWAY);
  expect_in_the_end(client, "", field("children"), listing({"s", "t", "in", "net", "hello"}));
  expect_in_the_end(client, "/s", field("children"), listing({"a", "b"}));
  expect_in_the_end(client, "/net/local", field("children"), listing({"one"}));
  expect_in_the_end(client, "/t", "", value("3"));
  expect_in_the_end(
      client, "/s", "",
      nest(kPoint, {nest(kPoint, {name("a"), value("1")}), nest(kPoint, {name("b"), value("2")})}));
}

TEST(any_other_member_lists_only_its_own_vertices) {
  const peer_t& client = client_of_domain(0);
  expect_in_the_end(client, "", field("children"), listing({"s", "in", "hello"}));
  expect_in_the_end(client, "/s", field("children"), listing({"a"}));
  client.send(request(kRead, "/net/local", "/c", "", field("children")));
  assert_receives(client, refusal("/c", "/net/local", TRACER_NOT_FOUND));
}

}  // namespace
}  // namespace tr::test
