#include <unistd.h>

#include <deque>

#include "fuzz/host.hpp"
#include "fuzz/sketch.hpp"
#include "links/shm/receiver.hpp"
#include "links/shm/sender.hpp"
#include "os/passing.hpp"

// Two members on one region, each subscribed to the other. While both are honest, every value
// arrives whole and in order or is counted, and stays whole while it is held. Once either writes
// nonsense, the other may only close the link. No memory or descriptor is left behind.
namespace tr::fuzz {
namespace {

using namespace links::shm;

enum class op_t : std::uint8_t {
  publish,
  write,
  ask,
  drain,
  let_go,
  tidy,
  // These are dishonest.
  scribble,
  forge,
  forge_frame,
  forge_loan,
  signal,
  send_file,
  starve,
  count
};

constexpr net::limits_t kLimits{.backlog = 256 << 10};
constexpr std::size_t kMostBytes = 3 * kRingBytes;

// Only its two ends tell it from another, since filling and checking it all would take most of a
// run.
void mark(mut_bytes_t payload, std::uint32_t serial) {
  std::memset(payload.data(), static_cast<int>(serial), payload.size());
  wire::store(payload.data(), serial);
  wire::store(&payload[payload.size() - 4], ~serial);
}

std::optional<std::uint32_t> serial_of(bytes_t payload) {
  if (payload.size() < 8) return std::nullopt;
  const auto serial = wire::load<std::uint32_t>(payload.data());
  const bytes_t middle = payload.first(payload.size() - 4).subspan(4);
  const bool is_whole =
      wire::load<std::uint32_t>(&payload[payload.size() - 4]) == ~serial &&
      (middle.empty() || (middle[0] == static_cast<std::byte>(serial) &&
                          same_bytes(middle.subspan(1), middle.first(middle.size() - 1))));
  return is_whole ? std::optional(serial) : std::nullopt;
}

class member_t final : os::watch_t, net::subscription_t {
 public:
  member_t(mapping_t region, os::descriptor_t socket, session_t::side_t side, const bool& is_honest)
      : subscription_t(on_sample, this),
        is_honest_(is_honest),
        session(mem::ref_t<session_t>::adopt(
            mem::create<session_t>(source, source, std::move(region), std::move(socket), side))),
        receiver(*session, host.context.scratch),
        sender_(host.context, *session, pool_, *this) {
    pool_->open(host.context, {});
    host.graph().adopt_pool(*pool_);
    host.peer =
        *host.router().mount(as_bytes(kMount), net::peer_t::kind_t::member, net::rights_t::admin);
    host.router().link_up(*host.peer, sender_);
    CHECK(!failed(host.router().subscribe(*this, as_bytes(kFarFeed))));
  }

  void close() {
    if (!is_open()) return;
    const graph::section_t section;
    {
      const mem::guard_scope_t lock(host.peer->guard);
      sender_.close();
    }
    host.router().link_down(*host.peer);
    host.router().settle_break(*host.peer, nullptr);
  }
  ~member_t() {
    close();
    host.router().unsubscribe(*this);
    held_.clear();
    request_.reset();
    pool_->close();
    host_t::loop().cancel(*this);
  }
  [[nodiscard]] bool is_open() const { return host.peer->link != nullptr; }

  /// At its own /feed, or as a write to the other's /x.
  void publish(std::size_t size, bool is_pooled, bool is_write) {
    const graph::section_t section;
    graph::value_t* filled =
        is_pooled ? pool_->allocate(size) : graph::value_t::allocate(source, size);
    auto value = graph::value_ref_t::adopt(filled);
    const graph::origin_ref_t far =
        graph::origin_t::make(source, as_bytes(kMount), as_bytes("\1x"));
    graph::vertex_t* feed = host.graph().open(as_bytes("\4feed"));
    if (!value || !far || !feed) return;
    if (!is_write) {
      mark(filled->fill(), published++);
      graph::delivery_t delivery(*value.leak(), *feed);
      CHECK(!failed(graph::publish(*feed, delivery)));
    } else if (host.peer->outbox->has_room(value->footprint())) {
      mark(filled->fill(), written++);
      graph::delivery_t delivery(*value, *far);
      CHECK(host.peer->outbox->write(delivery) == status_t::ok || !is_honest_);
    }
  }

  /// Reads the other's /feed, having checked the last answer.
  void ask() {
    const net::outcome_t* outcome = request_ ? request_->outcome() : nullptr;
    CHECK(!outcome || !outcome->result || serial_of(outcome->result->payload()) || !is_honest_);
    request_.emplace().start(*host.peer, net::request_t::kind_t::own_value, as_bytes("\4feed"));
  }

  /// As its link would. False if there was nothing to do.
  bool drain(std::size_t most) {
    if (!is_open()) return false;
    std::size_t records = 0;
    {
      net::ingress_t ingress(*host.peer, 1);
      records = receiver.drain(ingress, most);
    }
    if (receiver.read_socket() && sender_.is_waiting()) {
      const graph::section_t section;
      const mem::guard_scope_t lock(host.peer->guard);
      sender_.resume();
      host.peer->pump();
      ++records;
    }
    host.serve(1);
    if (receiver.fault() || sender_.fault()) {
      CHECK(!is_honest_);
      close();
    }
    return records != 0;
  }

