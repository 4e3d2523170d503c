#include <deque>
#include <tracer/net/can/receiver.hpp>
#include <tracer/net/can/sender.hpp>

#include "fuzz/target.hpp"

// Two real senders and some strangers share a bus with one receiver. What it hands over from a real
// sender is that sender's frame, once. On a sound bus each frame arrives in order or is counted.
namespace tr::fuzz {
namespace {

using namespace net::can;

enum class op_t : std::uint8_t {
  say,
  greet,
  carry,
  wait,
  starve,
  stranger_packet,
  stranger_advertise,
  // These make the bus unsound.
  lose,
  repeat,
  overtake,
  overflow,
  count
};

constexpr number_t kSelf = 9;
constexpr number_t kFirstStranger = 2;
constexpr std::size_t kMaxFrame = 4000;

struct talker_t {
  talker_t(identity_t self, std::string_view name) : sender(source, self, as_bytes(name)) {}

  /// Whether parts of two of its frames can meet in a way that no receiver could see.
  [[nodiscard]] bool is_ambiguous() const {
    return slices > kLastEndpoint || (has_lost && has_reordered);
  }

  bounded_source_t source;
  sender_t::account_t account;
  sender_t sender;
  std::deque<packet_t> waiting;
  std::deque<std::string> owed;
  std::size_t slices = 0;
  bool has_lost = false;
  bool has_reordered = false;
};

class bus_t final : sink_t {
 public:
  bus_t(const receiver_t::limits_t& limits, std::string_view name)
      : limits_(limits),
        talkers_{{{{0, 0, false}, name}, {{1, 0, true}, {}}}},
        receiver_(source_, {kSelf}, limits, *this) {}

  void step(input_t& input) {
    const auto op = input.choice<op_t>();
    const std::uint8_t who = input.byte();
    talker_t& talker = talkers_[who % 2];
    is_sound_ = is_sound_ && op < op_t::lose;
    switch (op) {
      case op_t::say:
        return say(talker, input);
      case op_t::greet:
        return greet(talker, input);
      case op_t::carry:
        return carry(talker, input.byte());
      case op_t::wait:
        return wait(input.byte());
      case op_t::starve:
        return who == 0 ? source_.heap.recover() : source_.heap.fail_after(who % 4);
      case op_t::stranger_packet:
        return hear_stranger(who, input);
      case op_t::stranger_advertise:
        return hear_advertise(who, input);
      case op_t::overflow:
        return receiver_.reset();
      default:
        return disturb(talker, op, input.byte());
    }
  }

  void finish() {
    for (talker_t& talker : talkers_) {
      carry(talker, SIZE_MAX);
      CHECK(talker.account.queued() == 0 && talker.sender.empty());
      missed_ += talker.owed.size();
      talker.owed.clear();
    }
    wait(limits_.timeout);
    CHECK(source_.heap.live_blocks() == 0);
    // Without a place for its sender, a frame is not even seen to be advertised.
    if (is_sound_ && !source_.has_refused() && !has_strangers_ && !has_paused_) {
      const receiver_t::counters_t counters = receiver_.counters();
      CHECK(missed_ == counters.refused && counters.broken == 0 && counters.timed_out == 0);
    }

    source_.heap.recover();
    talker_t& talker = talkers_[0];
    send(talker, kSelf, 100);
    carry(talker, SIZE_MAX);
    CHECK(talker.owed.empty());
  }

 private:
  void say(talker_t& talker, input_t& input) {
    const number_t target = std::array{kSelf, kEveryone, number_t{7}}[input.byte() % 3];
    const std::size_t size = 4 + (input.number<std::uint16_t>() % (kMaxFrame + 100));
    // Past this, a run would take too long.
    if (talker.slices < 2 * kLastEndpoint) send(talker, target, size);
  }

  void send(talker_t& talker, number_t target, std::size_t size) {
    ++serial_;
    const std::string frame = pattern(size - 4, serial_) + u32(serial_);
    const bytes_t bytes = as_bytes(frame);
    CHECK(talker.sender.push(target, {.lead = bytes.first(3), .tail = bytes.subspan(3)},
                             talker.account));
    if (target == kSelf || target == kEveryone) talker.owed.push_back(frame);
    talker.slices += slices_for(size, &talker == talkers_.data() ? kClassicBytes : kFdBytes);
    drain(talker);
  }

  static void greet(talker_t& talker, input_t& input) {
    const greeting_t greeting{input.number<std::uint32_t>() >> 8, input.byte()};
    const std::optional<greeting_t> again = greeting_t::parse(greeting.text());
    CHECK(again && again->mine == greeting.mine && again->yours == greeting.yours);
    CHECK(talker.sender.push_hello(kSelf, greeting.text(), talker.account));
    drain(talker);
  }

  static void drain(talker_t& talker) {
    std::array<packet_t, 5> packets{};
    while (const std::size_t count = talker.sender.peek(packets)) {
      talker.waiting.insert(talker.waiting.end(), packets.begin(), packets.begin() + count);
      talker.sender.pop(count);
    }
  }

  void carry(talker_t& talker, std::size_t count) {
    for (; count != 0 && !talker.waiting.empty(); --count) {
      hear(talker.waiting.front());
      talker.waiting.pop_front();
    }
  }

