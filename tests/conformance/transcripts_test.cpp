#include <thread>

#include "conformance/data.hpp"
#include "conformance/departures.hpp"
#include "conformance/node.hpp"
#include "conformance/owner.hpp"
#include "support/v1.hpp"

// Plays recorded conversations against real nodes, over TCP on loopback, with admin rights.
namespace tr::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr const char* kAdmin = "?allow=admin";
// A step that expects nothing is settled by a round trip where it can be; this covers the rest.
constexpr auto kSilence = 70ms;

std::string payload_of(const std::string& digits) {
  const v1::parts_t tlv = v1::split(hex(digits)).at(0);
  assert_bytes_equal(tlv.whole, v1::value(tlv.body));
  return tlv.body;
}

void require_only(const json_t& object, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(known, key) == 0) fail_with("the player cannot set up or play " + key);
  }
}

class player_t {
 public:
  void set_up(const json_t& transcript) {
    for (const auto& [name, peer] : transcript.at("peers").items()) {
      end_t& end = ends_[name];
      end.is_raw = peer.value("raw", false);
      if (!peer.value("accepts", false)) continue;
      chosen_["port." + name] = v1::little_endian(end.listener.emplace().port());
    }
    for (const auto& [name, node] : transcript.at("nodes").items()) start_node(name, node);
    for (const auto& [name, peer] : transcript.at("peers").items()) {
      if (!peer.contains("link")) continue;
      ends_[name].port = port_of(peer);
      connect(ends_[name]);
    }
  }

  void play(const json_t& step) {
    require_only(
        step, {"note", "peer", "send", "expect", "not_before_ms", "vary", "expect_nothing", "close",
               "connect", "expect_close", "node", "write", "holds", "value", "sleep_ms"});
    if (step.contains("peer")) {
      play_peer(ends_.at(step.at("peer")), step);
    } else if (step.contains("node")) {
      play_node(nodes_.at(step.at("node")), step);
    } else if (step.contains("expect_nothing")) {
      expect_nothing();
    } else {
      std::this_thread::sleep_for(1ms * step.at("sleep_ms").get<int>());
    }
  }

  void expect_nothing() {
    for (const auto& [name, end] : ends_) {
      if (end.peer.is_open() && !end.is_raw) end.peer.expect_nothing_pending();
    }
    std::this_thread::sleep_for(kSilence);
    for (const auto& [name, end] : ends_) {
      if (end.peer.is_open() && end.peer.is_readable(0ms)) {
        fail_with(name + " was sent " + to_hex(end.peer.receive()));
      }
    }
  }

 private:
  struct end_t {
    peer_t peer;
    std::optional<listener_t> listener;  ///< if the node dials this end
    std::uint16_t port = 0;              ///< otherwise, the node's
    bool is_raw = false;
  };

  [[nodiscard]] std::uint16_t port_of(const json_t& place) const {
    return ports_.at({place.at("node"), place.at("link")});
  }

  void start_node(const std::string& name, const json_t& description) {
    require_only(description, {"vertices", "links", "identity", "enforce_acl"});
    std::size_t max_frame = 0;
    for (const json_t& link : description.at("links"))
      max_frame = link.value("max_frame", max_frame);
    node_t& node = nodes_.try_emplace(name, max_frame).first->second;

    for (const json_t& vertex : description.at("vertices")) {
      // A peer cannot tell a stream from a stored value, so the role does not matter.
      require_only(vertex, {"path", "role", "value", "fields", "acl"});
      set_up_vertex(node, vertex);
    }
    if (description.contains("identity")) set_identity(node, description.at("identity"));
    for (const json_t& link : description.at("links")) {
      assert_true(link.at("kind") == "tcp");
      const std::string mount = link.at("mount");
      if (link.at("mode") == "listen") {
        ports_[{name, mount}] = node.listen(mount, kAdmin);
      } else if (const json_t& to = link.at("to"); to.contains("peer")) {
        end_t& end = ends_.at(to.at("peer"));
        node.connect(mount, end.listener->url() + kAdmin);
        connect(end);
      } else {
        node.connect(mount, "tcp://127.0.0.1:" + std::to_string(port_of(to)) + kAdmin);
      }
    }
  }

  static void connect(end_t& end) {
    if (end.listener) {
      end.listener->accept(end.peer);
    } else {
      end.peer.connect(end.port);
    }
    // The node has now named this peer, so names follow the order of connecting.
    end.peer.expect_nothing_pending();
  }

