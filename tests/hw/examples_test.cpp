// Whole journeys, each checked by address to have copied no payload.
#include <sys/socket.h>

#include <mutex>
#include <tracer/net/addressee.hpp>
#include <tracer/wire/fwd.hpp>
#include <tracer/wire/lazy_node.hpp>

#include "can/packets.hpp"
#include "hw/board.hpp"
#include "support/v1.hpp"

namespace {

std::mutex sent_mutex;
std::vector<iovec> sent_to_kernel;

}  // namespace

extern "C" int __real_sendmmsg(int fd, mmsghdr* messages, unsigned count, int flags);
extern "C" int __wrap_sendmmsg(int fd, mmsghdr* messages, unsigned count, int flags) {
  const std::lock_guard lock(sent_mutex);
  for (const mmsghdr& message : std::span(messages, count)) {
    std::ranges::copy(std::span(message.msg_hdr.msg_iov, message.msg_hdr.msg_iovlen),
                      std::back_inserter(sent_to_kernel));
  }
  return __real_sendmmsg(fd, messages, count, flags);
}

namespace tr::test {
namespace {

using view::segment_t;
using view::view_t;

constexpr std::size_t kHalf = board_t::kBytes / 2;

std::string samples(std::size_t size, int round) {
  std::string bytes(size, 0);
  for (std::size_t at = 0; at < size; ++at) bytes[at] = static_cast<char>(1 + ((at + round) % 251));
  return bytes;
}

void expect_sample(tracer_sample_t& sample, const void* address, std::string_view bytes) {
  assert_ptr_equal(sample.data, address);
  assert_true(std::string_view(static_cast<const char*>(sample.data), sample.len) == bytes);
  tracer_samples_release(&sample, 1);
}

TEST(a_gpio_register_is_a_tlv_of_a_static_header_and_the_register_itself) {
  static constexpr std::array kHeader{std::byte{1}, std::byte{0}, std::byte{4}, std::byte{0}};
  static std::uint32_t input = 0;
  auto& source = own<counting_source_t>();
  view::rope_t tlv = rope_of_view(source, view_t(segment_t::borrow_const(source, kHeader)));
  assert_true(tlv.append(view_t(segment_t::borrow_const(source, mem::key_bytes(input)))));

  auto& node = own<node_t>();
  tracer_register_options_t options = TRACER_REGISTER_OPTIONS_INIT;
  options.binding = TRACER_REGISTER_LIVE;
  assert_ok(tracer_attach_register(node.vertex("/gpio/A/IDR"), &input, sizeof input, &options));
  for (const std::uint32_t pins : {0x1U, 0xBEEFU}) {
    const wire::lazy_node_t decoded =
        must(wire::lazy_node_t::open(must(tlv.subrope(0, tlv.size()))));
    const tracer_value_t* value = nullptr;
    assert_ok(tracer_read(node.vertex("/gpio/A/IDR"), 0, &value));
    input = pins;
    assert_int_equal(must(decoded.number<std::uint32_t>()), pins);
    assert_ptr_equal(must(decoded.body()).links()[0].bytes().data(), &input);
    assert_ptr_equal(tracer_value_bytes(value).data, &input);
    assert_bytes_equal(consume(value), v1::little_endian(pins));
  }
}

TEST(an_adc_streams_slices_of_each_half_and_a_slow_subscriber_stalls_it) {
  constexpr std::size_t kSlice = 512;
  auto& source = own<counting_source_t>();
  auto& board = own<board_t>();
  auto& buffer = own<hw::double_buffer_t>(source, board.memory, board.storage, board.starter());
  auto& stream = own<stream_t>("/adc", 2);
  const auto interrupt = [&](int round) {
    board.transfer(samples(kHalf, round));
    const view_t half = buffer.on_complete(kHalf);
    for (std::size_t at = 0; at < kHalf; at += kSlice) {
      stream.publish(hw::value_of(rope_of_view(source, must(half.subview(at, kSlice)))));
    }
  };
  const auto consume_half = [&](std::size_t subscriber, int round) {
    for (std::size_t at = 0; at < kHalf; at += kSlice) {
      tracer_sample_t sample = stream.take(subscriber);
      expect_sample(sample, &board.storage[(round % 2 * kHalf) + at],
                    samples(kHalf, round).substr(at, kSlice));
    }
  };

  buffer.begin();
  interrupt(0);
  consume_half(0, 0);
  for (int round = 1; round < 6; ++round) {
    interrupt(round);
    consume_half(0, round);
    assert_true(board.target.empty());
    consume_half(1, round - 1);
    assert_ptr_equal(board.target.data(), &board.storage[(round + 1) % 2 * kHalf]);
  }
  assert_int_equal(buffer.counters().stalls, 5);
  assert_int_equal(buffer.counters().dropped, 0);
}

// What a link does with a frame, as far as a vertex.
struct can_ingress_t final : net::can::sink_t {
  explicit can_ingress_t(stream_t& stream) : stream(stream) {}
  void on_hello(can::number_t, std::optional<net::can::greeting_t>) noexcept override {}
  void on_frame(can::number_t, graph::value_t& block) noexcept override {
    slot = block.payload();
    wire::fwd_t frame{};
    assert_true(frame.parse(slot, block.source()));
    stream.publish(net::take_value(block.source(), frame.argument, &block));
  }

