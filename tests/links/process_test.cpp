#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <set>
#include <sstream>

#include "links/site.hpp"

// What links leave alone in the process. The first test must stay first.
namespace tr::test {
namespace {

bool is_loaded(const char* library) {
  std::stringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  return maps.str().contains(library);
}

std::set<int> open_descriptors() {
  std::set<int> open;
  for (int fd = 0; fd < 1024; ++fd) {
    if (fcntl(fd, F_GETFD) >= 0) open.insert(fd);
  }
  return open;
}

void use(site_t& server, site_t& client, const std::string& scheme) {
  server.publish("/t", "one");
  client.connect("/" + scheme, dial_url(scheme, server.serve(listen_url(scheme), "/" + scheme)));
  assert_true(client.fetch("/" + scheme + "/t") == "one");
}

TEST(a_library_is_loaded_only_when_its_scheme_is_used) {
  auto& server = own<site_t>();
  auto& client = own<site_t>();
  use(server, client, "tcp");
  assert_false(is_loaded("libssl") || is_loaded("libwebsockets"));
  use(server, client, "tls");
  assert_true(is_loaded("libssl") && !is_loaded("libwebsockets"));
  use(server, client, "ws");
  assert_true(is_loaded("libwebsockets"));
}

TEST(sigpipe_stays_the_applications) {
  assert_true(std::signal(SIGPIPE, SIG_DFL) != SIG_ERR);
  auto& server = own<site_t>();
  for (const char* scheme : kStreamSchemes) {
    {
      site_t client;
      use(server, client, scheme);
      client.subscribe("/" + std::string(scheme) + "/t");
    }
    for (int count = 0; count < 100; ++count) server.publish("/t", "to nobody");
  }
  assert_true(std::signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}

// Ignoring a signal, however briefly, discards one that is pending.
TEST(sigpipe_is_not_ignored_even_for_a_moment) {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  pthread_kill(pthread_self(), SIGPIPE);
  use(own<site_t>(), own<site_t>(), "ws");
  const timespec no_time{};
  assert_int_equal(sigtimedwait(&broken_pipe, nullptr, &no_time), SIGPIPE);
  pthread_sigmask(SIG_UNBLOCK, &broken_pipe, nullptr);
}

TEST(descriptors_close_on_exec_and_in_a_child_and_none_is_left) {
  const std::set<int> before = open_descriptors();
  {
    site_t server;
    site_t client;
    for (const char* scheme : kStreamSchemes) use(server, client, scheme);
    std::vector<int> sockets;
    for (const int fd : open_descriptors()) {
      if (before.contains(fd)) continue;
      assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
      int type = 0;
      socklen_t size = sizeof type;
      if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0) sockets.push_back(fd);
    }
    assert_int_equal(sockets.size(), 12);

    const pid_t child = fork();
    if (child == 0) {
      for (int fd = 0; fd < 1024; ++fd) {
        if (fcntl(fd, F_GETFD) >= 0 && !before.contains(fd)) _exit(1);
      }
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
  }
  await_that(open_descriptors() == before);
}

TEST(a_token_may_come_from_the_environment) {
  setenv("TRACER_TOKEN", "sesame", 1);
  {
    site_t server;
    site_t client;
    const std::uint16_t port =
        server.serve(listen_url("wss", "tokens=" + file_holding("sesame ali read")));
    client.expect_refusal(dial_url("wss", port, "token_file=" + file_holding("other")),
                          "wrong token");
    client.connect("/far", dial_url("wss", port));
  }
  unsetenv("TRACER_TOKEN");
}

}  // namespace
}  // namespace tr::test
