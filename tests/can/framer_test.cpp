#include <algorithm>
#include <random>
#include <set>

#include "can/packets.hpp"

namespace tr::test::can {
namespace {

using net::can::acquaintance_t;
using net::can::greeting_t;
using verdict_t = acquaintance_t::verdict_t;
using slices_t = std::span<const packet_t>;

constexpr net::instant_t kSecond = 1000 * net::kMillisecond;
constexpr std::size_t kAdvertisePackets = 3;

std::string noise(std::size_t size, unsigned seed) {
  std::minstd_rand random(seed + 1);
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

TEST(every_size_arrives_whole_in_legal_packets_classic_and_fd) {
  const std::set<int> legal{1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64};
  for (const bool is_fd : {false, true}) {
    const net::can::identity_t self{.node = 8191, .sends_fd = is_fd};
    talker_t talker(self, "/a/name");
    hearer_t hearer(0);
    std::vector<std::size_t> sizes{self.max_frame() - 1, self.max_frame(), 32000};
    for (std::size_t size = 1; size <= 330; ++size) sizes.push_back(size);
    for (const std::size_t size : sizes) {
      const std::string frame = noise(size, size);
      const packets_t packets = talker.say(frame, 0);
      for (const packet_t& packet : packets) {
        assert_true(legal.contains(packet.size));
        assert_true(packet.is_fd == (is_fd && packet.endpoint() != 0));
      }
      hearer.hear(packets);
      assert_true(std::exchange(hearer.frames, {}) == std::vector{frame});
    }
    const std::string too_large(self.max_frame() + 1, 'x');
    assert_false(talker.sender.push(0, {.lead = as_bytes(too_large), .tail = {}}, talker.account));
    assert_int_equal(talker.account.queued(), 0);
  }
}

TEST(a_packet_stays_until_it_is_popped_and_a_closed_account_loses_only_its_own) {
  talker_t talker({1});
  net::can::sender_t::account_t other;
  assert_true(talker.sender.push(2, {.lead = as_bytes("dropped, 17 bytes"), .tail = {}}, other));
  assert_true(
      talker.sender.push(2, {.lead = as_bytes("ke"), .tail = as_bytes("pt")}, talker.account));
  std::array<packet_t, 5> packets{};
  for (int tries = 0; tries < 2; ++tries) {
    assert_int_equal(talker.sender.peek(packets), 5);
    assert_int_equal(packets[4].id, 0x1002);
  }
  talker.sender.pop(4);
  talker.sender.close(other, nullptr);
  assert_int_equal(other.queued(), 0);
  hearer_t hearer(2);
  hearer.hear(slices_t(packets).first(4));
  hearer.hear(talker.drain());
  assert_true(hearer.frames == std::vector<std::string>{"kept"});
}

TEST(senders_interleave_and_an_advertise_may_overtake_the_frame_before) {
  talker_t a({2});
  talker_t b({.node = 3, .sends_fd = true});
  hearer_t hearer(1);
  const packets_t first = a.say(noise(40, 1));
  const packets_t second = a.say(noise(40, 2));
  hearer.hear(slices_t(first).first(5));
  hearer.hear(slices_t(second).first(kAdvertisePackets));
  hearer.hear(b.say(noise(100, 3)));
  hearer.hear(slices_t(first).subspan(4));
  hearer.hear(slices_t(second).subspan(kAdvertisePackets));
  assert_true((hearer.frames == std::vector{noise(100, 3), noise(40, 1), noise(40, 2)}));
}

TEST(an_unfinished_frame_times_out_from_its_last_slice_and_is_counted) {
  talker_t talker({2});
  hearer_t hearer(1);
  const packets_t packets = talker.say(noise(80, 1));
  hearer.hear(slices_t(packets).first(5), 0);
  hearer.hear(slices_t(packets).subspan(5, 1), 2 * kSecond);
  hearer.receiver.expire(4 * kSecond);
  assert_int_equal(hearer.receiver.counters().timed_out, 0);
  hearer.hear(talker.hello(), 4 * kSecond);
  hearer.receiver.expire(5 * kSecond);
  assert_int_equal(hearer.receiver.counters().timed_out, 1);
  hearer.hear(slices_t(packets).subspan(6), 5 * kSecond);
  assert_true(hearer.frames.empty());
  hearer.receiver.expire(8 * kSecond);
  assert_int_equal(hearer.source.live_blocks(), 0);
}

TEST(memory_is_bounded_whatever_is_on_the_bus) {
  hearer_t hearer(1, {.max_frame = 1000, .max_senders = 8, .max_runs = 3, .max_parked = 4});
  for (number_t node = 2; node < 200; ++node) {
    talker_t talker({node});
    hearer.hear(slices_t(talker.say(noise(1000, node))).first(10));
    for (std::uint32_t at = 1; at < 20; ++at) {
      hearer.receiver.receive(packet_of((node + 1000U) << 12 | at, "foreign"), 0);
      hearer.receiver.receive(packet_of(node << 12 | (2000 + at), "stray"), 0);
    }
    assert_true(hearer.source.live_bytes() < 10'000);
  }
  assert_int_equal(hearer.receiver.counters().refused, 198 - 3);
  talker_t talker({300});
  hearer.hear(talker.say(noise(1001, 0)));
  hearer.hear(talker.say("fits"));
  assert_true(hearer.frames == std::vector<std::string>{"fits"});
}

TEST(without_memory_a_frame_is_refused_and_the_next_arrives) {
  for (int blocks = 0; blocks < 3; ++blocks) {
    talker_t talker({2});
    hearer_t hearer(1);
    hearer.source.fail_after(blocks);
    hearer.hear(talker.say("no room for this"));
    hearer.source.recover();
    hearer.hear(talker.say("next"));
    assert_true(hearer.frames == std::vector<std::string>{"next"});
  }
}

// Frames this large all start at endpoint 1, so one's slices fit another's advertise.
TEST(slices_of_two_frames_are_never_joined) {
  talker_t talker({2});
  const packets_t first = talker.say(noise(20'000, 1));
  const packets_t second = talker.say(noise(20'000, 2));
  hearer_t joined_late(1);
  joined_late.hear(slices_t(first).last(20));
  joined_late.hear(second);
  assert_true(joined_late.frames == std::vector{noise(20'000, 2)});

  hearer_t missed_the_seam(1);
  missed_the_seam.hear(slices_t(first).first(2000));
  missed_the_seam.hear(slices_t(second).subspan(100));
  assert_true(missed_the_seam.frames.empty());
  assert_int_equal(missed_the_seam.receiver.counters().broken, 1);
}

TEST(lost_and_repeated_packets_cost_only_their_own_frames) {
  std::minstd_rand random(7);
  talker_t talker({2});
  hearer_t hearer(1);
  std::size_t intact = 0;
  for (unsigned round = 0; round < 3000; ++round) {
    const std::string frame = noise(1 + (random() % 120), round);
    bool is_intact = true;
    for (const packet_t& packet : talker.say(frame)) {
      const unsigned fate = random() % 40;
      is_intact = is_intact && fate != 0;
      if (fate != 0) hearer.hear({&packet, 1});
      if (fate == 1 && packet.endpoint() != 0) hearer.hear({&packet, 1});
    }
    intact += is_intact ? 1 : 0;
    for (const std::string& heard : std::exchange(hearer.frames, {})) assert_true(heard == frame);
  }
  assert_int_equal(hearer.senders.size(), intact);
}

// Each packet starts as a real one, so that the damage gets past the first checks.
TEST(damaged_packets_never_break_the_receiver) {
  std::minstd_rand random(11);
  talker_t talker({.node = 2, .sends_fd = true}, "~000001000002");
  hearer_t hearer(1, {.max_runs = 2});
  for (unsigned round = 0; round < 3000; ++round) {
    for (packet_t packet : talker.say(noise(1 + (random() % 600), round))) {
      if (random() % 8 == 0) packet.data[random() % packet.size] ^= std::byte{1} << random() % 8;
      if (random() % 16 == 0) packet.size = random() % 65;
      if (random() % 16 == 0) packet.id ^= 1U << random() % 13;
      hearer.hear({&packet, 1}, round * net::kMillisecond * 10);
    }
    hearer.receiver.expire(round * net::kMillisecond * 10);
  }
  hearer.receiver.reset();
  assert_int_equal(hearer.source.live_blocks(), 0);
  hearer.hear(talker.say("well again"));
  assert_true(hearer.frames.back() == "well again");
}

TEST(a_greeting_reaches_only_its_target_and_shows_a_restart) {
  talker_t talker({2});
  hearer_t hearer(1);
  const greeting_t::text_t text = greeting_t{0xABCDEF, 0x12}.text();
  assert_true(as_text(text) == "~abcdef000012");
  for (const number_t target : {1, 3})
    assert_true(talker.sender.push_hello(target, text, talker.account));
  hearer.hear(talker.drain());
  assert_int_equal(hearer.hellos.size(), 2);
  assert_int_equal(hearer.hellos[0].value_or(greeting_t()).mine, 0xABCDEF);
  assert_false(hearer.hellos[1].has_value());

  acquaintance_t a(10);
  acquaintance_t b(20);
  assert_true(b.hear(a.greeting()) == verdict_t::answer);
  assert_true(a.hear(b.greeting()) == verdict_t::nothing && a.is_made() && b.is_made());
  acquaintance_t restarted(30);
  assert_true(restarted.hear(a.greeting()) == verdict_t::answer && !restarted.is_made());
  assert_true(restarted.hear(a.goodbye()) == verdict_t::nothing);
  assert_true(a.hear(restarted.greeting()) == verdict_t::restarted);
  assert_true(b.hear(a.goodbye()) == verdict_t::left);
}

}  // namespace
}  // namespace tr::test::can
