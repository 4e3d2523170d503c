#include <array>
#include <random>

#include "conformance/node.hpp"
#include "support/v1.hpp"

// A plain v1 client against a listening node. Every frame is compared whole, so a single byte of an
// extension fails the test.
namespace tr::test {
namespace {

using namespace v1;

constexpr std::size_t kMaxFrame = 1 << 20;

struct served_t {
  explicit served_t(const char* query = "") : port(node.listen("/in", query)) {
    node.publish("/t", "one");
  }
  peer_t& new_client() const { return own<peer_t>(port); }

  node_t node{kMaxFrame};
  std::uint16_t port;
};

#define assert_receives(client, frame) assert_bytes_equal((client).receive(), frame)

std::string ask(const peer_t& client, const std::string& question) {
  client.send(question);
  return client.receive();
}

#define assert_answers(client, question, answer) assert_bytes_equal(ask(client, question), answer)

std::string read_of(std::string_view path, const std::string& selector = "") {
  return request(kRead, path, "/c", "", selector);
}
std::string write_of(std::string_view path, std::string_view bytes) {
  return request(kWrite, path, "/c", value(bytes));
}
std::string await_of(std::string_view path, std::string_view src, std::uint64_t timeout_ns) {
  return request(kAwait, path, src, number(timeout_ns));
}

std::string subscriber(std::string_view seed, const std::string& settings = "") {
  return nest(kSubscriber, {path(seed), settings});
}
std::string subscribe_to(std::string_view producer, std::string_view seed,
                         const std::string& settings = "") {
  return request(kWrite, producer, seed, subscriber(seed, settings), field("subscribers"));
}
std::string clear_slot(std::string_view producer, std::uint32_t slot) {
  return request(kWrite, producer, "/c", tlv(kStatus, 0, ""), field("subscribers", slot));
}

TEST(a_client_reads_and_writes_and_gets_its_src_back) {
  auto& served = own<served_t>();
  const peer_t& client = served.new_client();
  assert_answers(client, request(kRead, "/t", "/r/17"), result("/r/17", "/t", value("one")));
  assert_answers(client, write_of("/t", "two"), result("/c", "/t"));
  assert_true(served.node.stored("/t") == "two");
}

TEST(any_tlv_of_any_size_reads_back_as_written_less_its_trailer) {
  const peer_t& client = own<served_t>().new_client();
  const std::string child = tlv(kName, 0x34, "kept");
  for (const auto& [written, stored] :
       {std::pair{value(""), value("")},
        {tlv(0xC1, 0x30, "x"), tlv(0xC1, 0, "x")},
        {tlv(kValue, 0x08, "long form"), tlv(kValue, 0x08, "long form")},
        {tlv(0xC2, 0x50, child), tlv(0xC2, 0x40, child)},
        {value(std::string(70'000, 'x')), value(std::string(70'000, 'x'))}}) {
    assert_answers(client, request(kWrite, "/t", "/c", written), result("/c", "/t"));
    assert_answers(client, read_of("/t"), result("/c", "/t", stored));
  }
}

TEST(a_write_with_no_src_is_applied_and_nothing_without_one_is_answered) {
  auto& served = own<served_t>();
  const peer_t& client = served.new_client();
  client.send(delivery("/t", "two"));
  client.send(delivery("/absent", "x"));
  client.send(request(kRead, "/t", ""));
  client.send(request(kWrite, "/t", "", subscriber("/c"), field("subscribers")));
  client.expect_nothing_pending();
  assert_true(served.node.stored("/t") == "two");
  assert_answers(client, read_of("/t", field("subscribers")), result("/c", "/t", nest(kPoint, {})));
}

TEST(each_bad_request_gets_the_protocols_error) {
  auto& served = own<served_t>();
  served.node.vertex("/empty");
  const peer_t& client = served.new_client();
  const auto check = [&](const std::string& question, const std::string& path, int status) {
    assert_answers(client, question, refusal("/c", path, status));
  };
  check(read_of("/absent"), "/absent", TRACER_NOT_FOUND);
  check(read_of("/empty"), "/empty", TRACER_NOT_FOUND);
  check(write_of("/absent", "x"), "/absent", TRACER_NOT_FOUND);
  check(request(kWrite, "/absent", "/c", subscriber("/c"), field("subscribers")), "/absent",
        TRACER_NOT_FOUND);
  check(request(kWrite, "/t", "/c"), "/t", TRACER_TYPE_MISMATCH);
  check(request(9, "/t", "/c"), "/t", TRACER_TYPE_MISMATCH);
  check(request(kWrite, "/t", "/c", value("x"), field("subscribers")), "/t", TRACER_TYPE_MISMATCH);
  check(read_of("/t", field("colour")), "/t", TRACER_NO_SUCH_FIELD);
  check(read_of("/t", field("subscribers", 65536)), "/t", TRACER_INVALID_PATH);
  for (const std::string& bad :
       {std::string("/a.b"), "/" + std::string(65, 'x'), "/" + hex("ff")}) {
    check(write_of(bad, "x"), bad, TRACER_INVALID_PATH);
  }
}

TEST(ancestors_can_be_listed_and_read) {
  auto& served = own<served_t>();
  served.node.publish("/lab/b", "2");
  served.node.publish("/lab/a", "1");
  const peer_t& client = served.new_client();
  const auto point = [](const char* text, const std::string& stored = "") {
    return nest(kPoint, {name(text), stored});
  };
  assert_answers(client, read_of("/lab", field("children")),
                 result("/c", "/lab", nest(kPoint, {point("a"), point("b")})));
  assert_answers(
      client, read_of("/lab"),
      result("/c", "/lab", nest(kPoint, {point("a", value("1")), point("b", value("2"))})));
}

TEST(an_await_holds_back_only_later_replies_to_its_own_src) {
  auto& served = own<served_t>();
  const peer_t& client = served.new_client();
  client.send(await_of("/t", "/c", kDeadlineNs));
  client.send(read_of("/absent"));
  assert_answers(client, await_of("/t", "/other", 1000), refusal("/other", "/t", TRACER_TIMEOUT));
  served.node.publish("/t", "two");
  assert_receives(client, result("/c", "/t", value("two")));
  assert_receives(client, refusal("/c", "/absent", TRACER_NOT_FOUND));
}

TEST(a_subscriber_gets_plain_deliveries_from_the_subtree_until_it_clears_its_slot) {
  auto& served = own<served_t>();
  const peer_t& client = served.new_client();
  assert_answers(client, subscribe_to("/t", "/s"), result("/s", "/t"));
  served.node.publish("/t", "two");
  served.node.publish("/elsewhere", "x");
  served.node.publish("/t/below", "three");
  assert_receives(client, delivery("/s", "two"));
  assert_receives(client, delivery("/s", "three"));

  assert_answers(client, write_of("/t", "own"), delivery("/s", "own"));
  assert_receives(client, result("/c", "/t"));

  assert_answers(client, read_of("/t", field("subscribers", 0)),
                 result("/c", "/t", subscriber("/s")));
  assert_answers(client, clear_slot("/t", 0), result("/c", "/t"));
  served.node.publish("/t", "four");
  assert_answers(client, read_of("/t", field("subscribers", 0)),
                 refusal("/c", "/t", TRACER_NOT_FOUND));
}

TEST(a_latched_value_comes_before_the_acknowledgement) {
  const peer_t& client = own<served_t>().new_client();
  const std::string latch = nest(kSettings, {name("delivery_policy"), number<std::uint16_t>(0x20)});
  assert_answers(client, subscribe_to("/t", "/s", latch), delivery("/s", "one"));
  assert_receives(client, result("/s", "/t"));
}

TEST(a_subscriber_that_gives_no_credit_still_gets_a_long_stream_whole) {
  auto& served = own<served_t>();
  const peer_t& client = served.new_client();
  assert_answers(client, subscribe_to("/t", "/s"), result("/s", "/t"));
  const auto payload = [](int n) {
    return std::to_string(n) + std::string(n % 2 == 0 ? 10 : 20'000, 'x');
  };
  for (int n = 0; n < 2000; ++n) served.node.publish("/t", payload(n));
  for (int n = 0; n < 2000; ++n) assert_true(client.receive() == delivery("/s", payload(n)));
}

TEST(a_client_sees_only_its_own_traffic_and_its_subscriptions_leave_with_it) {
  auto& served = own<served_t>();
  peer_t& leaver = served.new_client();
  const peer_t& other = served.new_client();
  assert_answers(leaver, subscribe_to("/t", "/s"), result("/s", "/t"));
  assert_answers(other, write_of("/t", "two"), result("/c", "/t"));
  assert_receives(leaver, delivery("/s", "two"));
  leaver.hang_up();
  assert_answers(other, read_of("/t", field("subscribers")), result("/c", "/t", nest(kPoint, {})));
}

TEST(a_reader_may_read_await_and_subscribe_but_not_write) {
  auto& served = own<served_t>("?allow=read");
  tracer_sub_t* sub = served.node.subscribe("/inbox");
  const peer_t& client = served.new_client();
  assert_answers(client, write_of("/t", "two"), refusal("/c", "/t", TRACER_DENIED));
  assert_answers(client, write_of("/inbox/new", "x"), refusal("/c", "/inbox/new", TRACER_DENIED));
  client.send(delivery("/t", "two"));
  assert_answers(client, read_of("/t"), result("/c", "/t", value("one")));
  assert_true(has_no_sample(sub));

  assert_answers(client, await_of("/t", "/c", 0), refusal("/c", "/t", TRACER_TIMEOUT));
  assert_answers(client, subscribe_to("/t", "/s"), result("/s", "/t"));
  assert_answers(client, clear_slot("/t", 0), result("/c", "/t"));
}

TEST(a_writer_creates_vertices_only_where_the_application_subscribes) {
  auto& served = own<served_t>();
  tracer_sub_t* sub = served.node.subscribe("/inbox");
  const peer_t& client = served.new_client();
  assert_answers(client, write_of("/t/new", "x"), refusal("/c", "/t/new", TRACER_NOT_FOUND));
  assert_answers(client, write_of("/inbox/a/b", "x"), result("/c", "/inbox/a/b"));
  assert_bytes_equal(take(sub).path, "/inbox/a/b");

  // A peer's own subscription opens nothing.
  assert_answers(client, subscribe_to("/t", "/s"), result("/s", "/t"));
  assert_answers(client, write_of("/t/new", "x"), refusal("/c", "/t/new", TRACER_NOT_FOUND));
}

TEST(only_an_admin_clears_anothers_subscription) {
  auto& served = own<served_t>();
  const peer_t& owner = served.new_client();
  const peer_t& writer = served.new_client();
  const peer_t& admin = own<peer_t>(served.node.listen("/admin", "?allow=admin"));
  assert_answers(owner, subscribe_to("/t", "/s"), result("/s", "/t"));
  assert_answers(writer, clear_slot("/t", 0), refusal("/c", "/t", TRACER_DENIED));
  served.node.publish("/t", "two");
  assert_receives(owner, delivery("/s", "two"));
  assert_answers(admin, clear_slot("/t", 0), result("/c", "/t"));
  served.node.publish("/t", "three");
  owner.expect_nothing_pending();
}

TEST(records_may_be_split_joined_or_empty) {
  const peer_t& client = own<served_t>().new_client();
  const std::string question = record(read_of("/t"));
  for (const char byte : question) client.send_raw({&byte, 1});
  client.send_raw(record("") + question + record("") + question);
  for (int n = 0; n < 3; ++n) assert_receives(client, result("/c", "/t", value("one")));
}

TEST(a_malformed_frame_is_dropped_and_the_connection_goes_on) {
  const peer_t& client = own<served_t>().new_client();
  const std::string good = write_of("/t", "two");
  std::string bad_crc = tlv(kFwd, 0x50, good.substr(4));
  bad_crc.back() ^= 1;
  for (std::size_t size = 1; size < good.size(); ++size) client.send(good.substr(0, size));
  for (const std::string& frame :
       {good + '\0', good + good, bad_crc, tlv(kFwd, 0x41, good.substr(4)), value("x"),
        request(kWrite, "/t", "/c", nest(0xC0, {hex("01 00 0900")})),
        result("/t", "/c", value("unasked"))}) {
    client.send(frame);
  }
  assert_answers(client, read_of("/t"), result("/c", "/t", value("one")));
}

TEST(an_oversized_or_unfinished_frame_costs_only_its_senders_connection) {
  auto& served = own<served_t>();
  const peer_t& bystander = served.new_client();
  assert_answers(bystander, subscribe_to("/t", "/s"), result("/s", "/t"));
  for (const std::uint32_t length : {std::uint32_t{kMaxFrame + 1}, UINT32_MAX}) {
    peer_t& sender = served.new_client();
    sender.send_raw(little_endian(length));
    sender.expect_close();
  }
  peer_t& quitter = served.new_client();
  quitter.send_raw(record(write_of("/t", std::string(100'000, 'x'))).substr(0, 50'000));
  quitter.hang_up();

  assert_answers(served.new_client(), write_of("/t", "two"), result("/c", "/t"));
  assert_receives(bystander, delivery("/s", "two"));
}

TEST(a_frame_of_exactly_the_limit_is_accepted) {
  auto& served = own<served_t>();
  const std::size_t envelope = write_of("/t", std::string(70'000, 'x')).size() - 70'000;
  const std::string largest(kMaxFrame - envelope, 'x');
  assert_answers(served.new_client(), write_of("/t", largest), result("/c", "/t"));
  assert_true(served.node.stored("/t") == largest);
}

TEST(damaged_requests_never_disturb_another_client) {
  auto& served = own<served_t>();
  served.node.publish("/other/quiet", "same");
  const peer_t& bystander = served.new_client();
  const peer_t& sender = served.new_client();
  const std::array frames{read_of("/t", field("children")),
                          write_of("/t", "x"),
                          await_of("/t", "/a", 1000),
                          subscribe_to("/t", "/s"),
                          clear_slot("/t", 0),
                          refusal("/t", "/s", TRACER_INVALID_PATH)};
  std::mt19937 random(6);
  for (int round = 0; round < 3000; ++round) {
    std::string frame = frames[random() % frames.size()];
    const std::size_t at = random() % frame.size();
    frame[at] = static_cast<char>(frame[at] ^ (1 << (random() % 8)));
    sender.send(frame);
  }
  sender.send(request(kRead, "/other/quiet", "/last"));
  // Whatever the damaged ones were answered with is a well-formed frame.
  for (std::string frame; frame != result("/last", "/other/quiet", value("same"));) {
    frame = sender.receive();
    assert_ok(tracer_tlv_check(frame.data(), frame.size()));
  }
  assert_answers(bystander, read_of("/other/quiet"), result("/c", "/other/quiet", value("same")));
}

}  // namespace
}  // namespace tr::test
