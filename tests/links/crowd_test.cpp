#include <sys/resource.h>
#include <sys/socket.h>

#include "links/site.hpp"
#include "links/web_peer.hpp"
#include "support/v1.hpp"

// Many clients, and connections that only take up room.
namespace tr::test {
namespace {

using namespace v1;
using std::chrono::milliseconds;

site_t& node_with(std::uint32_t max_peers, std::int64_t handshake_timeout_ns = 0) {
  auto options = TRACER_NODE_OPTIONS_INIT;
  options.max_peers = max_peers;
  options.handshake_timeout_ns = handshake_timeout_ns;
  return own<site_t>(options);
}
site_t& impatient_node() { return node_with(0, 300'000'000); }

void allow_descriptors(rlim_t count) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, count);
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) _skip(__FILE__, __LINE__);
}

/// Sends a byte at a time, and fails the test unless the node speaks or closes before the last.
void dribble_until_shed(const peer_t& peer) {
  for (int sent = 0; sent < 900; ++sent) {
    if (peer.is_readable(milliseconds(20))) return;
    send(peer.fd(), "x", 1, MSG_NOSIGNAL);
  }
  fail_with(std::string("a dribbling connection was kept"));
}

void serve_a_crowd(const char* scheme) {
  constexpr std::uint32_t kClients = 2000;
  constexpr std::uint32_t kRoom = 50;
  constexpr std::uint32_t kIdlers = 100;
  allow_descriptors(5000);
  site_t& server = node_with(kClients + kRoom);
  const std::uint16_t port = server.serve(listen_url(scheme));
  auto& clients = own<site_t>();
  std::vector<tracer_sub_t*> subs;
  for (std::uint32_t at = 0; at < kClients; ++at) {
    const std::string mount = "/c" + std::to_string(at);
    clients.connect(mount, dial_url(scheme, port));
    subs.push_back(clients.subscribe(mount + "/s"));
  }
  assert_ok(tracer_wait_subscribers(server.vertex("/s"), kClients, kDeadlineNs));

  for (int round = 0; round < 5; ++round) {
    peer_t& first_idler = own<peer_t>(port);
    for (std::uint32_t at = 1; at < kIdlers; ++at) {
      const peer_t& idler = own<peer_t>(port);
      if (at % 2 == 0) idler.send_raw(scheme == std::string("ws") ? "G" : "\x16");
    }
    server.publish("/s", std::to_string(round));
    for (tracer_sub_t* sub : subs) assert_true(take(sub).bytes == std::to_string(round));
    first_idler.expect_close();
  }
  auto& latecomer = own<site_t>();
  latecomer.connect("/far", dial_url(scheme, port));
  assert_true(latecomer.fetch("/far/s") == "4");
  assert_false(clients.has("lost"));
}

TEST(tcp_serves_2000_subscribers_among_idlers) { serve_a_crowd("tcp"); }
TEST(ws_serves_2000_subscribers_among_idlers) { serve_a_crowd("ws"); }
TEST(tls_serves_2000_subscribers_among_idlers) { serve_a_crowd("tls"); }

TEST(a_listener_full_of_real_clients_refuses_the_next) {
  for (const char* scheme : kStreamSchemes) {
    site_t& server = node_with(2);
    const std::uint16_t port = server.serve(listen_url(scheme));
    server.publish("/t", "one");
    auto& clients = own<site_t>();
    for (const std::string mount : {"/a", "/b"}) {
      clients.connect(mount, dial_url(scheme, port));
      clients.fetch(mount + "/t");
    }
    own<peer_t>(port).expect_close();
    assert_true(server.has("its limit of 2 peers"));
    assert_true(clients.fetch("/a/t") == "one" && !clients.has("lost"));
  }
}

TEST(a_handshake_has_a_deadline_that_traffic_does_not_extend) {
  site_t& server = impatient_node();
  const std::uint16_t ws =
      server.serve(listen_url("ws", "tokens=" + file_holding("t s read")), "/ws");
  const std::uint16_t tls = server.serve(listen_url("tls"), "/tls");
  peer_t& silent = own<peer_t>(ws);
  peer_t& silent_too = own<peer_t>(tls);
  auto& tokenless = own<web_peer_t>(ws);
  tokenless.upgrade();
  for (const auto& [port, start] :
       {std::pair(ws, std::string("GET /")), {tls, hex("160301 1000")}}) {
    const peer_t& dribbler = own<peer_t>(port);
    dribbler.send_raw(start);
    dribble_until_shed(dribbler);
  }
  silent.expect_close();
  silent_too.expect_close();
  tokenless.expect_close_code(4408);
}

TEST(a_dialler_gives_up_on_a_server_that_never_answers) {
  for (const char* scheme : kTokenSchemes) {
    impatient_node().expect_refusal(dial_url(scheme, own<listener_t>().port()),
                                    "the handshake took too long");
  }
}

TEST(a_frame_that_does_not_progress_is_shed_and_an_idle_client_is_not) {
  site_t& server = impatient_node();
  const std::uint16_t tcp = server.serve(listen_url("tcp"), "/tcp");
  const peer_t& idle = own<peer_t>(tcp);
  peer_t& stalled = own<peer_t>(tcp);
  stalled.send_raw("\x01");
  const peer_t& dribbler = own<peer_t>(tcp);
  dribbler.send_raw(little_endian(std::uint32_t{100'000}));
  dribble_until_shed(dribbler);
  stalled.expect_close();

  auto& web = own<web_peer_t>(server.serve(listen_url("ws"), "/ws"));
  web.upgrade();
  web.send_raw(ws_header(kFinal | kBinary, 100'000));
  dribble_until_shed(web);
  await_that(server.count("stalled in the middle of a frame") == 3);
  idle.expect_nothing_pending();
}

TEST(a_slow_frame_that_progresses_is_kept) {
  site_t& server = node_with(0, 1'000'000'000);
  server.vertex("/t");
  const peer_t& peer = own<peer_t>(server.serve(listen_url("tcp")));
  const std::string bytes = record(request(kWrite, "/t", "/c", value(std::string(60'000, 'x'))));
  for (std::size_t at = 0; at < bytes.size(); at += 2000) {
    assert_false(peer.is_readable(milliseconds(40)));
    peer.send_raw(bytes.substr(at, 2000));
  }
  assert_bytes_equal(peer.receive(), result("/c", "/t"));
}

}  // namespace
}  // namespace tr::test