  void tidy() {
    const graph::section_t section;
    const mem::guard_scope_t lock(host.peer->guard);
    sender_.tidy();
  }

  void let_go(std::size_t kept) {
    for (; held_.size() > kept; held_.pop_front()) {
      CHECK(serial_of(held_.front().first->payload()) == held_.front().second || !is_honest_);
    }
  }

  /// Where the next record that it reads will be.
  [[nodiscard]] std::size_t position() { return receiver.ring().position() % kRingBytes; }
  [[nodiscard]] mut_bytes_t ring() const {
    return std::as_writable_bytes(std::span(session->lane_in().ring));
  }

 private:
  static constexpr std::string_view kMount = "\3net\5local\1m";
  static constexpr std::string_view kFarFeed = "\3net\5local\1m\4feed";

  static void on_sample(void* ctx, const graph::sample_t* sample) {
    auto& self = *static_cast<member_t*>(ctx);
    const std::optional<std::uint32_t> serial = serial_of({sample->data, sample->size});
    self.accounted += sample->lost;
    CHECK(serial == self.accounted++ || !self.is_honest_);
    self.held_.emplace_back(graph::value_ref_t::retain(sample->value), serial);
    self.let_go(8);
  }
  void destroy() noexcept override {}

  const bool& is_honest_;

 public:
  bounded_source_t source{8 << 20};
  host_t host{source, kLimits};
  mem::ref_t<session_t> session;
  receiver_t receiver;
  std::uint32_t published = 0;
  std::uint32_t written = 0;
  std::uint64_t accounted = 0;  ///< of the other's values, as heard or lost

 private:
  pool_t* pool_ = mem::create<pool_t>(source, source);
  sender_t sender_;
  std::optional<net::request_t> request_;
  std::deque<std::pair<graph::value_ref_t, std::optional<std::uint32_t>>> held_;
};

class domain_t {
 public:
  domain_t() {
    os::descriptor_t file;
    mapping_t region =
        mapping_t::create("link", sizeof(region_t), mapping_t::access_t::write, file);
    auto [first, second] = socket_pair();
    members_[0].emplace(std::move(region), std::move(first), session_t::side_t::dialler,
                        is_honest_);
    members_[1].emplace(mapping_t::open(file, mapping_t::access_t::write), std::move(second),
                        session_t::side_t::acceptor, is_honest_);
    settle();
  }

  void step(input_t& input) {
    const auto op = input.choice<op_t>();
    const std::uint8_t flags = input.byte();
    member_t& member = *members_[flags % 2];
    const std::size_t number = input.number<std::uint16_t>();
    is_honest_ = is_honest_ && op < op_t::scribble;
    switch (op) {
      case op_t::publish:
      case op_t::write:
        for (int left = 1 + (flags >> 3); left != 0 && (bytes_ += number) < kMostBytes; --left) {
          member.publish(8 + number, (flags & 2) != 0 && number >= 4096, op == op_t::write);
        }
        return;
      case op_t::ask:
        return member.ask();
      case op_t::drain:
        member.drain(1 + number);
        return;
      case op_t::let_go:
        return member.let_go(number % 4);
      case op_t::tidy:
        return member.tidy();
      case op_t::scribble:
        return overwrite(member.ring(), member.position() + (number % 512), input.take(flags / 32));
      case op_t::forge:
        return forge(member, flags, number, std::string(input.chunk()));
      case op_t::forge_frame:
        return forge(member, flags, number, children_of(input) + std::string(input.chunk()));
      case op_t::forge_loan:
        return forge_loan(member, flags, number, input);
      case op_t::signal:
        return signal(member, flags / 2, number);
      case op_t::send_file:
        return send_file(*members_[1 - (flags % 2)], number);
      default:
        member.source.heap.fail_after(number < 16 ? static_cast<int>(number) : INT64_MAX);
    }
  }

  void finish() {
    settle();
    for (int side = 0; side < 2 && is_honest_; ++side) {
      member_t& member = *members_[side];
      member_t& other = *members_[1 - side];
      member.let_go(0);
      member.ask();
      CHECK(other.accounted == member.published && other.host.heard.size() == member.written);
      std::uint32_t serial = 0;
      for (const std::string& heard : other.host.heard)
        CHECK(serial_of(as_bytes(heard)) == serial++);
    }
  }

 private:
  void settle() {
    for (int rounds = 0; members_[0]->drain(kRingBytes) + members_[1]->drain(kRingBytes) != 0;) {
      // Nonsense can be a ring of records that never ends, and each turn of the link still does.
      if (++rounds == 3 && !is_honest_) return;
      CHECK(rounds < 1000);
    }
  }

  static void overwrite(mut_bytes_t memory, std::size_t at, std::string_view bytes) {
    for (const std::byte byte : as_bytes(bytes)) memory[at++ % memory.size()] = byte;
  }

