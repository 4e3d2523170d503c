#include "fuzz/stream.hpp"

#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/stream_queue.hpp>
#include <tracer/net/stream_reader.hpp>

#include "fuzz/sketch.hpp"

// However a stream is cut, the same frames come out of it, and those that were queued come out as
// they went in. The other ways to frame a socket are in websocket.cpp and datagrams.cpp.
namespace tr::fuzz {
namespace {

enum class part_t : std::uint8_t { reader, queue, websocket, http, datagrams, count };

constexpr std::size_t kMaxFrame = 20'000;

/// Feeds a reader in pieces, some straight into its block as a socket would.
class listener_t {
 public:
  listener_t(std::uint8_t cuts, std::size_t ceiling) : cuts_(cuts), source_(ceiling) {}

  status_t hear(std::string_view stream) {
    const auto sink = [&](bytes_t frame, graph::value_t* block) {
      CHECK(!block ||
            (block->payload().data() == frame.data() && same_bytes(block->payload(), frame)));
      frames.emplace_back(as_text(frame));
    };
    for (input_t rest(stream); !rest.empty();) {
      const std::size_t size = cuts_() + (stream.size() / 256);
      if (const mut_bytes_t landing = reader_.landing(); !landing.empty() && size % 2 != 0) {
        const bytes_t piece = as_bytes(rest.take(std::min(size, landing.size())));
        copy_bytes(landing.data(), piece);
        reader_.landed(piece.size(), sink);
        continue;
      }
      const std::string_view taken = rest.take(size);
      const std::vector<char> piece(taken.begin(), taken.end());
      const status_t status = reader_.feed(std::as_bytes(std::span(piece)), sink);
      CHECK(source_.heap.live_bytes() <= kMaxFrame + 128);
      if (failed(status)) return status;
    }
    return status_t::ok;
  }
  [[nodiscard]] bool is_mid_frame() const { return reader_.is_mid_frame(); }

  std::vector<std::string> frames;

 private:
  cuts_t cuts_;
  bounded_source_t source_;
  net::stream_reader_t reader_{source_, kMaxFrame};
};

void run_reader(input_t input) {
  const std::uint8_t cuts = input.byte();
  const bool is_starved = input.byte() == 0xFF;
  std::string stream;
  while (!input.empty() && stream.size() < 4 * kMaxFrame) {
    stream += input.byte() % 2 != 0 ? v1::record(draw_damaged(input)) : std::string(input.chunk());
  }

  std::vector<std::string> expected;
  std::string_view rest = stream;
  std::size_t length = 0;
  while (rest.size() >= 4) {
    length = input_t(rest).number<std::uint32_t>();
    if (length > kMaxFrame || length > rest.size() - 4) break;
    expected.emplace_back(rest.substr(4, length));
    rest.remove_prefix(4 + length);
  }
  listener_t listener(cuts, is_starved ? 0 : 1 << 20);
  const status_t status = listener.hear(stream);
  if (is_starved && status == status_t::backpressure) {
    CHECK(listener.frames.size() <= expected.size());
    expected.resize(listener.frames.size());
  } else {
    CHECK(status == (length > kMaxFrame ? status_t::too_large : status_t::ok));
    CHECK(listener.is_mid_frame() == !rest.empty());
  }
  CHECK(listener.frames == expected);
}

// Each value with its destination, whether or not it shared its frame.
std::vector<std::string> deliveries_in(const std::vector<std::string>& frames, std::size_t most) {
  std::vector<std::string> deliveries;
  for (const std::string& frame : frames) {
    const std::vector<v1::parts_t> whole = v1::split(frame);
    CHECK(whole.size() == 1);
    const std::vector<v1::parts_t> children = v1::split(whole[0].body);
    CHECK(children.size() == 4 || (children.size() > 4 && frame.size() <= most));
    for (const v1::parts_t& value : std::span(children).subspan(3)) {
      deliveries.push_back(children[1].body + value.body);
    }
  }
  return deliveries;
}

void run_queue(input_t input) {
  listener_t listener(input.byte(), 1 << 20);
  const std::uint32_t run_bytes = input.byte() * 32;
  bounded_source_t values;
  bounded_source_t source;
  net::stream_queue_t queue(source);
  const auto write = [&](std::size_t most) {
    std::array<bytes_t, 3> pieces;
    std::string bytes;
    for (const bytes_t piece : std::span(pieces).first(queue.gather(pieces))) {
      bytes += as_text(piece).substr(0, most - bytes.size());
    }
    CHECK(bytes.size() <= queue.size() && (!bytes.empty() || most == 0 || queue.empty()));
    queue.consume(bytes.size());
    CHECK(listener.hear(bytes) == status_t::ok);
  };

  std::vector<std::string> expected;
  while (!input.empty() && expected.size() < 64) {
    const std::uint8_t op = input.byte();
    const std::size_t size = input.number<std::uint16_t>() % 9000;
    if (op % 8 == 6) write(size);
    if (op % 8 == 7) source.heap.fail_after(size < 4 ? static_cast<int>(size) : INT64_MAX);
    if (op % 8 >= 6) continue;
    const std::string payload = pattern(size, expected.size());
    const std::string dst = script(1, 'a' + (op % 3));
    const auto value = graph::value_ref_t::adopt(graph::value_t::copy(
        values, wire::header_t::of(wire::type_t::value, size), as_bytes(payload)));
    net::fwd_builder_t builder(values, wire::op_t::write, as_bytes(dst), {});
    CHECK(builder.finish());
    net::frame_t frame = builder.frame(value.get());
    frame.run = op % 3;
    frame.run_bytes = run_bytes;
    const std::size_t before = queue.size();
    if (queue.push(frame)) {
      expected.push_back(dst + payload);
    } else {
      CHECK(source.has_refused() && queue.size() == before);
    }
  }
  while (!queue.empty()) write(SIZE_MAX);
  CHECK(values.heap.live_blocks() == 0 && !listener.is_mid_frame());
  CHECK(deliveries_in(listener.frames, run_bytes) == expected);
}

}  // namespace

void run(input_t input) {
  constexpr std::array kParts{run_reader, run_queue, run_websocket, run_http, run_datagrams};
  const auto part = input.choice<part_t>();
  kParts[static_cast<std::size_t>(part)](input);
}

std::vector<std::string> seeds() {
  const std::string small = undamaged(v1::delivery("/x", "1"));
  const std::string large = undamaged(v1::delivery("/x", std::string(3000, 'x')));
  std::vector<std::string> inputs{
      script(part_t::reader, 3, 0, 1, small, 1, large, 0, chunk(u32(0)), 0, chunk(u32(1 << 20))),
      script(part_t::queue, 7, 100, 1, u16(9), 1, u16(9), 6, u16(5), 1, u16(9), 2, u16(5000), 0,
             u16(8000), 6, u16(6000), 7, u16(0), 2, u16(4000)),
  };
  for (const auto& seed : websocket_seeds()) inputs.push_back(script(part_t::websocket, seed));
  for (const auto& seed : http_seeds()) inputs.push_back(script(part_t::http, seed));
  for (const auto& seed : datagram_seeds()) inputs.push_back(script(part_t::datagrams, seed));
  return inputs;
}

}  // namespace tr::fuzz
