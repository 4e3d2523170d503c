#include <random>

#include "links/site.hpp"
#include "links/web_peer.hpp"
#include "support/v1.hpp"

// A ws:// listener against a client that the test plays.
namespace tr::test {
namespace {

using namespace v1;

constexpr std::size_t kMaxFrame = 200'000;

struct served_t {
  explicit served_t(const std::string& options = "") : port(node.serve(listen_url("ws", options))) {
    node.publish("/t", "one");
  }
  static tracer_node_options_t limited() {
    auto options = TRACER_NODE_OPTIONS_INIT;
    options.max_frame = kMaxFrame;
    return options;
  }
  web_peer_t& open_socket() const {
    auto& peer = own<web_peer_t>(port);
    peer.upgrade();
    return peer;
  }
  std::string head_for(const std::string& request) const {
    auto& peer = own<web_peer_t>(port);
    peer.send_raw(request);
    return peer.receive_head();
  }
  int code_for(const std::string& request) const { return std::stoi(head_for(request).substr(9)); }
  int upgrade_code(const std::string& host, const std::string& origin = "") const {
    return code_for(upgrade_request("Host: " + host + "\r\n" +
                                    (origin.empty() ? "" : "Origin: " + origin + "\r\n")));
  }
  std::string ask(const std::string& line) const {
    auto& peer = own<web_peer_t>(port);
    peer.send_raw(line + " HTTP/1.1\r\nHost: localhost\r\n\r\n");
    return peer.receive_to_end();
  }

