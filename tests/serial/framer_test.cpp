#include <random>
#include <tracer/mem/heap_source.hpp>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/serial_link.hpp>
#include <tracer/wire/static_key.hpp>
#include <vector>

#include "support/hex.hpp"

// Two serial links with no I/O between them, on a clock that the test turns.
namespace tr::net {
namespace {

using test::hex;

constexpr wire::static_key_t kMount("/far");
constexpr wire::static_key_t kVertex("/x");
constexpr std::size_t kFrame = 256;

struct core_t {
  mem::heap_source_t source;
  graph::graph_t graph{source, {}};
  router_t router{graph, {.max_frame = kFrame}, {}};
};

/// A node that keeps whatever is written to /x.
class end_t final : public core_t, public serial_link_t, graph::edge_t {
 public:
  end_t(std::uint32_t chance, bool is_frugal)
      : serial_link_t(router, {.window = kFrame, .is_frugal = is_frugal}), edge_t(on_sample, this) {
    peer_ = *router.mount(kMount.bytes(), peer_t::kind_t::dialled, rights_t::write);
    assert_non_null(graph.open(kVertex.bytes()));
    assert_false(failed(graph.attach(kVertex.bytes(), *this)));
    assert_true(start(chance));
  }
  ~end_t() {
    router.unmount(*peer_);
    const graph::section_t section;
    close();
    graph.detach(*this);
  }

  /// With a `src`, the other end replies.
  void write(std::string_view payload, std::string_view src = "") {
    fwd_builder_t frame(source, wire::op_t::write, kVertex.bytes(), as_bytes(src));
    frame.children().opaque(wire::type_t::value, as_bytes(payload));
    frame.send(*this);
  }
  std::string next_packet(instant_t now, std::size_t capacity = kMostPacketBytes) {
    std::vector<std::byte> packet(capacity);
    return std::string(as_text({packet.data(), transmit(packet, now)}));
  }

  std::vector<std::string> heard;
  std::string cause;
  int sessions = 0;

 private:
  static void on_sample(void* ctx, const graph::sample_t* sample) {
    static_cast<end_t*>(ctx)->heard.emplace_back(as_text({sample->data, sample->size}));
  }
  peer_t* on_found() noexcept override {
    ++sessions;
    return peer_.get();
  }
  void on_lost(const char* why) noexcept override { cause = why; }
  void destroy() noexcept override {}

  peer_ref_t peer_;
};

/// Carries a packet each way per millisecond, after a delay.
struct line_t {
  void run(int milliseconds) {
    for (; milliseconds > 0; --milliseconds) {
      now += kMillisecond;
      for (int from = 0; from < 2; ++from) {
        const std::size_t capacity = end_t::kLeastPacketBytes + (random() % 256);
        const std::string packet = ends[from]->next_packet(now, capacity);
        bytes += packet.size();
        std::string& slot = under_way[from][(now / kMillisecond) % kDelay];
        ends[1 - from]->receive(as_bytes(std::exchange(slot, damaged(packet))), now);
      }
    }
  }

  std::string damaged(const std::string& packet) {
    std::string out;
    for (const char byte : packet) {
      const unsigned fault = noise != 0 && random() % noise == 0 ? 1 + (random() % 3) : 0;
      if (fault >= 2) out += static_cast<char>(random());
      if (fault % 2 == 0) out += byte;
    }
    return out;
  }

  void reset(int end) { ends[end] = std::make_unique<end_t>(end + 1, end == 1); }
  end_t& host() { return *ends[0]; }
  end_t& device() { return *ends[1]; }

