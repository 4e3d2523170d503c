#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "links/site.hpp"
#include "links/web_peer.hpp"
#include "support/v1.hpp"

// A ws:// dialler against a server that the test plays.
namespace tr::test {
namespace {

std::string accept_key_for(const std::string& request) {
  const std::string key = request.substr(request.find("Sec-WebSocket-Key: ") + 19, 24);
  const std::string command = "openssl sha1 -binary <" +
                              file_holding(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11") +
                              " | openssl base64";
  FILE* output = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
  std::string accept(28, 0);
  assert_int_equal(fread(accept.data(), 1, accept.size(), output), accept.size());
  pclose(output);
  return accept;
}

struct dialled_t {
  explicit dialled_t(const std::string& options = "") {
    assert_ok(tracer_connect(node.get(), "/far", dial_url("ws", listener.port(), options).c_str()));
    listener.accept(server);
    request = server.receive_head();
  }
  void grant() const {
    server.send_raw(
        "HTTP/1.1 101 OK\r\nupgrade: websocket\r\nconnection: upgrade\r\nSEC-WEBSOCKET-ACCEPT:" +
        accept_key_for(request) + " \r\n\r\n");
  }
  /// Writes that go unacknowledged for a second are followed by probes.
  [[nodiscard]] ws_frame_t receive_past_probes() const {
    ws_frame_t frame = server.receive_frame();
    while (frame.payload.contains("~q")) frame = server.receive_frame();
    return frame;
  }
  [[nodiscard]] bool is_down_with(const std::string& cause) const {
    return tracer_wait_link(node.get(), "/far", 0) == TRACER_LINK_DOWN &&
           std::string(tracer_last_error()).contains(cause);
  }

  site_t node;
  listener_t listener;
  web_peer_t server;
  std::string request;
};

TEST(a_dialler_asks_for_nothing_extra_and_masks_every_frame_anew) {
  auto& link = own<dialled_t>("path=/ws");
  assert_true(link.request.starts_with("GET /ws HTTP/1.1\r\n"));
  assert_contains(link.request,
                  "\r\nHost: 127.0.0.1:" + std::to_string(link.listener.port()) + "\r\n");
  assert_false(link.request.contains("Origin"));
  assert_false(link.request.contains("Protocol") || link.request.contains("Extensions"));
  link.grant();
  assert_ok(tracer_wait_link(link.node.get(), "/far", kDeadlineNs));

  std::string last_mask;
  for (const std::size_t size : {1, 200, 70'000, 600'000}) {
    const std::string payload(size, 'v');
    link.node.publish("/far/t", payload);
    const ws_frame_t frame = link.receive_past_probes();
    assert_int_equal(frame.first_byte, kFinal | kBinary);
    assert_true(frame.payload.ends_with(v1::value(payload)));
    assert_int_equal(frame.mask.size(), 4);
    assert_true(std::exchange(last_mask, frame.mask) != frame.mask);
  }
  link.server.send_raw("\x89\x02hi");
  assert_true(link.receive_past_probes().payload == "hi");
}

TEST(an_answer_that_is_no_websocket_is_named) {
  auto& missing = own<dialled_t>();
  missing.server.send_raw("HTTP/1.1 404 Not Found\r\n\r\n");
  await_that(missing.is_down_with("HTTP 404 Not Found"));
  auto& wrong = own<dialled_t>();
  wrong.server.send_raw(
      "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: "
      "x\r\n\r\n");
  await_that(wrong.is_down_with("handshake is wrong (HS: Accept hash wrong)"));
}

TEST(neither_a_redirection_nor_a_proxy_leads_elsewhere) {
  auto& elsewhere = own<listener_t>();
  const std::string address = "127.0.0.1:" + std::to_string(elsewhere.port());
  setenv("http_proxy", address.c_str(), 1);
  auto& link = own<dialled_t>();
  unsetenv("http_proxy");
  assert_true(link.request.starts_with("GET / "));
  link.server.send_raw("HTTP/1.1 302 Found\r\nLocation: http://" + address + "/\r\n\r\n");
  await_that(link.is_down_with("HTTP 302"));
  assert_false(elsewhere.is_readable({}));
}

TEST(a_handshake_under_way_survives_a_fork) {
  auto& link = own<dialled_t>();
  const pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
  link.grant();
  assert_ok(tracer_wait_link(link.node.get(), "/far", kDeadlineNs));
}

TEST(a_token_in_the_environment_goes_to_no_server_that_has_not_asked) {
  setenv("TRACER_TOKEN", "sesame", 1);
  auto& link = own<dialled_t>();
  unsetenv("TRACER_TOKEN");
  link.grant();
  link.node.publish("/far/t", "first");
  assert_true(link.server.receive_message().ends_with("first"));
}

TEST(a_link_with_a_token_is_up_only_once_the_server_has_gone_past_it) {
  auto& link = own<dialled_t>("token_file=" + file_holding("sesame\r\n"));
  link.grant();
  assert_true(link.server.receive_message() == "sesame");
  assert_int_equal(link.server.receive_frame().first_byte, kFinal | kPing);
  link.server.send_raw("\x82\x02ok\x89\x01?");
  assert_true(link.server.receive_frame().payload == "?");
  assert_true(link.is_down_with(""));
  link.server.send_raw(hex("8a00"));
  assert_ok(tracer_wait_link(link.node.get(), "/far", kDeadlineNs));
}

TEST(a_dialler_whose_access_is_withdrawn_stops) {
  auto& link = own<dialled_t>();
  link.grant();
  link.server.send_raw(hex("8802 1133"));
  await_that(link.is_down_with("access was withdrawn"));
  assert_false(link.listener.is_readable(std::chrono::milliseconds(100)));
}

}  // namespace
}  // namespace tr::test
