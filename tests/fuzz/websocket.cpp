#include "fuzz/host.hpp"
#include "fuzz/sketch.hpp"
#include "fuzz/stream.hpp"
#include "links/stream/connection.hpp"
#include "links/text.hpp"
#include "links/ws/ends.hpp"
#include "links/ws/engine.hpp"
#include "links/ws/framing.hpp"
#include "links/ws/lws.hpp"

// A real connection on a socket pair. Its WebSocket framing finds the messages that a model finds,
// however the bytes are cut, and a listener answers an HTTP head in the same way.
namespace tr::fuzz {
namespace {

constexpr net::limits_t kLimits{.max_frame = 66'000};

/// RFC 6455, with the leniency that the library has: it takes any masking, and passes over text.
struct model_t {
  explicit model_t(std::string_view stream) {
    for (input_t input(stream); !input.empty() && !has_ended && take_frame(input);) {
    }
  }

  /// False if it is cut short.
  bool take_frame(input_t& input) {
    const std::size_t available = input_t(input).rest().size();
    const unsigned first = input.byte();
    const unsigned second = input.byte();
    const unsigned opcode = first & 0x0F;
    const bool is_final = first >= 0x80;
    std::uint64_t length = second & 0x7F;
    const std::size_t extra = length == 126 ? 2 : length == 127 ? 8 : 0;
    if (extra == 2) length = std::byteswap(input.number<std::uint16_t>());
    if (extra == 8) length = std::byteswap(input.number<std::uint64_t>());
    const std::string_view mask = input.take(second >= 0x80 ? 4 : 0);
    if (available < 2 + extra + (second >= 0x80 ? 4 : 0)) return false;
    masked_frames += mask.empty() ? 0 : 1;
    ++frames;

    const bool is_legal = opcode >= 8 ? opcode <= 10 && is_final && length <= 125
                                      : (opcode == 0 || (opcode <= 2 && fragmented == 0)) &&
                                            length <= kLimits.max_frame - gathered.size();
    has_ended = !is_legal || (first & 0x70) != 0;
    std::string payload(input.take(length));
    if (has_ended || payload.size() != length) return false;
    for (std::size_t at = 0; !mask.empty() && at < length; ++at) payload[at] ^= mask[at % 4];

    has_ended = opcode == 8;
    if (opcode == 9) last_ping = payload;
    if (opcode == 10) last_pong = payload;
    if (opcode >= 8) return true;
    if (opcode != 0) fragmented = opcode;
    if (fragmented == 2) gathered += payload;
    if (is_final && std::exchange(fragmented, 0) == 2)
      messages.push_back(std::exchange(gathered, {}));
    return true;
  }

  std::vector<std::string> messages;
  std::optional<std::string> last_ping;
  std::optional<std::string> last_pong;
  std::size_t frames = 0;
  std::size_t masked_frames = 0;
  bool has_ended = false;
  unsigned fragmented = 0;
  std::string gathered;
};

/// The framing alone: any head will do.
class bare_channel_t final : public links::ws::framing_t {
 public:
  bare_channel_t(links::context_t& context, links::role_t role) : framing_t(context, role) {}
  void dispose() noexcept override { delete this; }

 private:
  void on_head(std::string_view /*head*/, std::string_view /*after*/) noexcept override {
    upgrade();
    admit(net::rights_t::write);
  }
  void on_bad_head(const char* /*cause*/) noexcept override { CHECK(false); }
  void on_early_message(bytes_t /*message*/, graph::value_t* /*block*/) noexcept override {
    CHECK(false);
  }
};

class call_t final : links::connection_owner_t {
 public:
  /// Sends `stream` in pieces, and then hangs up.
  void play(links::disposed_t<links::channel_t> channel, std::string_view stream, cuts_t cuts) {
    os::loop_t& loop = host_t::loop();
    auto [near, far] = socket_pair();
    loop.as_round([&] {
      connection_ = links::connection_t::open(host.context, std::move(near), *this, 0);
      connection_->start(std::move(channel));
    });
    const auto collect = [&] {
      std::array<char, 4096> piece;
      for (ssize_t size = 0; (size = recv(far.get(), piece.data(), piece.size(), 0)) > 0;) {
        answer.append(piece.data(), size);
      }
    };
    for (input_t rest(stream); !rest.empty() && connection_;) {
      const std::string_view piece = rest.take(cuts() + (stream.size() / 16));
      CHECK(std::cmp_equal(send(far.get(), piece.data(), piece.size(), 0), piece.size()));
      while (loop.run_round(0) || has_unread()) collect();
    }
    was_closed = !connection_;
    if (connection_) loop.as_round([&] { connection_->close("the input has ended"); });
    collect();
  }

  bounded_source_t source;
  host_t host{source, kLimits};
  std::string answer;
  bool was_closed = false;

 private:
  // A round can come back empty as the socket returns from being polled to the epoll set.
  [[nodiscard]] bool has_unread() const {
    char byte = 0;
    return connection_ && recv(connection_->fd(), &byte, 1, MSG_PEEK) > 0;
  }
  void on_admitted(links::connection_t& connection,
                   const net::peer_traits_t& traits) noexcept override {
    connection.attach(host.mount(traits));
  }
  void on_closed(links::connection_t& /*connection*/, const char* cause) noexcept override {
    CHECK(std::ranges::none_of(std::string_view(cause), [](unsigned char c) { return c < ' '; }));
    connection_ = nullptr;
  }

  links::connection_t* connection_ = nullptr;
};

struct silent_link_t final : net::link_t {
  void send(const net::frame_t& /*frame*/) noexcept override {}
  void abort(const char* /*cause*/) noexcept override {}
  [[nodiscard]] std::size_t queued() const noexcept override { return 0; }
  [[nodiscard]] std::uint64_t accepted() const noexcept override { return 0; }
  [[nodiscard]] std::uint64_t arrived() const noexcept override { return 0; }
};

// `form` picks the width of the length, and whether there is a mask.
std::string frame_of(std::uint8_t first, std::uint8_t form, std::string payload) {
  const int mask_bit = form & 0x80;
  const std::size_t size = payload.size();
  std::string header = script(first, mask_bit | 127, v1::little_endian(std::byteswap(size)));
  if (size <= 0xFFFF && form % 4 < 3) {
    header = script(first, mask_bit | 126, u16(std::byteswap<std::uint16_t>(size)));
  }
  if (size < 126 && form % 4 < 2) header = script(first, mask_bit | size);
  const std::string mask = mask_bit != 0 ? pattern(4, form) : "";
  for (std::size_t at = 0; !mask.empty() && at < size; ++at) payload[at] ^= mask[at % 4];
  return header + mask + payload;
}

enum class piece_t : std::uint8_t { raw, frame, message, fragment, count };

std::string stream_of(input_t& input) {
  std::string stream;
  std::string unsent;
  while (!input.empty() && stream.size() < 80'000) {
    const auto piece = input.choice<piece_t>();
    if (piece == piece_t::raw) {
      stream += input.chunk();
      continue;
    }
    const std::uint8_t first = input.byte();
    const std::uint8_t form = input.byte();
    std::string payload = piece == piece_t::frame ? std::string(input.chunk()) : unsent;
    if (piece == piece_t::message) payload = draw_damaged(input);
    if (piece != piece_t::frame) {
      const std::size_t size = first >= 0x80 ? payload.size() : payload.size() / 2;
      unsent = payload.substr(size);
      payload.resize(size);
    }
    stream += frame_of(first, form, payload);
  }
  return stream;
}

}  // namespace

void run_websocket(input_t input) {
  const cuts_t cuts(input.byte());
  const bool dials = input.byte() % 2 != 0;
  const std::string stream = stream_of(input);
  const model_t model(stream);

  call_t call;
  const auto role = dials ? links::role_t::dialler : links::role_t::listener;
  call.play(links::disposed_t<links::channel_t>(new bare_channel_t(call.host.context, role)),
            "HEAD\r\n\r\n" + stream, cuts);
  CHECK(call.was_closed == model.has_ended);

  bounded_source_t source;
  silent_link_t link;
  host_t twin(source, kLimits);
  twin.router().link_up(twin.mount(net::rights_t::write), link);
  for (const std::string& message : model.messages) {
    net::ingress_t(*twin.peer, 1)(as_bytes(message), nullptr);
  }
  CHECK(call.host.heard == twin.heard);
  CHECK(call.host.peer->totals.bytes_received.get() == twin.peer->totals.bytes_received.get());

  const model_t answer(call.answer);
  CHECK(answer.has_ended && answer.masked_frames == (dials ? answer.frames : 0));
  CHECK(answer.last_pong == model.last_ping);
  for (const std::string& message : answer.messages) {
    CHECK(wire::check_tree(as_bytes(message), source) == status_t::ok);
  }
}

std::vector<std::string> websocket_seeds() {
  using enum piece_t;
  const std::string write = undamaged(v1::delivery("/x", std::string(300, 'x')));
  const std::string read = undamaged(v1::request(v1::kRead, "/x", "/r"));
  const std::string huge = undamaged(v1::delivery("/x", std::string(65'530, 'x')));
  return {
      script(3, 0, message, 0x82, 0x80, write, message, 0x82, 0x83, read, frame, 0x88, 0,
             chunk("\3\350")),
      script(10, 1, message, 0x02, 0, write, frame, 0x89, 0, chunk("ping"), fragment, 0x80, 2,
             frame, 0x81, 0, chunk("text"), frame, 0x88, 0, chunk("\21\61why")),
      script(10, 1, message, 0x82, 0, huge, message, 0x82, 0, read, raw, chunk("\202\177\1")),
  };
}

void run_http(input_t input) {
  static links::ws::engine_t engine;
  [[maybe_unused]] static const bool is_open =
      (CHECK(!failed(links::ws::load_lws()) && !failed(engine.open())), true);
  // Nothing listens there: the URL only says what the listener's own names are.
  static const links::url_t url = *links::url_t::parse("ws://127.0.0.1:1?origin=https://a.test");

  const cuts_t cuts(input.byte());
  const std::string_view all = input.rest();
  const std::string_view head = all.substr(0, std::min(all.find("\r\n\r\n"), all.size()) + 4);
  std::array<std::string, 2> answers;
  for (std::string& answer : answers) {
    call_t call;
    const auto site = links::ws::open_server(call.host.context, url, nullptr);
    call.play((*site)->make(), head, &answer == answers.data() ? cuts : cuts_t(10));
    answer = call.answer;
    const bool is_granted = answer.starts_with("HTTP/1.1 101 ");
    CHECK(is_granted == bool(call.host.peer) && (answer.empty() || answer.starts_with("HTTP/1.")));
    CHECK(!head.ends_with("\r\n\r\n") || (!answer.empty() && call.was_closed != is_granted));
    if (!is_granted) continue;
    std::string lower(head);
    std::ranges::transform(lower, lower.begin(), links::to_lower);
    CHECK(std::ranges::any_of(std::array{"localhost", "127.", "[::1]", "a.test"},
                              [&](const char* own) { return lower.contains(own); }));
  }
  CHECK(answers[0] == answers[1]);
}

std::vector<std::string> http_seeds() {
  return {
      script(2,
             "GET /p HTTP/1.1\r\nHost: localhost:1\r\nOrigin: https://a.test\r\n"
             "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
             "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"),
      script(5, "GET /a%20b/../c?d=%26 HTTP/1.1\r\nHost: [::1]\r\n\r\n"),
      script(5, "HEAD / HTTP/1.0\r\nHost: b.test\r\n\r\n"),
      script(5, "POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 3\r\n\r\n"),
  };
}

}  // namespace tr::fuzz
