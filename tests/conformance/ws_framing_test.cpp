#include "conformance/data.hpp"
#include "links/site.hpp"
#include "links/web_peer.hpp"

// The one transcript whose bytes are a WebSocket's.
namespace tr::test {
namespace {

std::filesystem::path transcript_file() {
  const char* data = std::getenv("TRACER_CONFORMANCE_DATA");
  return std::filesystem::path(data ? data : "../shared") / "transcripts/ws-framing.json";
}

void expect_upgrade(const web_peer_t& peer, const std::string& recorded) {
  const std::string head = peer.receive_head();
  assert_true(head.starts_with("HTTP/1.1 101 "));
  assert_contains(head, recorded.substr(recorded.rfind(": "), 30) + "\r\n");  // the accept key
  assert_false(strcasestr(head.c_str(), "sec-websocket-protocol"));
}

TEST(ws_framing) {
  const json_t transcript = read_json(transcript_file());
  const json_t& setup = transcript.at("nodes").at("A");
  auto& node = own<site_t>();
  for (const json_t& vertex : setup.at("vertices")) {
    node.publish(vertex.at("path"), hex(vertex.at("value").get<std::string>()).substr(4));
  }
  auto& peer = own<web_peer_t>(node.serve("ws://127.0.0.1:0", setup.at("links").at(0).at("mount")));

  for (const json_t& step : transcript.at("steps")) {
    const std::string expected = hex(step.value("expect", ""));
    if (step.contains("send")) {
      peer.send_raw(hex(step.at("send").get<std::string>()));
    } else if (expected.starts_with("HTTP")) {
      expect_upgrade(peer, expected);
    } else if (!expected.empty()) {
      assert_bytes_equal(peer.receive_raw(expected.size()), expected);
    } else if (step.contains("expect_nothing")) {
      peer.send_raw(ws_frame(kFinal | kPing, ""));  // whatever was sent would come before the pong
      assert_int_equal(peer.receive_frame().first_byte, kFinal | kPong);
    } else {
      assert_true(step.contains("expect_close"));
      peer.expect_close_code(1000);
    }
  }
  assert_false(peer.is_open());
}

}  // namespace
}  // namespace tr::test

int main(int argc, char** argv) {
  if (!std::filesystem::exists(tr::test::transcript_file())) return tr::test::kSkipped;
  return tr::test::run_registered(argc, argv);
}