  void play_peer(end_t& end, const json_t& step) {
    if (step.contains("send")) {
      const std::string bytes =
          with_chosen_bytes(hex(step.at("send").get<std::string>()), step, "");
      last_send_ = steady_clock::now();
      end.peer.send_raw(end.is_raw ? bytes : v1::record(bytes));
    } else if (step.contains("expect")) {
      const std::string recorded = hex(step.at("expect").get<std::string>());
      const std::string received =
          end.is_raw ? end.peer.receive_raw(recorded.size()) : end.peer.receive();
      assert_bytes_equal(received, with_chosen_bytes(recorded, step, received));
      assert_true(steady_clock::now() - last_send_ >= 1ms * step.value("not_before_ms", 0));
    } else if (step.contains("close")) {
      end.peer.hang_up();
    } else if (step.contains("connect")) {
      connect(end);
    } else {
      assert_true(step.contains("expect_close"));
      end.peer.expect_close();
    }
  }

  static void play_node(node_t& node, const json_t& step) {
    const std::string payload = payload_of(step.at("value"));
    if (step.contains("write")) {
      node.publish(step.at("write"), payload);
      return;
    }
    // The write before this step may be unacknowledged, and so still on its way.
    const auto deadline = steady_clock::now() + kDeadline;
    while (node.stored(step.at("holds")) != payload) {
      assert_true(steady_clock::now() < deadline);
      std::this_thread::sleep_for(1ms);
    }
  }

  // Puts in the bytes that the node chooses, learning each from `received` when it first shows.
  std::string with_chosen_bytes(std::string frame, const json_t& step,
                                const std::string& received) {
    for (const json_t& span : step.value("vary", json_t::array())) {
      const std::size_t at = span.at("at");
      const std::size_t length = span.at("len");
      if (at + length <= received.size())
        chosen_.emplace(span.at("name"), received.substr(at, length));
      frame.replace(at, length, chosen_.at(span.at("name")));
    }
    return frame;
  }

  // The ends close first, so that no node waits for them.
  std::map<std::string, node_t> nodes_;
  std::map<std::string, end_t> ends_;
  std::map<std::pair<std::string, std::string>, std::uint16_t> ports_;
  std::map<std::string, std::string> chosen_;
  steady_clock::time_point last_send_;
};

void skip_if_it_needs_more(const json_t& transcript) {
  for (const json_t& need : transcript.at("needs")) {
    if (has_feature(need.get<std::string>())) continue;
    print_message("not played, for lack of %s\n", need.get<std::string>().c_str());
    _skip(__FILE__, __LINE__);
  }
}

void apply_departures(json_t& transcript) {
  for (const departure_t& departure : departures()) {
    if (transcript.at("name") != departure.transcript) continue;
    json_t& step = transcript.at("steps").at(departure.step - 1);
    step.at(step.contains("send") ? "send" : "expect") = to_hex(departure.frame);
    step["note"] = departure.reason;
  }
}

// A listener that does not name its peers is, with one client, a point-to-point link. Tracer's
// listeners always name theirs, so the node dials that client instead.
void reverse_point_to_point_links(json_t& transcript) {
  for (const auto& [node_name, node] : transcript.at("nodes").items()) {
    for (json_t& link : node.at("links")) {
      if (link.at("kind") != "tcp" || link.value("peer_named", true)) continue;
      std::vector<std::string> clients;
      for (const auto& [name, peer] : transcript.at("peers").items()) {
        if (peer.value("node", "") == node_name && link.at("mount") == peer.value("link", ""))
          clients.push_back(name);
      }
      if (clients.size() != 1 || transcript["peers"][clients[0]].value("raw", false)) continue;
      link["mode"] = "dial";
      link["to"] = {{"peer", clients[0]}};
      transcript["peers"][clients[0]] = {{"accepts", true}};
    }
  }
}

void play_steps(const json_t& transcript) {
  player_t& player = own<player_t>();
  player.set_up(transcript);
  int number = 0;
  for (const json_t& step : transcript.at("steps")) {
    print_message("step %d %s\n", ++number, step.value("note", "").c_str());
    player.play(step);
  }
  player.expect_nothing();
}

void play_transcript(const std::filesystem::path& file) {
  json_t& transcript = own<json_t>();
  transcript = read_json(file);
  skip_if_it_needs_more(transcript);
  apply_departures(transcript);
  reverse_point_to_point_links(transcript);
  play_steps(transcript);
}

}  // namespace
}  // namespace tr::test

int main(int argc, char** argv) {
  return tr::test::run_on_each_file(argc, argv, "transcripts", tr::test::play_transcript);
}
