// A Tracer node and a peer that speaks only protocol v1.
#include "links/udp/support.hpp"
#include "support/v1.hpp"

namespace tr::test::udp {
namespace {

constexpr std::size_t kPacketHeaders = 28;

std::string subscribe_to(std::string_view path, std::string_view seed) {
  return v1::request(v1::kWrite, path, seed, v1::nest(v1::kSubscriber, {v1::path(seed)}),
                     v1::field("subscribers"));
}

// What a v1 node says to a READ of a vertex that it lacks.
std::string answer_to(const std::string& probe) {
  const std::string src = v1::path_text(v1::split(v1::split(probe).at(0).body).at(2).body);
  assert_true(probe == v1::request(v1::kRead, "/~udp", src));
  return v1::refusal(src, "/~udp", TRACER_NOT_FOUND);
}

std::string receive_past_probes(endpoint_t& peer) {
  for (;;) {
    std::string datagram = peer.receive();
    if (!datagram.contains("~udp")) return datagram;
    peer.send(peer.sender, answer_to(datagram));
  }
}

TEST(each_sender_gets_its_own_replies_and_deliveries) {
  auto& node = own<node_t>();
  auto& first = own<endpoint_t>();
  auto& second = own<endpoint_t>();
  node.publish("/t", "1");
  const std::uint16_t port = listen(node.get());
  first.send(port, v1::request(v1::kRead, "/t", "/c"));
  assert_true(first.receive() == v1::result("/c", "/t", v1::value("1")));
  first.send(port, subscribe_to("/t", "/c"));
  assert_true(first.receive() == v1::result("/c", "/t"));
  second.send(port, v1::request(v1::kRead, "/t", "/d"));
  assert_true(second.receive() == v1::result("/d", "/t", v1::value("1")));

  node.publish("/t", "2");
  assert_true(receive_past_probes(first) == v1::delivery("/c", "2"));
  second.send(port, v1::request(v1::kRead, "/t", "/d"));
  assert_true(second.receive() == v1::result("/d", "/t", v1::value("2")));
}

TEST(deliveries_wait_until_the_address_is_verified) {
  auto& node = own<node_t>();
  auto& peer = own<endpoint_t>();
  node.publish("/t", "");
  const std::uint16_t port = listen(node.get());
  peer.send(port, subscribe_to("/t", "/c"));
  assert_true(peer.receive() == v1::result("/c", "/t"));
  const std::string answer = answer_to(peer.receive());
  for (int number = 0; number < 100; ++number) node.publish("/t", std::to_string(number));

  // Neither a wrong number nor the right one from elsewhere will do.
  std::string wrong = answer;
  char& digit = wrong[wrong.find("~uc") + 3];
  digit = digit == '0' ? '1' : '0';
  own<endpoint_t>().send(port, answer);
  peer.send(port, wrong);
  peer.send(port, v1::request(v1::kRead, "/none", "/c"));
  std::string next = peer.receive();
  while (next.contains("~udp")) next = peer.receive();
  assert_true(next == v1::refusal("/c", "/none", TRACER_NOT_FOUND));

  peer.send(port, answer);
  for (int number = 0; number < 100; ++number) {
    assert_true(receive_past_probes(peer) == v1::delivery("/c", std::to_string(number)));
  }
}

TEST(an_address_that_never_answers_gets_three_times_its_bytes_at_most_and_is_dropped) {
  auto& node = own<node_t>();
  auto& peer = own<endpoint_t>();
  node.publish("/t", std::string(2000, 'x'));
  const std::uint16_t port = listen(node.get());
  std::size_t sent = 0;
  for (const std::string& frame : {subscribe_to("/t", "/c"), v1::request(v1::kRead, "/t", "/c")}) {
    peer.send(port, frame);
    sent += frame.size() + kPacketHeaders;
  }
  std::size_t received = peer.receive().size() + kPacketHeaders;
  eventually([&] {
    node.publish("/t", "more");
    return tracer_link_state(node.get(), "/net/p0") == TRACER_NOT_FOUND;
  });
  while (peer.is_readable({})) received += peer.receive().size() + kPacketHeaders;
  assert_true(received <= 3 * sent);
  assert_status(tracer_flush(node.get(), kDeadlineNs), TRACER_LINK_DOWN);
}

TEST(a_large_reply_follows_the_answer_to_a_challenge) {
  auto& node = own<node_t>();
  auto& peer = own<endpoint_t>();
  const std::string large(60'000, 'x');
  node.publish("/t", large);
  peer.send(listen(node.get()), v1::request(v1::kRead, "/t", "/c"));
  const std::string answer = answer_to(peer.receive());
  peer.send(peer.sender, answer);
  assert_true(receive_past_probes(peer) == v1::result("/c", "/t", v1::value(large)));
}

TEST(what_is_no_frame_makes_no_peer_and_a_listener_answers_no_challenge) {
  auto& node = own<node_t>();
  auto& stray = own<endpoint_t>();
  auto& peer = own<endpoint_t>();
  const std::uint16_t port = listen(node.get());
  const std::string read = v1::request(v1::kRead, "/none", "/c");
  const std::string challenge = v1::request(v1::kRead, "/~udp", "/~uc0123456789abcdef");
  for (const std::string& datagram : {std::string(), read + read, read.substr(0, 9), challenge}) {
    stray.send(port, datagram);
    peer.send(port, read);
    peer.send(port, datagram);
  }
  peer.send(port, read);
  for (int reads = 0; reads < 5; ++reads) {
    assert_true(peer.receive() == v1::refusal("/c", "/none", TRACER_NOT_FOUND));
  }
  assert_false(stray.is_readable({}));
  assert_int_equal(tracer_link_state(node.get(), "/net/p1"), TRACER_NOT_FOUND);
}

TEST(a_plain_listener_is_dialled_and_only_it_is_heard) {
  auto& node = own<node_t>();
  auto& peer = own<endpoint_t>();
  assert_ok(tracer_connect(node.get(), "/far", url_of(peer.port()).c_str()));
  const std::string answer = answer_to(peer.receive());
  peer.send(peer.sender, answer);
  assert_ok(tracer_wait_link(node.get(), "/far", kDeadlineNs));

  tracer_sub_t* sub = node.subscribe("/far/t");
  const std::string request = receive_past_probes(peer);
  const std::string seed = v1::path_text(v1::split(v1::split(request).at(0).body).at(3).body);
  peer.send(peer.sender, v1::result(seed, "/t"));
  own<endpoint_t>().send(peer.sender, v1::delivery(seed, "forged"));
  peer.send(peer.sender, v1::delivery(seed, "1"));
  assert_true(take(sub).bytes == "1");

  peer.reset();
  eventually([&] { return tracer_link_state(node.get(), "/far") == TRACER_LINK_RECONNECTING; });
}

std::string src_of(const std::string& request) {
  return v1::path_text(v1::split(v1::split(request).at(0).body).at(3).body);
}

TEST(a_plain_listener_that_has_forgotten_a_subscription_is_asked_again) {
  auto& node = own<node_t>();
  auto& peer = own<endpoint_t>();
  assert_ok(tracer_connect(node.get(), "/far", url_of(peer.port()).c_str()));
  const std::string answer = answer_to(peer.receive());
  peer.send(peer.sender, answer);
  tracer_sub_t* sub = node.subscribe("/far/t");
  const auto receive_with = [&](std::string_view part) {
    std::string datagram;
    while (!datagram.contains(part)) datagram = receive_past_probes(peer);
    return datagram;
  };
  const auto grant = [&] {
    const std::string request = receive_with("credit");
    peer.send(peer.sender, v1::result(src_of(request), "/t"));
    return request;
  };
  const auto record_in = [](const std::string& request) {
    return v1::split(v1::split(request).at(0).body).at(4).whole;
  };
  const auto answer_read = [&](const std::string& result) {
    const std::string seed = src_of(receive_with("~r"));
    peer.send(peer.sender, v1::result(seed, "/t", result));
  };
  const std::string first = grant();
  answer_read(v1::nest(v1::kPoint, {record_in(first)}));
  peer.send(peer.sender, v1::delivery(src_of(first), "1"));
  assert_int_equal(take(sub).flags, 0);

  answer_read(v1::nest(v1::kPoint, {}));
  const std::string second = grant();
  peer.send(peer.sender, v1::delivery(src_of(second), "2"));
  assert_int_equal(take(sub).flags, TRACER_SAMPLE_RESUMED);

  // The clear is lost, so the slot is read and cleared again.
  node.unsubscribe(sub);
  const std::string clear = v1::request(v1::kWrite, "/t", src_of(second),
                                        v1::tlv(v1::kStatus, 0, ""), v1::field("subscribers", 0));
  for (int tries = 0; tries < 2; ++tries) {
    answer_read(record_in(second));
    assert_true(receive_with("~s") == clear);
  }
}

}  // namespace
}  // namespace tr::test::udp
