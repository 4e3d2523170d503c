#include <tracer/net/serial_link.hpp>

#include "fuzz/node.hpp"
#include "fuzz/sketch.hpp"

// Two real ends of a line, with noise, resets and forged packets. Until one is forged, a session's
// writes arrive in order and once, with none left out. Afterwards the line always comes up again.
namespace tr::fuzz {
namespace {

using net::instant_t;
using net::kMillisecond;

enum class op_t : std::uint8_t {
  write,
  transmit,
  receive,
  exchange,
  wait,
  flip,
  lose,
  reset,
  starve,
  // These forge.
  insert,
  hello,
  data,
  frame,
  count
};

constexpr std::size_t kMaxFrame = 400;
constexpr bytes_t kNoKey;
constexpr std::string_view kVertex = "\1x";

/// What an end has done, through its resets.
struct history_t {
  std::vector<int> session_of_write;
  int sessions = 0;
  std::uint32_t next_to_hear = 0;  ///< of its writes, by the other end
  bool is_forged = false;
};

std::string payload_of(std::uint32_t serial, std::size_t size) {
  return u32(serial) + std::string(size, static_cast<char>(serial % 3));
}

class end_t final : public node_t, public net::serial_link_t, graph::edge_t {
 public:
  end_t(mem::block_source_t& source, std::uint32_t chance, settings_t settings, history_t& own,
        history_t& other)
      : node_t(source, {.max_frame = kMaxFrame}),
        serial_link_t(router(), settings),
        edge_t(on_sample, this),
        own_(own),
        other_(other) {
    peer_ = *router().mount(as_bytes("\3far"), net::peer_t::kind_t::dialled, net::rights_t::write);
    CHECK(graph().open(as_bytes(kVertex)) && !failed(graph().attach(as_bytes(kVertex), *this)));
    CHECK(start(chance));
  }
  ~end_t() override {
    router().unmount(*peer_);
    const graph::section_t section;
    close();
    graph().detach(*this);
  }

  void write(std::size_t size, bool wants_reply) {
    if (!is_up() || is_congested()) return;
    const std::string payload = payload_of(own_.session_of_write.size(), size);
    own_.session_of_write.push_back(own_.sessions);
    net::fwd_builder_t frame(source(), wire::op_t::write, as_bytes(kVertex),
                             wants_reply ? as_bytes("\3~r1") : kNoKey);
    frame.children().opaque(wire::type_t::value, as_bytes(payload));
    frame.send(*this);
  }

 private:
  static void on_sample(void* ctx, const graph::sample_t* sample) {
    history_t& writer = static_cast<end_t*>(ctx)->other_;
    if (writer.is_forged) return;
    const std::string_view payload = as_text({sample->data, sample->size});
    const auto serial = input_t(payload).number<std::uint32_t>();
    const std::vector<int>& sessions = writer.session_of_write;
    CHECK(serial < sessions.size() && payload == payload_of(serial, payload.size() - 4));
    CHECK(serial == writer.next_to_hear ||
          (serial > writer.next_to_hear && sessions[serial - 1] != sessions[serial]));
    writer.next_to_hear = serial + 1;
  }
  net::peer_t* on_found() noexcept override {
    ++own_.sessions;
    return peer_.get();
  }
  void destroy() noexcept override {}

  history_t& own_;
  history_t& other_;
  net::peer_ref_t peer_;
};

/// An end, and what someone on the wire knows of it.
struct side_t {
  bounded_source_t source{64 << 10};
  history_t history;
  std::optional<end_t> end;
  std::string outgoing;
  std::uint32_t id = 0;
  std::uint16_t sent = 0;
  std::uint16_t received = 0;
  std::uint16_t forged = 0;  ///< since it last said what it has received
};

class line_t {
 public:
  explicit line_t(input_t& input) : cuts_(input.byte()) {
    for (side_t& side : sides_) reset(side, input);
  }

  void step(input_t& input) {
    const auto op = input.choice<op_t>();
    side_t& side = sides_[input.byte() % 2];
    if (op >= op_t::insert) other(side).history.is_forged = side.history.is_forged = true;
    std::string& bytes = side.outgoing;
    const std::size_t amount = input.byte();
    const std::size_t place = amount % (bytes.size() + 1);
    switch (op) {
      case op_t::write:
        return side.end->write(amount, amount % 2 != 0);
      case op_t::transmit:
        transmit(side, end_t::kLeastPacketBytes + amount);
        return;
      case op_t::receive:
        return carry(side, amount);
      case op_t::exchange:
        return exchange(amount % 8);
      case op_t::wait:
        now_ += static_cast<instant_t>(amount * amount) * kMillisecond / 10;
        return;
      case op_t::flip:
        if (place < bytes.size()) bytes[place] ^= input.number<char>();
        return;
      case op_t::lose:
        bytes.erase(place, input.byte());
        return;
      case op_t::reset:
        return reset(side, input);
      case op_t::starve:
        // A write that finds no memory is refused, and not heard.
        other(side).history.is_forged = true;
        return amount == 0 ? side.source.heap.recover() : side.source.heap.fail_after(amount % 4);
      case op_t::insert:
        bytes.insert(place, input.chunk());
        return;
      case op_t::hello:
        return forge_hello(side, amount, input);
      case op_t::data:
        return forge_data(side, input.take(amount % 241), input);
      default:
        return forge_data(side, draw_damaged(input).substr(0, 240), input);
    }
  }

