#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "links/site.hpp"
#include "support/v1.hpp"

// Headless Chromium's own WebSocket, on a page that the node serves.
namespace tr::test {
namespace {

using namespace v1;

// The test encodes its frames for it, and it writes back what it received.
constexpr std::string_view kPage = R"(<!doctype html><script>
const asked = new URLSearchParams(location.search);
const frame = name => Uint8Array.from(asked.get(name).match(/../g), x => parseInt(x, 16));
const text = bytes => new TextDecoder().decode(bytes);
const own = new WebSocket(`ws://${location.host}`);
own.binaryType = 'arraybuffer';
const write = (name, bytes) => own.send(new Blob([frame(name), bytes]));
const until = ending => new Promise(resolve => {
  own.onmessage = ({data}) => text(data).endsWith(ending) && resolve(data);
});
own.onopen = async () => {
  own.send(new TextEncoder().encode('sesame'));
  own.send(frame('read'));
  write('echo_read', (await until('stored')).slice(-6));
  own.send(frame('subscribe'));
  write('echo_large', (await until('.end')).slice(-1000000));
  const foreign = new WebSocket(`ws://127.0.0.1:${asked.get('foreign')}`);
  foreign.onopen = () => write('verdict', 'let in!');
  foreign.onerror = () => write('verdict', 'refused');
};
</script>)";

std::string find_chromium() {
  std::istringstream path(std::getenv("PATH") ? std::getenv("PATH") : "");
  for (std::string folder; std::getline(path, folder, ':');) {
    if (access((folder + "/chromium").c_str(), X_OK) == 0) return folder + "/chromium";
  }
  return "";
}

class browser_t {
 public:
  explicit browser_t(const std::string& url) {
    std::vector<std::string> words = {find_chromium(),
                                      "--headless",
                                      "--disable-gpu",
                                      "--disable-quic",
                                      "--no-first-run",
                                      "--disable-background-networking",
                                      "--disable-component-update",
                                      "--disable-sync",
                                      "--no-proxy-server",
                                      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                                      "--user-data-dir=" + temporary_folder(),
                                      url};
    if (geteuid() == 0) words.emplace_back("--no-sandbox");
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t at = 0; at < words.size(); ++at) arguments[at] = words[at].data();
    posix_spawnattr_t own_group;
    posix_spawnattr_init(&own_group);
    posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
    assert_int_equal(
        posix_spawn(&pid_, arguments[0], nullptr, &own_group, arguments.data(), environ), 0);
  }
  browser_t(const browser_t&) = delete;
  browser_t& operator=(const browser_t&) = delete;
  ~browser_t() {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_ = 0;
};

/// A write of `size` bytes, up to where they start.
std::string write_head(const std::string& path, std::size_t size) {
  const std::string whole = request(kWrite, path, "/page", value(std::string(size, 0)));
  return to_hex(whole.substr(0, whole.size() - size));
}

TEST(a_page_reads_subscribes_and_writes_and_is_refused_by_another_origin) {
  auto& node = own<site_t>();
  const std::uint16_t port =
      node.serve(listen_url("ws", "tokens=" + file_holding("sesame page write")));
  const auto serve_page = [](void*, const tracer_http_request_t*, tracer_http_response_t* out) {
    tracer_http_respond(out, 200, "text/html", kPage.data(), kPage.size());
  };
  assert_ok(tracer_serve_http(node.get(), "/in", serve_page, nullptr));
  auto& foreign = own<site_t>();
  node.publish("/t", "stored");
  node.vertex("/s");
  node.vertex("/echo");
  tracer_sub_t* echoes = node.subscribe("/echo");
  std::string large;
  while (large.size() < 1'000'000) large += std::to_string(large.size());
  large.replace(1'000'000 - 4, std::string::npos, ".end");

  own<browser_t>("http://127.0.0.1:" + std::to_string(port) +
                 "/?read=" + to_hex(request(kRead, "/t", "/page")) + "&subscribe=" +
                 to_hex(request(kWrite, "/s", "/page", nest(kSubscriber, {path("/page")}),
                                field("subscribers"))) +
                 "&echo_read=" + write_head("/echo", 6) + "&echo_large=" +
                 write_head("/echo", large.size()) + "&verdict=" + write_head("/echo", 7) +
                 "&foreign=" + std::to_string(foreign.serve(listen_url("ws"))));
  assert_ok(tracer_wait_subscribers(node.vertex("/s"), 1, 5 * kDeadlineNs));
  assert_true(take(echoes).bytes == "stored");
  node.publish("/s", large);
  assert_true(take(echoes).bytes == large);
  assert_true(take(echoes).bytes == "refused");
  await_that(foreign.has("the page's origin is not"));
  assert_false(foreign.has("connected to"));
}

}  // namespace
}  // namespace tr::test

int main(int argc, char** argv) {
  if (!tr::test::find_chromium().empty()) return tr::test::run_registered(argc, argv);
  print_message("skipped: there is no chromium on PATH\n");
  return tr::test::kSkipped;
}
