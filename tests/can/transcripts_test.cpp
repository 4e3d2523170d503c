// Plays the recorded CAN conversations: against the framer alone where a link has no mount, and
// otherwise against a node on the simulated bus.
#include "can/bus.hpp"
#include "conformance/data.hpp"

namespace tr::test::can {
namespace {

constexpr std::chrono::milliseconds kSilence{70};

packet_t read_packet(const json_t& step) {
  return packet_of(std::stoul(step["id"].get<std::string>(), nullptr, 16),
                   hex(step["data"].get<std::string>()), step["fd"].get<bool>());
}

std::string bytes_of(const json_t& digits) { return hex(digits.get<std::string>()); }

void expect_packet(const packet_t& actual, const json_t& step) {
  const packet_t expected = read_packet(step);
  assert_int_equal(actual.id, expected.id);
  assert_int_equal(actual.is_fd, expected.is_fd);
  assert_bytes_equal(as_text(actual.bytes()), as_text(expected.bytes()));
}

void play_on_framer(const json_t& link, const json_t& steps) {
  const auto node = link["node_id"].get<number_t>();
  auto& talker =
      own<talker_t>(net::can::identity_t{.node = node, .sends_fd = link["fd"].get<bool>()},
                    own<std::string>(link.value("path", "")));
  auto& hearer = own<hearer_t>(node);
  packets_t sent = talker.hello();
  std::size_t checked = 0;
  std::size_t received = 0;
  for (const json_t& step : steps) {
    if (step.contains("expect_can")) {
      expect_packet(sent.at(checked++), step["expect_can"]);
    } else if (step.contains("expect_received")) {
      assert_int_equal(hearer.senders.at(received), step["from_node"].get<int>());
      assert_bytes_equal(hearer.frames[received++], bytes_of(step["expect_received"]));
    } else {
      assert_true(checked == sent.size() && received == hearer.frames.size());
      if (step.contains("send_can")) {
        hearer.receiver.receive(read_packet(step["send_can"]), 0);
      } else if (step.contains("transmit")) {
        const json_t& to = step["to_node"];
        sent = talker.say(bytes_of(step["transmit"]),
                          to.is_string() ? net::can::kEveryone : to.get<number_t>());
        checked = 0;
      } else {
        assert_true(step.contains("expect_nothing"));
      }
    }
  }
  assert_true(checked == sent.size() && received == hearer.frames.size());
}

/// The node's packets, less each hello after the first.
class tap_t {
 public:
  explicit tap_t(bus_t& bus) : bus_(bus) {}

  packet_t next() {
    while (kept_.empty()) take_one();
    const packet_t packet = kept_.front();
    kept_.pop_front();
    return packet;
  }
  bool is_quiet() {
    while (bus_.has_packet()) take_one();
    return kept_.empty();
  }

 private:
  void take_one() {
    const packet_t packet = bus_.next();
    if (hello_.size() < 3) {
      hello_.push_back(packet);
    } else if (is_same(packet, hello_[0])) {
      assert_true(is_same(bus_.next(), hello_[1]) && is_same(bus_.next(), hello_[2]));
      return;
    }
    kept_.push_back(packet);
  }
  static bool is_same(const packet_t& a, const packet_t& b) {
    return a.id == b.id && same_bytes(a.bytes(), b.bytes());
  }

  bus_t& bus_;
  packets_t hello_;
  std::deque<packet_t> kept_;
};

void play_on_node(const json_t& setup, const json_t& steps) {
  bus_t& bus = own<bus_t>();
  auto& tap = own<tap_t>(bus);
  log_t& log = own<log_t>();
  node_t& node = own<node_t>(log.options());
  auto& client = own<peer_t>();
  const auto write = [&](const json_t& path, const json_t& value) {
    const std::string frame = bytes_of(value);
    assert_ok(tracer_publish_tlv(node.vertex(path), frame.data(), frame.size()));
  };
  for (const json_t& vertex : setup["vertices"]) write(vertex["path"], vertex["value"]);
  for (const json_t& link : setup["links"]) {
    const std::string mount = link["mount"];
    if (link["kind"] == "can") {
      const std::string url = bus_t::url("allow=admin&node=" + link["node_id"].dump());
      assert_ok(tracer_listen(node.get(), mount.c_str(), url.c_str()));
    } else {
      // The recorded listener is one point-to-point link, so the node dials the test.
      auto& listener = own<listener_t>();
      assert_ok(
          tracer_connect(node.get(), mount.c_str(), (listener.url() + "?allow=admin").c_str()));
      listener.accept(client);
    }
  }

  for (const json_t& step : steps) {
    if (step.contains("expect_can")) {
      expect_packet(tap.next(), step["expect_can"]);
    } else if (step.contains("send_can")) {
      bus.send(read_packet(step["send_can"]));
    } else if (step.contains("send")) {
      client.send(bytes_of(step["send"]));
    } else if (step.contains("expect")) {
      assert_bytes_equal(client.receive(), bytes_of(step["expect"]));
    } else if (step.contains("write")) {
      write(step["write"], step["value"]);
    } else if (step.contains("sleep_ms")) {
      log.expect("is out of reach");
    } else {
      assert_true(step.contains("expect_nothing"));
      assert_false(client.is_readable(kSilence));
      client.expect_nothing_pending();
      assert_true(tap.is_quiet());
    }
  }
  // The recording drops a delivery in silence. Here the next flush tells of it.
  assert_status(tracer_flush(node.get(), kDeadlineNs), TRACER_LINK_DOWN);
  assert_true(tap.is_quiet());
}

void play(const std::filesystem::path& file) {
  const json_t& transcript = own<json_t>(read_json(file));
  const json_t& setup = transcript["nodes"].front();
  if (setup["links"][0].contains("mount")) {
    play_on_node(setup, transcript["steps"]);
  } else {
    play_on_framer(setup["links"][0], transcript["steps"]);
  }
}

}  // namespace
}  // namespace tr::test::can

int main(int /*argc*/, char** argv) {
  std::string pattern = "can-*";
  std::array<char*, 2> arguments{argv[0], pattern.data()};
  return tr::test::run_on_each_file(2, arguments.data(), "transcripts", tr::test::can::play);
}