  void disturb(talker_t& talker, op_t op, std::size_t count) {
    std::deque<packet_t>& waiting = talker.waiting;
    if (waiting.empty()) return;
    count = std::min(count, waiting.size() - 1);
    const auto chosen = waiting.begin() + static_cast<std::ptrdiff_t>(count);
    talker.has_lost = talker.has_lost || op == op_t::lose;
    talker.has_reordered = talker.has_reordered || op == op_t::overtake;
    if (op == op_t::lose) waiting.erase(waiting.begin(), chosen + 1);
    // Packets with one identifier keep their order.
    if (op == op_t::overtake && std::ranges::find(waiting, chosen->id, &packet_t::id) == chosen) {
      std::rotate(waiting.begin(), chosen, chosen + 1);
    }
    if (op != op_t::repeat) return;
    hear(waiting.front());
    carry(talker, 1);
  }

  void wait(net::instant_t time) {
    has_paused_ = has_paused_ || !talkers_[0].waiting.empty() || !talkers_[1].waiting.empty();
    receiver_.expire(now_ += time);
  }

  static std::uint32_t stranger_id(std::uint8_t who, std::size_t endpoint) {
    const auto node = static_cast<number_t>(kFirstStranger + (who % 8));
    return identity_t{node, static_cast<std::uint8_t>(who / 0xF0)}.id(endpoint & kLastEndpoint);
  }

  void hear_bytes(std::uint32_t id, bytes_t bytes) {
    packet_t packet{id, static_cast<std::uint8_t>(bytes.size()), bytes.size() > kClassicBytes, {}};
    copy_bytes(packet.data.data(), bytes);
    has_strangers_ = true;
    hear(packet);
  }

  void hear_stranger(std::uint8_t who, input_t& input) {
    const std::uint32_t id = stranger_id(who, input.number<std::uint16_t>());
    hear_bytes(id, as_bytes(input.take(input.byte() % (kFdBytes + 1))));
  }

  void hear_advertise(std::uint8_t who, input_t& input) {
    advertise_t advertise{stranger_id(who, input.number<std::uint16_t>()),
                          input.number<std::uint16_t>()};
    advertise.slices = slices_for(advertise.length, who % 2 != 0 ? kFdBytes : kClassicBytes);
    std::array<std::byte, advertise_t::kBytes> head{};
    advertise.write(head.data());
    hear_bytes(stranger_id(who, 0), head);
  }

  void hear(const packet_t& packet) {
    receiver_.receive(packet, now_);
    const std::size_t each_sender = 1024 + (2 * limits_.max_parked * sizeof(packet_t));
    CHECK(source_.heap.live_bytes() <=
          (limits_.max_senders * each_sender) + (limits_.max_runs * (kMaxFrame + 256)));
  }

  void on_hello(number_t from, std::optional<greeting_t> greeting) noexcept override {
    CHECK(from != kSelf && (greeting || from >= kFirstStranger || !is_sound_ || has_paused_ ||
                            has_strangers_ || source_.has_refused()));
    if (greeting && acquaintance_.hear(*greeting) >= acquaintance_t::verdict_t::restarted) {
      acquaintance_ = acquaintance_t(++serial_);
    }
  }

  void on_frame(number_t from, graph::value_t& block) noexcept override {
    const std::string frame(as_text(block.payload()));
    CHECK(!frame.empty() && frame.size() <= kMaxFrame);
    if (from >= kFirstStranger) return;
    talker_t& talker = talkers_[from];
    const auto owed = std::ranges::find(talker.owed, frame);
    if (owed == talker.owed.end()) {
      CHECK(talker.is_ambiguous() && !is_sound_);
    } else if (is_sound_) {
      missed_ += owed - talker.owed.begin();
      talker.owed.erase(talker.owed.begin(), owed + 1);
    } else {
      talker.owed.erase(owed);
    }
  }

  receiver_t::limits_t limits_;
  bounded_source_t source_;
  std::array<talker_t, 2> talkers_;
  receiver_t receiver_;
  acquaintance_t acquaintance_{1};
  net::instant_t now_ = 0;
  std::uint32_t serial_ = 0;
  std::uint64_t missed_ = 0;
  bool is_sound_ = true;
  bool has_strangers_ = false;
  bool has_paused_ = false;  ///< in the middle of a frame, perhaps
};

}  // namespace

void run(input_t input) {
  const receiver_t::limits_t limits{.max_frame = kMaxFrame,
                                    .max_senders = 2U + (input.byte() % 4),
                                    .max_runs = 1U + (input.byte() % 8),
                                    .max_parked = 1U + (input.byte() % 16),
                                    .timeout = 200};
  const std::string name(input.byte() % 32, 'n');
  bus_t bus(limits, name);
  while (!input.empty()) bus.step(input);
  bus.finish();
}

std::vector<std::string> seeds() {
  using enum op_t;
  const std::string start = script(2, 3, 8, 5, say, 0, 0, u16(30), say, 1, 1, u16(600));
  const std::string hello =
      test::hex("ad020000 00200000 00000000 0000 0900 0d00") + "~00000100000a";
  std::string wrapping = start;
  for (int n = 0; n < 9; ++n) wrapping += script(say, 0, 0, u16(3900));
  return {
      script(start, greet, 0, u32(0x1100), 1, carry, 0, 4, carry, 1, 5, wait, 0, 100),
      script(start, lose, 0, 1, carry, 1, 4, repeat, 1, 0, overtake, 1, 3, starve, 1),
      script(start, stranger_advertise, 0, u16(5), u16(9), stranger_packet, 0, u16(6), chunk("9"),
             stranger_packet, 0, u16(5), chunk("12345678"), stranger_packet, 0, u16(0),
             chunk(hello), overflow, 0),
      wrapping,
  };
}

}  // namespace tr::fuzz
