#include <algorithm>
#include <array>
#include <cstdio>

#include "conformance/plain_server.hpp"

// The tools against plain v1 peers, which fail the test on any byte of an extension.
namespace tr::test {
namespace {

using namespace v1;

/// A tool, with what it prints on either stream.
class tool_t {
 public:
  explicit tool_t(const std::string& command)
      // NOLINTNEXTLINE(cert-env33-c)
      : output_(popen(("timeout 20 " + command + " 2>&1").c_str(), "re"), pclose) {}

  std::string line() {
    std::array<char, 512> text{};
    return std::fgets(text.data(), text.size(), output_.get()) ? text.data() : "";
  }

  /// The rest of its output, and a word more if it failed.
  std::string finish() {
    std::string all;
    for (std::string next = line(); !next.empty(); next = line()) all += next;
    return pclose(output_.release()) == 0 ? all : all + "failed";
  }

  std::uint16_t port() {
    const std::string announcement = line();
    return static_cast<std::uint16_t>(std::stoi(announcement.substr(announcement.rfind(':') + 1)));
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> output_;
};

/// Serves a tool until it hangs up.
std::string serve(plain_server_t& server, const std::string& command) {
  auto& tool = own<tool_t>(command + " -c " + server.listener.url());
  server.accept();
  server.serve_until_closed();
  return tool.finish();
}

TEST(the_tools_dial_a_plain_server) {
  auto& server = own<plain_server_t>();
  server.vertices["/t"];
  assert_string_equal(serve(server, "seq 3 | tracer-pub /t").c_str(), "");
  assert_true(server.vertices["/t"].written == std::vector({value("1"), value("2"), value("3")}));
  assert_string_equal(serve(server, "tracer-sub --get /t").c_str(), "3\n");
  assert_string_equal(serve(server, "tracer-sub --current -v -C 1 /t").c_str(), "/t 3\n");
  const std::string refused = serve(server, "tracer-pub /none 1");
  assert_true(refused.contains("/none") && refused.ends_with("failed"));
}

TEST(a_plain_client_subscribes_to_a_publishing_tool) {
  auto& tool = own<tool_t>("tracer-pub --listen tcp://:0 --wait-for 1 /t one");
  auto& client = own<peer_t>(tool.port());
  const std::string subscribe =
      request(kWrite, "/t", "/c", nest(kSubscriber, {path("/c")}), field("subscribers"));
  std::string first;
  do {
    client.send(subscribe);
    first = client.receive();
  } while (first == refusal("/c", "/t", -0x20));
  // The tool may publish as soon as the subscription is there, ahead of its acknowledgement.
  const std::string second = client.receive();
  assert_true(std::minmax(first, second) == std::minmax(result("/c", "/t"), delivery("/c", "one")));
  client.expect_close();
  assert_false(tool.finish().ends_with("failed"));
}

TEST(a_plain_client_writes_to_a_subscribing_tool) {
  auto& tool = own<tool_t>("tracer-sub --listen tcp://:0 --ready -v -C 2 /t");
  auto& client = own<peer_t>(tool.port());
  assert_true(tool.line().contains("ready"));
  client.send(request(kWrite, "/t", "/c", value("one")));
  assert_bytes_equal(client.receive(), result("/c", "/t"));
  client.send(delivery("/t/u", "two"));
  client.expect_close();
  assert_string_equal(tool.finish().c_str(), "/t one\n/t/u two\n");
}

}  // namespace
}  // namespace tr::test