  // A whole frame, or the children of one.
  static std::string children_of(input_t& input) {
    const bool is_whole = input.byte() % 2 != 0;
    const std::string tlv = draw_damaged(input);
    return tlv.substr(is_whole ? 0 : std::min<std::size_t>(4, tlv.size()), kMaxRecordBytes);
  }

  // It takes the place of the next record, and is read at once.
  static void forge(member_t& member, std::uint8_t flags, std::size_t split,
                    const std::string& bytes) {
    const record_t record{static_cast<std::uint32_t>(bytes.size()),
                          static_cast<std::uint16_t>(split), static_cast<kind_t>(flags / 2 % 9), 0};
    std::string all = v1::little_endian(std::bit_cast<std::uint64_t>(record)) + bytes;
    all.resize(record_t::stride(bytes.size()) + sizeof record);
    overwrite(member.ring(), member.position(), all);
    member.drain(1);
  }

  static void forge_loan(member_t& member, std::uint8_t flags, std::size_t tail, input_t& input) {
    loan_t loan{};
    loan.offset = input.byte() * 16U;
    loan.size = input.number<std::uint16_t>();
    loan.held = loan.size + input.number<std::int8_t>();
    loan.chunk = input.byte();
    loan.ticket = std::bit_cast<ticket_t>(input.number<std::uint32_t>());
    // The frame ends in a payload of the loan's size, which is then left out.
    std::string ends = children_of(input);
    if (flags / 2 % 9 == static_cast<int>(kind_t::loan)) {
      const std::string after = pattern(tail % 8, 0);
      ends = v1::nest(v1::kFwd, {ends, v1::value(std::string(loan.size, 0)), after});
      ends.erase(ends.size() - after.size() - loan.size, loan.size);
    }
    forge(member, flags, ends.size() - std::min(ends.size(), tail % 8),
          script(ends, as_text(std::as_bytes(std::span(&loan, 1)))));
  }

  static void signal(member_t& member, unsigned which, std::size_t number) {
    signals_t& out = member.session->signals_out();
    if (which % 4 == 0) out.read += static_cast<std::int16_t>(number);
    if (which % 4 == 1) member.session->signals_in().wake_writer_at = number;
    if (which % 4 == 2) member.session->lane_out().returned[number >> 8] = number & 0xFF;
    if (which % 4 == 3) out.reader_is_awake = out.writer_awaits_returns = number % 2;
  }

  static void send_file(member_t& from, std::size_t size) {
    os::descriptor_t file = os::open_eventfd();
    if (size != 1) (void)mapping_t::create("chunk", size, mapping_t::access_t::read, file);
    os::send_with(from.session->fd(), as_bytes("c"), file.get());
  }

  bool is_honest_ = true;
  std::size_t bytes_ = 0;
  std::array<std::optional<member_t>, 2> members_;
};

// The lowest numbers that are free.
std::array<int, 8> free_descriptors() {
  std::array<int, 8> numbers{};
  for (int& number : numbers) number = dup(host_t::loop().fd());
  for (const int number : numbers) close(number);
  return numbers;
}

}  // namespace

void run(input_t input) {
  const std::array<int, 8> before = free_descriptors();
  {
    domain_t domain;
    for (int steps = 0; steps < 100 && !input.empty(); ++steps) domain.step(input);
    domain.finish();
  }
  CHECK(free_descriptors() == before);
}

std::vector<std::string> seeds() {
  using enum op_t;
  const auto as = [](kind_t kind) { return 1 + (2 * static_cast<int>(kind)); };
  const std::string lent = script(publish, 2, u16(5000), write, 2, u16(9000), drain, 1, u16(9999));
  const std::string frame = v1::delivery("/x", "1");
  const std::string head = v1::request(v1::kWrite, "/x", "");
  const std::string loan = script(0, u16(5000), 0, 0, u32(0x10000), 0, undamaged(head));
  return {
      script(publish, 0x18, u16(8), write, 1, u16(100), lent, let_go, 1, u16(0), tidy, 0, u16(0)),
      script(publish, 0xF8, u16(16'000), publish, 0x48, u16(40'000), write, 0x28, u16(20'000)),
      script(lent, ask, 1, u16(0), ask, 0, u16(0)),
      script(lent, publish, 2, u16(5000), scribble, 0x21, u16(9), 7, signal, 0, u16(1)),
      script(forge_frame, as(kind_t::frame), u16(0), 1, undamaged(frame), 0, forge_frame,
             as(kind_t::value), u16(head.size() - 4), 0, undamaged(head), chunk("payload")),
      script(forge, as(kind_t::stream), u16(0), chunk(v1::record(frame)), forge, as(kind_t::wrap),
             u16(0), 0, forge, as(kind_t::forget), u16(0), chunk(u32(0)), starve, 1, u16(1)),
      script(lent, forge_loan, as(kind_t::loan), u16(0), loan, forge_loan,
             as(kind_t::value_on_loan), u16(0), loan, send_file, 1, u16(4096)),
  };
}

}  // namespace tr::fuzz
