#include <random>
#include <string>
#include <tracer/net/addressee.hpp>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/stream_queue.hpp>
#include <tracer/net/stream_reader.hpp>
#include <vector>

#include "support/counting_source.hpp"
#include "support/test.hpp"

namespace {

using namespace tr;
using graph::value_ref_t;

constexpr std::uint32_t kRunBytes = 512;

value_ref_t make_value(mem::block_source_t& source, const std::string& text) {
  return value_ref_t::adopt(graph::value_t::copy(
      source, wire::header_t::of(wire::type_t::value, text.size()), as_bytes(text)));
}

struct sender_t {
  sender_t(mem::block_source_t& source, std::string_view route, std::uint32_t run)
      : builder(source, wire::op_t::write, as_bytes(route), {}), run(run) {
    assert_true(builder.finish());
  }
  void push(net::stream_queue_t& queue, const graph::value_t& value) {
    net::frame_t frame = builder.frame(&value);
    frame.run = run;
    frame.run_bytes = kRunBytes;
    assert_true(queue.push(frame));
  }
  net::fwd_builder_t builder;
  std::uint32_t run;
};

// Writes up to `most` bytes, as a socket might.
std::string drain(net::stream_queue_t& queue, std::size_t most) {
  std::array<bytes_t, 3> pieces;
  std::string written;
  for (const bytes_t piece : std::span(pieces).first(queue.gather(pieces)))
    written += as_text(piece);
  written.resize(std::min(most, written.size()));
  queue.consume(written.size());
  return written;
}

struct receiver_t {
  explicit receiver_t(mem::block_source_t& source) : source(source), reader(source, 1 << 20) {}

  void feed(const std::string& bytes) {
    assert_true(reader.feed(as_bytes(bytes), [&](bytes_t frame, graph::value_t* block) {
      take(frame, block);
    }) == status_t::ok);
  }

  void take(bytes_t bytes, graph::value_t* block) {
    wire::fwd_t frame{};
    assert_true(frame.parse(bytes, source));
    assert_true(frame.rest.empty() || bytes.size() <= kRunBytes);
    ++frames;
    const auto first = value_ref_t::adopt(net::take_value(source, frame.argument, block));
    assert_true(mem::is_aligned(first->payload().data()));
    kept_blocks += first.get() == block ? 1 : 0;
    const std::string route(as_text(frame.dst));
    values.push_back(route + std::string(as_text(first->payload())));
    for (wire::reader_t rest(frame.rest); const wire::tlv_t more = rest.next();) {
      values.push_back(route + std::string(as_text(more.body())));
    }
  }

  mem::block_source_t& source;
  net::stream_reader_t reader;
  std::vector<std::string> values;
  std::size_t frames = 0;
  std::size_t kept_blocks = 0;
};

TEST(values_of_any_size_cross_a_stream_in_order_however_it_is_cut) {
  constexpr std::array<std::size_t, 10> kSizes{0, 1, 16, 16, 16, 200, 260, 4095, 4096, 70000};
  for (unsigned seed = 1; seed <= 40; ++seed) {
    std::mt19937 random(seed);
    test::counting_source_t source;
    net::stream_queue_t queue(source);
    std::array<sender_t, 3> senders{{{source, "\1a", 1}, {source, "\1b", 2}, {source, "\1c", 0}}};
    receiver_t receiver(source);
    std::vector<std::string> sent;
    for (std::size_t from = 0; sent.size() < 200;) {
      if (random() % 4 == 0) from = random() % senders.size();
      const std::string text(kSizes[random() % kSizes.size()],
                             static_cast<char>('A' + (sent.size() % 50)));
      senders[from].push(queue, *make_value(source, text));
      sent.push_back(std::string{'\1', static_cast<char>('a' + from)} + text);
      while (random() % 4 == 0)
        receiver.feed(drain(queue, 1 + (random() % (random() % 2 == 0 ? 9 : 90000))));
    }
    while (!queue.empty()) receiver.feed(drain(queue, SIZE_MAX));
    assert_true(receiver.values == sent);
    assert_true(receiver.frames < sent.size());
  }
}

TEST(a_run_of_small_values_shares_one_head) {
  test::counting_source_t source;
  net::stream_queue_t queue(source);
  sender_t sender(source, "\1a", 1);
  sender.push(queue, *make_value(source, "first"));
  const std::size_t alone = queue.size();
  sender.push(queue, *make_value(source, "other"));
  assert_int_equal(queue.size(), alone + 4 + 5);
}

TEST(a_large_value_is_written_from_its_own_block_and_keeps_the_block_it_arrives_in) {
  test::counting_source_t source;
  net::stream_queue_t queue(source);
  const value_ref_t large = make_value(source, std::string(100000, 'x'));
  sender_t(source, "\1a", 0).push(queue, *large);
  std::array<bytes_t, 3> pieces;
  assert_int_equal(queue.gather(pieces), 2);
  assert_ptr_equal(pieces[1].data(), large->payload().data());

  receiver_t receiver(source);
  while (!queue.empty()) receiver.feed(drain(queue, 1000));
  assert_int_equal(receiver.kept_blocks, 1);
}

TEST(a_length_over_the_limit_is_refused_before_any_memory_is_drawn) {
  test::counting_source_t source;
  net::stream_reader_t reader(source, 64);
  const auto never = [](bytes_t, graph::value_t*) { fail_with(std::string("there is no frame")); };
  assert_true(reader.feed(as_bytes({"\x41\0\0\0", 4}), never) == status_t::too_large);
  assert_int_equal(source.drawn(), 0);
}

}  // namespace