  site_t node{limited()};
  std::uint16_t port;
};

std::string read_frame() { return request(kRead, "/t", "/c"); }
std::string write_frame(std::string_view bytes) {
  return request(kWrite, "/t", "/c", value(bytes));
}

TEST(a_message_may_follow_the_head_directly) {
  auto& peer = own<web_peer_t>(own<served_t>().port);
  peer.send_raw(upgrade_request() + ws_frame(kFinal | kBinary, read_frame()));
  assert_contains(peer.receive_head(), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
  assert_bytes_equal(peer.receive_message(), result("/c", "/t", value("one")));
}

TEST(messages_survive_any_fragments_and_any_cuts) {
  const web_peer_t& peer = own<served_t>().open_socket();
  std::mt19937 random(7);
  for (int round = 0; round < 300; ++round) {
    std::string payload(round % 50 == 0 ? 65'490 + (round / 5) : round, 0);
    for (char& byte : payload) byte = static_cast<char>(random());
    const std::string message = write_frame(payload);
    std::string stream =
        ws_frame(kText, "ign") + ws_frame(kFinal, "ored") + ws_frame(kFinal, "stray");
    for (std::size_t at = 0, fragments = 1 + (random() % 3); fragments-- > 0;) {
      const std::size_t size = fragments == 0 ? message.size() - at : 1 + (random() % 8);
      stream += ws_frame((fragments == 0 ? kFinal : 0) | (at == 0 ? kBinary : 0),
                         message.substr(at, size));
      stream += ws_frame(kFinal | kPong, "unasked");
      at += size;
    }
    for (std::size_t at = 0, size = 0; at < stream.size(); at += size) {
      size = 1 + (random() % (1 + (stream.size() / 3)));
      peer.send_raw(stream.substr(at, size));
      (void)peer.is_readable(std::chrono::milliseconds(round % 10 == 0 ? 1 : 0));
    }
    assert_bytes_equal(peer.receive_message(), result("/c", "/t"));
    peer.send_message(read_frame());
    assert_true(peer.receive_message() == result("/c", "/t", value(payload)));
  }
}

TEST(the_frame_limit_is_inclusive_and_covers_fragments) {
  auto& served = own<served_t>();
  const std::size_t overhead = write_frame(std::string(70'000, 'x')).size() - 70'000;
  web_peer_t& peer = served.open_socket();
  peer.send_message(write_frame(std::string(kMaxFrame - overhead, 'x')));
  assert_bytes_equal(peer.receive_message(), result("/c", "/t"));

  for (const std::string& too_much :
       {ws_header(kFinal | kBinary, kMaxFrame + 1), ws_header(kFinal | kBinary, UINT64_MAX),
        ws_frame(kBinary, "x") + ws_header(kFinal, kMaxFrame)}) {
    web_peer_t& greedy = served.open_socket();
    greedy.send_raw(too_much);
    greedy.expect_close_code(1009);
  }
}

TEST(a_framing_error_closes_the_connection) {
  auto& served = own<served_t>();
  for (const std::string& bad :
       {ws_header(kFinal | 3, 0), ws_header(kFinal | 11, 0), ws_header(kPing, 0),
        ws_header(kFinal | kPing, 126), ws_header(kFinal | 0x40 | kBinary, 0),
        ws_frame(kBinary, "a") + ws_header(kFinal | kBinary, 0)}) {
    web_peer_t& peer = served.open_socket();
    peer.send_raw(bad);
    peer.expect_close_code(1002);
  }
}

TEST(only_own_and_listed_origins_are_let_in) {
  auto& served = own<served_t>("origin=https://App.example:443/,http://localhost:5173");
  assert_int_equal(served.upgrade_code("localhost:81", "http://localhost:81"), 101);
  assert_int_equal(served.upgrade_code("localhost:81", "https://app.example"), 101);
  assert_int_equal(served.upgrade_code("localhost:81", "http://localhost:5173"), 101);
  for (const char* foreign :
       {"http://localhost:82", "https://localhost:81", "http://localhost", "null",
        "http://app.example", "https://app.example.other.example", "file://"}) {
    assert_int_equal(served.upgrade_code("localhost:81", foreign), 403);
  }
  await_that(served.node.has("the page's origin is not"));
}

TEST(a_loopback_listener_refuses_a_foreign_host) {
  auto& served = own<served_t>("origin=https://proxy.example");
  for (const char* host : {"LocalHost", "127.0.0.1:1", "127.3.2.1", "[::1]:7", "proxy.example"}) {
    assert_int_equal(served.upgrade_code(host), 101);
  }
  for (const std::string host : {"other.example", "127.0.0.1.other.example",
                                 "localhost.other.example", "[::1].other.example"}) {
    assert_int_equal(served.upgrade_code(host, "http://" + host), 403);
    assert_int_equal(served.code_for("GET / HTTP/1.1\r\nHost: " + host + "\r\n\r\n"), 403);
  }
  assert_int_equal(served.code_for("GET / HTTP/1.0\r\n\r\n"), 403);
}

TEST(a_bad_head_is_refused_and_the_listener_carries_on) {
  auto& served = own<served_t>();
  const std::string host = "Host: localhost\r\n";
  assert_int_equal(
      served.code_for(upgrade_request(host + "Cookie: " + std::string(16'000, 'c') + "\r\n")), 101);
  for (const std::string& bad :
       {upgrade_request(host + "Cookie: " + std::string(16'384, 'c') + "\r\n"),
        record(read_frame()), std::string("NONSENSE\r\n\r\n"),
        "GET /%zz HTTP/1.1\r\n" + host + "\r\n", "GET /a%00b HTTP/1.1\r\n" + host + "\r\n",
        "GET / HTTP/1.1\r\n" + host + "Upgrade: websocket\r\nConnection: Upgrade\r\n\r\n",
        "GET / HTTP/1.1\r\n" + host + "Upgrade: h2c\r\nConnection: Upgrade\r\n\r\n",
        "POST / HTTP/1.1\r\n" + host + "Content-Length: 9\r\n\r\n"}) {
    assert_in_range(served.code_for(bad), 400, 499);
  }
  served.open_socket();
}

TEST(no_damaged_head_upsets_the_listener) {
  auto& served = own<served_t>();
  std::mt19937 random(11);
  for (int round = 0; round < 400; ++round) {
    std::string head = upgrade_request("Host: localhost\r\nOrigin: http://other.example\r\n");
    const std::size_t after_origin = head.find("Upgrade");
    const std::size_t at = round % 2 == 0
                               ? random() % 14
                               : after_origin + (random() % (head.size() - after_origin - 4));
    head[at] = static_cast<char>(random());
    assert_in_range(served.code_for(head), 400, 599);
  }
  served.open_socket();
}

TEST(the_first_message_is_the_token) {
  auto& served = own<served_t>("tokens=" + file_holding("sesame ali read\n"));
  web_peer_t& welcome = served.open_socket();
  welcome.send_message("sesame");
  welcome.send_message(read_frame());
  assert_bytes_equal(welcome.receive_message(), result("/c", "/t", value("one")));

  for (const std::string& wrong :
       {std::string("sesam"), std::string("sesamesesame"), std::string(), read_frame()}) {
    web_peer_t& stranger = served.open_socket();
    stranger.send_raw(ws_frame(kFinal | kBinary, wrong) + ws_frame(kFinal | kBinary, "sesame") +
                      ws_frame(kFinal | kBinary, read_frame()));
    stranger.expect_close_code(4401);
  }
  web_peer_t& greedy = served.open_socket();
  greedy.send_raw(ws_header(kFinal | kBinary, 4097));
  greedy.expect_close_code(1009);
  assert_int_equal(served.node.count("connected to"), 1);
}

void answer(void*, const tracer_http_request_t* request, tracer_http_response_t* response) {
  const std::string path = request->path;
  std::string body = std::string(request->method) + " " + path + " " + request->query;
  if (path == "/missing") return;
  if (path == "/large") body.assign(20 << 20, 'x');
  if (path == "/bad") {
    body = tracer_status_name(tracer_http_respond(response, 200, "a\r\nset-cookie: b", "", 0));
    body += tracer_status_name(tracer_http_respond(response, 101, "text/plain", "", 0));
  }
  tracer_http_respond(response, 200, "text/plain", body.data(), body.size());
  tracer_http_respond(response, 500, "text/plain", "again", 5);
}

TEST(a_handler_answers_plain_http) {
  auto& served = own<served_t>();
  assert_true(served.ask("GET /").starts_with("HTTP/1.1 404"));
  assert_ok(tracer_serve_http(served.node.get(), "/in", answer, nullptr));

  const std::string page = served.ask("GET /x/../../a%20b?c=%26&d");
  assert_true(page.starts_with("HTTP/1.1 200"));
  assert_contains(page, "content-type: text/plain\r\n");
  assert_contains(page, "content-length: 16\r\n");
  assert_true(page.ends_with("\r\n\r\nGET /a b c=%26&d"));
  const std::string head = served.ask("HEAD /a");
  assert_contains(head, "content-length: 8\r\n");
  assert_true(head.ends_with("\r\n\r\n"));
  assert_true(served.ask("GET /missing").starts_with("HTTP/1.1 404"));
  assert_true(served.ask("GET /large").ends_with("\r\n\r\n" + std::string(20 << 20, 'x')));
  const std::string refused = tracer_status_name(TRACER_INVALID_ARGUMENT);
  assert_true(served.ask("GET /bad").ends_with("\r\n\r\n" + refused + refused));
  served.open_socket();
}

TEST(a_handler_is_set_once_and_only_on_a_websocket_listener) {
  auto& served = own<served_t>();
  tracer_node_t* node = served.node.get();
  assert_ok(tracer_serve_http(node, "/in", answer, nullptr));
  assert_status(tracer_serve_http(node, "/in", answer, nullptr), TRACER_IN_USE);
  assert_status(tracer_serve_http(node, "/none", answer, nullptr), TRACER_NOT_FOUND);
  served.node.serve(listen_url("tcp"), "/tcp");
  assert_status(tracer_serve_http(node, "/tcp", answer, nullptr), TRACER_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace tr::test