  void finish() {
    for (side_t& side : sides_) side.source.heap.recover();
    // A forged frame may have left a session waiting for more of it.
    for (side_t& side : sides_) {
      if (side.history.is_forged) side.end->restart("it was forged");
    }
    settle();
    for (side_t& side : sides_) {
      CHECK(side.end->is_up() && side.end->queued() == 0);
      const std::size_t written = side.history.session_of_write.size();
      if (std::exchange(side.history.is_forged, false)) side.history.next_to_hear = written;
      side.end->write(1, true);
      settle();
      CHECK(side.history.next_to_hear == written + 1);
    }
  }

 private:
  side_t& other(const side_t& side) { return sides_[&side == sides_.data() ? 1 : 0]; }

  void reset(side_t& side, input_t& input) {
    side.end.reset();
    CHECK(side.source.heap.live_blocks() == 0);
    side.source.heap.recover();
    // With the same id again, and before the other end has heard of it, a session could be
    // replayed.
    const std::uint32_t chance = (++resets_ << 8) + input.byte();
    const std::uint8_t shape = input.byte();
    side.end.emplace(side.source, chance, end_t::settings_t{64U + (shape * 4U), shape % 2 != 0},
                     side.history, other(side).history);
  }

  bool transmit(side_t& side, std::size_t capacity) {
    side.end->serve(now_);
    std::vector<std::byte> out(capacity);
    const std::string_view packet = as_text({out.data(), side.end->transmit(out, now_)});
    if (packet.empty()) {
      CHECK(side.end->deadline(now_) > now_);
      return false;
    }
    CHECK(packet.size() <= end_t::kMostPacketBytes && packet[0] == 0);
    CHECK(packet.find('\0', 1) == packet.size() - 1);
    side.outgoing += packet;
    overhear(side, packet.substr(1, packet.size() - 2));
    return true;
  }

  static void overhear(side_t& side, std::string_view stuffed) {
    std::array<std::byte, net::cobs::kMaxBytes> room{};
    net::cobs::decoder_t decoder;
    for (const std::byte byte : as_bytes(stuffed)) decoder.take(byte, room);
    const std::string_view packet = as_text(decoder.finish(room));
    CHECK(packet.size() == stuffed.size() - 1);
    input_t fields(packet);
    side.forged = side.sent = side.received = 0;
    if (!side.end->is_up()) {
      side.id = fields.number<std::uint32_t>();
      return;
    }
    const std::size_t size = fields.take(packet.size() - 11).size();
    side.sent = fields.number<std::uint16_t>() + size;
    side.received = fields.number<std::uint16_t>();
  }

  void carry(side_t& from, std::size_t size) {
    const std::string bytes = from.outgoing.substr(0, size);
    from.outgoing.erase(0, size);
    for (input_t rest(bytes); !rest.empty();) {
      other(from).end->receive(as_bytes(rest.take(cuts_())), now_);
    }
  }

  void exchange(std::size_t rounds) {
    for (bool is_busy = true; is_busy && rounds != 0; --rounds) {
      is_busy = false;
      now_ += kMillisecond;
      for (side_t& side : sides_) {
        is_busy |= transmit(side, end_t::kMostPacketBytes);
        carry(side, SIZE_MAX);
      }
    }
  }

  // Long enough for either end to ask what has become of its bytes.
  void settle() {
    for (int round = 0; round < 3; ++round) {
      now_ += 510 * kMillisecond;
      exchange(1000);
    }
  }

  void forge(side_t& to, const std::string& contents, std::uint32_t crc_seed) const {
    std::string packet = "?" + contents + u32(wire::crc32c(as_bytes(contents), crc_seed));
    net::cobs::encode(std::as_writable_bytes(std::span(packet)));
    to.end->receive(as_bytes(script(0, packet, 0)), now_);
  }

  // Each field is given as its difference from the right one.
  void forge_hello(side_t& to, std::size_t from, input_t& input) {
    const std::string ids = u32(std::array{other(to).id, to.id, 0U, 77U}[from % 4]);
    const std::string known = u32(to.id + input.byte());
    forge(to, ids + known + u32(input.number<std::uint32_t>()), 0);
  }

  void forge_data(side_t& to, std::string_view payload, input_t& input) {
    const std::string offset = u16(to.received + to.forged + input.number<std::int8_t>());
    const std::string acknowledged = u16(to.sent + input.number<std::int8_t>());
    const std::string room = u16(input.number<std::uint16_t>());
    to.forged += payload.size();
    forge(to, script(payload, offset, acknowledged, room, input.byte()), other(to).id - to.id);
  }

  std::array<side_t, 2> sides_;
  cuts_t cuts_;
  std::uint32_t resets_ = 0;
  // The link's own clock wraps a second after this.
  instant_t now_ = (instant_t{1} << 52) - (1000 * kMillisecond);
};

}  // namespace

void run(input_t input) {
  line_t line(input);
  while (!input.empty()) line.step(input);
  line.finish();
}

std::vector<std::string> seeds() {
  using enum op_t;
  const std::string up = script(4, 1, 100, 2, 51, exchange, 0, 7, write, 0, 201, write, 1, 20);
  const std::string trailer = script(0, 0, u16(300), 4);
  return {
      script(up, transmit, 0, 30, flip, 0, 9, 1, transmit, 0, 30, receive, 0, 255, exchange, 0, 7),
      script(up, transmit, 1, 0, lose, 1, 3, 2, wait, 0, 255, reset, 1, 9, 9, starve, 0, 1),
      script(up, exchange, 0, 7, frame, 1, 0, undamaged(v1::request(v1::kRead, "/x", "/r")),
             trailer, data, 0, chunk("\17@\377\377"), trailer),
      script(up, hello, 0, 0, 0, u32(30), insert, 1, 0, chunk("noise")),
  };
}

}  // namespace tr::fuzz
