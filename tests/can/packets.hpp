#pragma once

#include <string>
#include <tracer/net/can/receiver.hpp>
#include <tracer/net/can/sender.hpp>
#include <vector>

#include "support/counting_source.hpp"
#include "support/test.hpp"

namespace tr::test::can {

using net::can::number_t;
using net::can::packet_t;
using packets_t = std::vector<packet_t>;

inline packet_t packet_of(std::uint32_t id, std::string_view data, bool is_fd = false) {
  packet_t packet{id, static_cast<std::uint8_t>(data.size()), is_fd, {}};
  copy_bytes(packet.data.data(), as_bytes(data));
  return packet;
}

/// A sender that hands over its packets at once.
struct talker_t {
  explicit talker_t(net::can::identity_t self, std::string_view name = {})
      : sender(source, self, as_bytes(name)) {}

  packets_t drain() {
    packets_t packets;
    for (packet_t packet{}; sender.peek({&packet, 1}) != 0; sender.pop(1))
      packets.push_back(packet);
    return packets;
  }
  packets_t say(std::string_view frame, number_t target = net::can::kEveryone) {
    assert_true(sender.push(target, {.lead = as_bytes(frame), .tail = {}}, account));
    return drain();
  }
  packets_t hello() {
    assert_true(sender.push_hello(account));
    return drain();
  }

  counting_source_t source;
  net::can::sender_t::account_t account;
  net::can::sender_t sender;
};

/// A receiver that keeps what it is given.
struct hearer_t final : net::can::sink_t {
  explicit hearer_t(number_t node, net::can::receiver_t::limits_t limits = {})
      : receiver(source, {node}, limits, *this) {}

  void on_hello(number_t /*from*/, std::optional<net::can::greeting_t> greeting) noexcept override {
    hellos.push_back(greeting);
  }
  void on_frame(number_t from, graph::value_t& block) noexcept override {
    frames.emplace_back(as_text(block.payload()));
    senders.push_back(from);
  }
  void hear(std::span<const packet_t> packets, net::instant_t now = 0) {
    for (const packet_t& packet : packets) receiver.receive(packet, now);
  }

  counting_source_t source;
  net::can::receiver_t receiver;
  std::vector<std::string> frames;
  std::vector<number_t> senders;
  std::vector<std::optional<net::can::greeting_t>> hellos;
};

}  // namespace tr::test::can