  stream_t& stream;
  bytes_t slot;
};

TEST(a_can_value_is_read_in_the_slot_where_its_slices_met) {
  auto& slots = own<counting_source_t>();
  auto& stream = own<stream_t>("/can", 2);
  can_ingress_t ingress(stream);
  auto& receiver = own<net::can::receiver_t>(slots, net::can::identity_t{1},
                                             net::can::receiver_t::limits_t(), ingress);
  const std::string payload = samples(5000, 0);
  // Each length of path puts the payload at another alignment.
  for (std::string path = "/a"; path.size() < 18; path += 'a') {
    can::talker_t talker({.node = 2, .sends_fd = path.size() % 3 == 0});
    for (const can::packet_t& packet : talker.say(v1::delivery(path, payload)))
      receiver.receive(packet, 0);
    receiver.reset();
    for (const std::size_t subscriber : {0, 1}) {
      assert_int_equal(slots.live_blocks(), 1);
      tracer_sample_t sample = stream.take(subscriber);
      expect_sample(sample, ingress.slot.last(payload.size()).data(), payload);
    }
    assert_int_equal(slots.live_blocks(), 0);
  }
}

void a_dma_half_reaches_a_recorder_and_the_kernels_multicast_send_where_it_lies(void** /*state*/) {
  constexpr auto kSampleRecord = static_cast<wire::type_t>(0x81);
  auto& source = own<counting_source_t>();
  auto& board = own<board_t>();
  auto& buffer = own<hw::double_buffer_t>(source, board.memory, board.storage, board.starter());
  auto& member = own<node_t>();
  assert_ok(tracer_listen(member.get(), "/in", "udp://239.1.2.3?allow=write"));
  tracer_sub_t* heard = member.subscribe("/adc/raw");
  auto& stream = own<stream_t>("/adc/raw", 1);
  stream.node.connect("/group", "udp://239.1.2.3");
  assert_ok(tracer_wait_link(stream.node.get(), "/group", kDeadlineNs));
  tracer_sub_t* relay = nullptr;
  assert_ok(tracer_subscribe_into(stream.node.get(), "/adc/raw",
                                  stream.node.vertex("/group/adc/raw"), &relay));
  keep_until_teardown(std::shared_ptr<tracer_sub_t>(relay, tracer_unsubscribe));

  buffer.begin();
  for (int round = 0; round < 6; ++round) {
    const std::byte* half = &board.storage[round % 2 * kHalf];
    assert_ptr_equal(board.target.data(), half);
    board.transfer(samples(kHalf, round));
    const std::size_t bytes_before = source.live_bytes();
    graph::value_t* value = hw::value_of(rope_of_view(source, buffer.on_complete(kHalf)));
    value->narrow(0, wire::header_t::of(kSampleRecord, kHalf));
    assert_true(source.live_bytes() - bytes_before < 256);
    stream.publish(value);

    tracer_sample_t recorded = stream.take(0);
    assert_int_equal(tracer_value_type(recorded.value), 0x81);
    expect_sample(recorded, half, samples(kHalf, round));
    assert_true(take(heard).bytes == samples(kHalf, round));
    std::unique_lock lock(sent_mutex);
    const std::vector<iovec> sent = std::exchange(sent_to_kernel, {});
    lock.unlock();
    assert_int_equal(
        std::ranges::count_if(
            sent, [&](iovec part) { return part.iov_base == half && part.iov_len == kHalf; }),
        1);
    // The thread that sent it gives the half back.
    const auto deadline = std::chrono::steady_clock::now() + kDeadline;
    while (source.live_blocks() != 0) assert_true(std::chrono::steady_clock::now() < deadline);
  }
  assert_int_equal(buffer.counters().stalls, 0);
}

// It needs the network that `in-namespace` makes.
const bool has_network =
    secure_getenv("TRACER_TEST_NAMESPACE") &&
    register_test("a_dma_half_reaches_a_recorder_and_the_kernels_multicast_send_where_it_lies",
                  a_dma_half_reaches_a_recorder_and_the_kernels_multicast_send_where_it_lies);

}  // namespace
}  // namespace tr::test
