#include "fuzz/host.hpp"
#include "fuzz/sketch.hpp"
#include "fuzz/stream.hpp"
#include "links/udp/session.hpp"

// One UDP session, given any datagrams. A numbered write is done once and in order, and until the
// sender has proved its address, a listener sends it at most three times what it has received.
namespace tr::fuzz {
namespace {

using namespace links::udp;

enum class op_t : std::uint8_t { raw, frame, numbered_write, probe, answer, bundle, tick, count };

constexpr std::size_t kHeaderBytes = 28;

/// Two sockets on loopback, connected to each other, for all inputs.
struct wire_t {
  wire_t() {
    std::array<sockaddr_in, 2> addresses{};
    const auto address = [&](int end) { return reinterpret_cast<sockaddr*>(&addresses[end]); };
    socklen_t size = sizeof(sockaddr_in);
    for (const int end : {0, 1}) {
      addresses[end] = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
      ends[end] = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
      CHECK(bind(ends[end], address(end), size) == 0);
      CHECK(getsockname(ends[end], address(end), &size) == 0);
    }
    for (const int end : {0, 1}) CHECK(connect(ends[end], address(1 - end), size) == 0);
  }

  std::array<int, 2> ends{};
};

class call_t final : session_owner_t {
 public:
  explicit call_t(session_t::role_t role) : role_(role) {
    net::peer_traits_t traits(net::rights_t::write);
    traits.lossy = true;
    traits.max_frame = kMaxFrame;
    in_round([&] {
      session_ = session_t::open(host_.context, *this, {.fd = wire().ends[0]}, role, 0);
      session_->attach(host_.mount(traits));
      if (role == session_t::role_t::dialler) session_->probe();
    });
  }
  ~call_t() {
    if (session_) in_round([&] { session_->close("the input has ended"); });
  }

  [[nodiscard]] bool is_open() const { return session_ != nullptr; }

  void step(input_t& input) {
    const auto op = input.choice<op_t>();
    const std::uint8_t number = input.byte();
    const std::uint64_t stamp = (((its_number_ >> 10) | 1) + number) << 8;
    if (op == op_t::raw) receive(std::string(input.take(number)));
    if (op == op_t::frame) {
      receive((number != 0 ? v1::little_endian(stamp) : "") + draw_damaged(input));
    }
    if (op == op_t::numbered_write) write(stamp);
    if (op == op_t::probe) {
      receive(v1::request(v1::kRead, "/~udp", seed("hcb?"[number % 4], number / 4)));
    }
    if (op == op_t::answer) {
      const std::string home = seed('c', its_number_ + (number / 128));
      receive(number % 3 == 0   ? v1::result(home, "/~udp")
              : number % 3 == 1 ? v1::refusal(home, "/~udp", -0x40)
                                : v1::refusal(home, "/~udp", -0x20));
    }
    if (op == op_t::bundle) receive(draw(input) + draw(input), 1 + number);
    if (op == op_t::tick) in_round([&] { session_->tick(); });
  }

 private:
  static const wire_t& wire() {
    static const wire_t shared;
    return shared;
  }

  static std::string seed(char kind, std::uint64_t session) {
    return script("/~u", kind, test::to_hex(v1::little_endian(std::byteswap(session))));
  }

  void write(std::uint64_t stamp) {
    const std::size_t before = host_.heard.size();
    receive(v1::little_endian(stamp) + v1::delivery("/x", "w"));
    CHECK(host_.heard.size() == before || std::exchange(last_stamp_, stamp) < stamp);
  }

  void receive(const std::string& bytes, std::size_t segment = SIZE_MAX) {
    const std::vector<char> exact(bytes.begin(), bytes.end());
    if (exact.size() > kMaxDatagram) return;
    bundle_t bundle{std::as_bytes(std::span(exact)), segment};
    for (bundle_t rest = bundle; !rest.empty(); rest.pop_front()) {
      received_ += rest.front().size() + kHeaderBytes;
    }
    in_round([&] { session_->receive(bundle); });
  }

  template <class Work>
  void in_round(Work work) {
    host_t::loop().as_round(work);
    static std::array<char, kMaxDatagram> room;
    for (ssize_t size = 0; (size = recv(wire().ends[1], room.data(), room.size(), 0)) >= 0;) {
      const bytes_t datagram = as_bytes({room.data(), static_cast<std::size_t>(size)});
      sent_ += datagram.size() + kHeaderBytes;
      CHECK(wire::check_tree(datagram.subspan(is_numbered(datagram) ? kNumberBytes : 0), source_) ==
            status_t::ok);
      const std::optional<probe_t> probe = probe_t::parse(datagram, source_);
      if (probe && !probe->is_answer) its_number_ = probe->session;
    }
    CHECK(role_ != session_t::role_t::listener || is_verified_ || sent_ <= 3 * received_);
    CHECK(role_ != session_t::role_t::group_member || sent_ == 0 || !session_);
  }

  void on_verified(session_t& /*session*/) noexcept override {
    CHECK(its_number_ != 0 && !std::exchange(is_verified_, true));
  }
  void on_closed(session_t& /*session*/, const char* /*cause*/) noexcept override {
    session_ = nullptr;
  }

  session_t::role_t role_;
  bounded_source_t source_;
  host_t host_{source_, {}};
  session_t* session_ = nullptr;
  std::uint64_t its_number_ = 0;
  std::uint64_t last_stamp_ = 0;
  std::size_t sent_ = 0;
  std::size_t received_ = 0;
  bool is_verified_ = false;
};

}  // namespace

void run_datagrams(input_t input) {
  using enum session_t::role_t;
  call_t call(std::array{listener, dialler, group_member}[input.byte() % 3]);
  for (int steps = 0; steps < 64 && !input.empty() && call.is_open(); ++steps) call.step(input);
}

std::vector<std::string> datagram_seeds() {
  using enum op_t;
  const std::string large = undamaged(v1::delivery("/x", std::string(900, 'x')));
  const std::string read = undamaged(v1::request(v1::kRead, "/x", "/r"));
  const std::string traffic = script(numbered_write, 1, numbered_write, 1, frame, 2, read, tick, 0);
  return {
      script(0, frame, 0, large, frame, 0, read, frame, 0, read, probe, 4, answer, 0, traffic),
      script(1, probe, 5, answer, 0, traffic, probe, 6),
      script(2, probe, 4, frame, 0, large, bundle, 21, sketch(v1::delivery("/x", "1"))),
  };
}

}  // namespace tr::fuzz
