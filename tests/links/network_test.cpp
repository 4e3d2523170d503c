#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>

#include "links/site.hpp"

// In a network namespace of its own, whose one device also has an address that is not loopback.
namespace tr::test {
namespace {

constexpr const char* kOutward = "192.0.2.1";

bool configure(const char* device, unsigned long what, ifreq request) {
  std::strncpy(request.ifr_name, device, IFNAMSIZ - 1);
  const int fd = socket(AF_INET, SOCK_DGRAM, 0);
  const bool done = ioctl(fd, what, &request) == 0;
  close(fd);
  return done;
}

bool set_network_up(bool is_up) {
  ifreq request{};
  request.ifr_flags = is_up ? IFF_UP : 0;
  return configure("lo", SIOCSIFFLAGS, request);
}

bool enter_own_network() {
  ifreq request{};
  const sockaddr_in address{AF_INET, 0, {inet_addr(kOutward)}, {}};
  std::memcpy(&request.ifr_addr, &address, sizeof address);
  return (unshare(CLONE_NEWNET) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0) &&
         set_network_up(true) && configure("lo:1", SIOCSIFADDR, request);
}

std::string at_host(std::string url, const std::string& host) {
  return url.replace(url.find("127.0.0.1"), 9, host);
}

TEST(a_loopback_listener_is_reachable_on_no_other_address) {
  for (const char* scheme : kStreamSchemes) {
    for (const char* host : {"", "localhost", "127.0.0.1"}) {
      const std::string url =
          dial_url(scheme, own<site_t>().serve(at_host(listen_url(scheme), host)));
      auto& client = own<site_t>();
      client.expect_refusal(at_host(url, kOutward), "Connection refused");
      client.expect_refusal(at_host(url, "127.0.0.2"), "Connection refused");
      client.connect("/far", url);
    }
  }
}

TEST(any_other_listener_needs_credentials_or_allow) {
  for (const std::string scheme : kStreamSchemes) {
    auto& server = own<site_t>();
    for (const char* host : {"0.0.0.0", "[::]", kOutward}) {
      const std::string url = at_host(listen_url(scheme), host);
      assert_status(tracer_listen(server.get(), "/in", url.c_str()), TRACER_DENIED);
      assert_contains(tracer_last_error(), "?allow=read");
    }
    const bool has_tokens = scheme != "tcp";
    const std::uint16_t port = server.serve(at_host(
        listen_url(scheme, has_tokens ? "tokens=" + file_holding("t s read") : "allow=read"),
        "0.0.0.0"));
    std::string options = has_tokens ? "token_file=" + file_holding("t") : "";
    if (scheme == "tls" || scheme == "wss") options += "&name=localhost";
    own<site_t>().connect("/far", at_host(dial_url(scheme, port, options), kOutward));
  }
}

TEST(a_token_in_the_environment_crosses_no_network_in_the_clear) {
  auto& server = own<site_t>();
  const std::string url =
      dial_url("ws", server.serve(at_host(
                         listen_url("ws", "tokens=" + file_holding("sesame s read")), "0.0.0.0")));
  setenv("TRACER_TOKEN", "sesame", 1);
  own<site_t>().expect_refusal(at_host(url, kOutward), "in the clear");
  assert_false(server.has("connected"));
  own<site_t>().connect("/far", url);
  unsetenv("TRACER_TOKEN");
}

TEST(a_link_cut_with_no_fin_is_noticed_at_both_ends_and_heals) {
  struct pair_t {
    site_t& server = own<site_t>();
    site_t& client = own<site_t>();
    bool is_sending = false;
    tracer_sub_t* sub = nullptr;
  };
  std::vector<pair_t> pairs;
  for (const char* scheme : kStreamSchemes) {
    for (const bool is_sending : {false, true}) {
      pair_t& pair = pairs.emplace_back();
      pair.is_sending = is_sending;
      pair.client.connect("/far", dial_url(scheme, pair.server.serve(listen_url(scheme))));
      pair.sub = pair.client.subscribe("/far/s");
      assert_ok(tracer_wait_subscribers(pair.server.vertex("/s"), 1, kDeadlineNs));
    }
  }
  assert_true(set_network_up(false));
  const auto cut = std::chrono::steady_clock::now();
  for (const pair_t& pair : pairs) {
    if (pair.is_sending) pair.server.publish("/s", "into the void");
  }
  for (const pair_t& pair : pairs)
    await_that(pair.server.has(" left: ") && pair.client.has("lost "));
  print_message("noticed after %.1f s\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - cut).count());

  assert_true(set_network_up(true));
  for (const pair_t& pair : pairs) {
    assert_ok(tracer_wait_subscribers(pair.server.vertex("/s"), 1, kDeadlineNs));
    pair.server.publish("/s", "again");
    assert_true((take(pair.sub).flags & TRACER_SAMPLE_RESUMED) != 0);
  }
}

}  // namespace
}  // namespace tr::test

int main(int argc, char** argv) {
  if (tr::test::enter_own_network()) return tr::test::run_registered(argc, argv);
  print_message("skipped: this user may not make a network namespace\n");
  return tr::test::kSkipped;
}