  static constexpr int kDelay = 4;
  std::array<std::unique_ptr<end_t>, 2> ends;
  std::array<std::array<std::string, kDelay>, 2> under_way;
  std::mt19937 random{1};
  unsigned noise = 0;
  std::size_t bytes = 0;
  // The link's own clock wraps a second after this.
  instant_t now = (instant_t{1} << 52) - (1000 * kMillisecond);
};

line_t& connected_line() {
  auto& line = test::own<line_t>();
  line.reset(0);
  line.reset(1);
  line.run(20);
  assert_true(line.host().is_up() && line.device().is_up());
  return line;
}

std::string decoded(std::string_view encoded, std::size_t capacity = cobs::kMaxBytes) {
  std::vector<std::byte> out(capacity);
  cobs::decoder_t decoder;
  for (const std::byte byte : as_bytes(encoded)) decoder.take(byte, out);
  return std::string(as_text(decoder.finish(out)));
}

std::string encoded(const std::string& plain) {
  std::string packet = "?" + plain;
  cobs::encode(std::as_writable_bytes(std::span(packet)));
  return packet;
}

TEST(cobs_gives_the_published_examples_and_takes_them_back) {
  const std::array<std::pair<std::string, std::string>, 5> examples{{
      {hex("00"), hex("01 01")},
      {hex("00 11 00"), hex("01 02 11 01")},
      {hex("11 22 00 33"), hex("03 11 22 02 33")},
      {hex("11 00 00 00"), hex("02 11 01 01 01")},
      {std::string(253, 'x'), hex("fe") + std::string(253, 'x')},
  }};
  for (const auto& [plain, stuffed] : examples) {
    assert_bytes_equal(encoded(plain), stuffed);
    assert_bytes_equal(decoded(stuffed), plain);
  }
  assert_bytes_equal(decoded(hex("04 11 22")), "");
  assert_bytes_equal(decoded(hex("04 11 22 33"), 2), "");
}

// As docs/serial.md has them.
TEST(the_documented_packets_make_a_session_and_carry_a_write) {
  auto& device = test::own<end_t>(0, true);
  assert_bytes_equal(device.next_packet(0),
                     hex("00 05 b9 79 37 9e 01 01 01 01 02 01 01 05 91 a5 51 cd 00"));
  device.receive(as_bytes(hex("00 09 45 33 22 11 b9 79 37 9e 01 01 06 01 a8 4d ff 23 00")), 0);
  assert_true(device.is_up());
  device.receive(as_bytes(hex("00 04 0f 40 14 02 01 02 01 03 01 06 02 02 04 01 78 06 01 01 02 01 "
                              "02 01 02 31 01 01 01 03 80 04 05 cf 89 98 aa 00")),
                 0);
  assert_true(device.heard == std::vector<std::string>{"1"});
  assert_bytes_equal(device.next_packet(0), hex("00 01 01 02 18 01 02 01 05 ea 6e 06 ae 00"));
}

TEST(every_frame_arrives_once_and_in_order_through_heavy_noise) {
  line_t& line = connected_line();
  line.noise = 300;
  std::vector<std::string> sent;
  std::size_t longest_queue = 0;
  for (int step = 0; step < 60'000 && line.device().heard.size() < 1000; ++step) {
    if (sent.size() < 1000 && !line.host().is_congested() && !line.device().is_congested()) {
      std::string& payload = sent.emplace_back(line.random() % 200, 0);
      for (char& byte : payload) byte = static_cast<char>(line.random() % 3);
      line.host().write(payload, "\3~r1");
      line.device().write(payload);
    }
    line.run(1);
    longest_queue = std::max(longest_queue, line.device().queued());
  }
  line.run(3000);
  assert_int_equal(sent.size(), 1000);
  assert_true(line.device().heard == sent && line.host().heard == sent);
  assert_int_equal(line.host().sessions + line.device().sessions, 2);
  assert_int_equal(line.host().arrived(), line.host().accepted());
  assert_true(longest_queue <= 2 * kFrame);
}

TEST(a_frugal_end_keeps_its_replies_within_its_buffer_under_a_flood) {
  line_t& line = connected_line();
  line.noise = 1000;
  for (int n = 0; n < 1000; ++n) line.host().write("", "\3~r1");
  for (int step = 0; step < 20'000 && line.device().heard.size() < 1000; ++step) {
    line.run(1);
    assert_true(line.device().queued() <= kFrame + 32);
  }
  assert_int_equal(line.device().heard.size(), 1000);
}

// A device with no source of chance comes back with the very same id.
TEST(a_reset_at_any_moment_ends_the_session_and_a_new_one_follows) {
  line_t& line = connected_line();
  for (int round = 0; round < 200; ++round) {
    const int reset = round % 2;
    end_t& other = *line.ends[1 - reset];
    const int sessions = other.sessions;
    for (int n = 0; n < 20; ++n) other.write("old");
    line.run(static_cast<int>(line.random() % 12));
    line.noise = round % 3 == 0 ? 30 : 0;
    line.reset(reset);
    line.run(static_cast<int>(line.random() % 12));
    line.noise = 0;
    line.run(300);
    assert_true(other.sessions > sessions && line.host().is_up() && line.device().is_up());
    other.write("new");
    line.run(20);
    assert_true(line.ends[reset]->heard == std::vector<std::string>{"new"});
  }
}

TEST(an_idle_line_stays_up_for_little_and_a_dead_one_is_given_up) {
  line_t& line = connected_line();
  line.bytes = 0;
  line.run(10'000);
  assert_int_equal(line.host().sessions, 1);
  assert_in_range(line.bytes, 1, 600);
  line.noise = 1;
  line.run(4100);
  assert_string_equal(line.host().cause.c_str(), "it stopped answering");
  line.noise = 0;
  line.run(300);
  assert_true(line.host().is_up() && line.device().is_up());
}

TEST(two_ends_with_one_id_meet_and_an_end_never_meets_its_echo) {
  auto& line = test::own<line_t>();
  line.ends = {std::make_unique<end_t>(5, true), std::make_unique<end_t>(5, true)};
  assert_false(line.host().next_packet(line.now).empty());
  line.run(1000);
  assert_true(line.host().is_up() && line.device().is_up());

  auto& alone = test::own<end_t>(5, true);
  std::string echo;
  for (instant_t now = 0; now < 3000 * kMillisecond; now += kMillisecond) {
    alone.receive(as_bytes(std::exchange(echo, alone.next_packet(now))), now);
  }
  assert_int_equal(alone.sessions, 0);
}

TEST(a_frame_that_cannot_be_carried_ends_the_session_with_its_cause) {
  line_t& line = connected_line();
  line.host().write(std::string(kFrame, 'x'));
  line.run(50);
  assert_string_equal(line.host().cause.c_str(), "a frame is too large for the other end");
  line.host().send({.lead = as_bytes(hex("0f 40 ff ff")), .tail = {}});
  line.run(50);
  assert_string_equal(line.device().cause.c_str(),
                      "it sent a frame that is malformed or too large");
  assert_true(line.host().is_up() && line.device().heard.empty());
}

}  // namespace
}  // namespace tr::net
