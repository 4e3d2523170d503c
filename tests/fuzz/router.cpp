#include "fuzz/router.hpp"

#include <deque>
#include <tracer/net/ingress.hpp>
#include <tracer/net/stand_in.hpp>

#include "fuzz/application.hpp"
#include "fuzz/sketch.hpp"

// Two live nodes on four wires, each forwarding for the other, while their frames are lost, changed
// and made up. A node sends only well-formed frames, tells and takes no more than its peers' rights
// allow, answers each of its application's requests once, falls quiet, still serves a newcomer, and
// gives back all its memory.
namespace tr::fuzz {
namespace {

using namespace router;
using net::peer_t;
using net::rights_t;

// Two for each node.
const std::array<std::string, 4> kSecrets{pattern(16, 1), pattern(16, 2), pattern(16, 3),
                                          pattern(16, 4)};

net::limits_t limits_of(std::uint8_t shape) {
  const bool is_tight = (shape & kIsTight) != 0;
  return {.max_frame = 16 << 10,
          .max_value = 8 << 10,
          .backlog = is_tight ? 1U << 10 : 32U << 10,
          .node_backlog = is_tight ? 4U << 10 : 128U << 10,
          .max_per_peer = is_tight ? 2U : 16U,
          .max_vertices = is_tight ? 10U : 64U,
          .gateway = (shape & kIsGateway) != 0,
          .salt = shape};
}

struct site_t {
  site_t(std::size_t number, std::uint8_t shape)
      : source((shape & kIsShortOfMemory) != 0 ? 24 << 10 : 1 << 20),
        open_secret(kSecrets[2 * number]),
        locked_secret((shape & kHasAcl) != 0 ? kSecrets[(2 * number) + 1] : std::string_view()),
        node(source, limits_of(shape), open_secret, locked_secret) {}

  /// Of what no peer so far has had the right to change.
  std::array<std::size_t, 3> fingerprint() {
    const bool is_safe = most_rights < rights_t::write;
    const bool is_locked = most_rights < rights_t::admin && !locked_secret.empty();
    return {is_safe ? node.graph().size() : 0, is_safe ? node.writes_to("\1x") : 0,
            is_locked && node.graph().has_acls() && !has_retired ? node.writes_to("\6locked") : 0};
  }

  bounded_source_t source;
  std::string_view open_secret;
  std::string_view locked_secret;
  application_t node;
  rights_t most_rights = rights_t::none;
  bool has_retired = false;
};

class end_t final : public net::link_t {
 public:
  void send(const net::frame_t& frame) noexcept override {
    const std::string bytes =
        script(as_text(frame.lead), as_text(frame.payload()), as_text(frame.tail));
    bounded_source_t scratch;
    CHECK(wire::check_tree(as_bytes(bytes), scratch) == status_t::ok);
    CHECK(site->most_rights >= rights_t::read || !bytes.contains(site->open_secret));
    CHECK(site->most_rights == rights_t::admin || site->locked_secret.empty() ||
          !bytes.contains(site->locked_secret));
    if (bytes.size() > peer->max_frame) return abort("too large");
    if (!extend_run(frame)) put(bytes);
    run_ = frame.run;
  }
  void abort(const char* /*cause*/) noexcept override { is_aborted = congested_ = true; }
  [[nodiscard]] std::size_t queued() const noexcept override { return accepted_ - arrived_; }
  [[nodiscard]] std::uint64_t accepted() const noexcept override { return accepted_; }
  [[nodiscard]] std::uint64_t arrived() const noexcept override { return arrived_; }

  void open(std::size_t room) {
    frames_.clear();
    accepted_ = arrived_ = run_ = 0;
    is_aborted = congested_ = false;
    room_ = room;
    site->node.router().link_up(*peer, *this);
  }
  [[nodiscard]] bool is_up() const { return peer && peer->link; }
  [[nodiscard]] bool has_frames() const { return is_up() && !frames_.empty(); }

  std::string take() {
    std::string frame = std::move(frames_.front());
    frames_.pop_front();
    arrived_ += frame.size();
    if (is_aborted || !congested_ || queued() >= room_) return frame;
    const graph::section_t section;
    const mem::guard_scope_t lock(peer->guard);
    congested_ = false;
    peer->pump();
    return frame;
  }

  site_t* site = nullptr;
  net::peer_ref_t peer;
  bool is_aborted = false;

 private:
  void put(std::string frame) {
    accepted_ += frame.size();
    congested_ = congested_ || queued() >= room_;
    frames_.push_back(std::move(frame));
  }

  bool extend_run(const net::frame_t& frame) {
    if (frame.run == 0 || frame.run != run_ || frames_.empty() || !frame.value) return false;
    const std::string value = v1::value(as_text(frame.payload()));
    const std::string_view last = frames_.back();
    if (!frame.value->header().operator==(wire::reader_t(as_bytes(value)).next().header) ||
        last.size() + value.size() > frame.run_bytes) {
      return false;
    }
    std::string longer = v1::nest(v1::kFwd, {std::string(last.substr(4)), value});
    accepted_ -= last.size();
    frames_.pop_back();
    put(std::move(longer));
    return true;
  }

  std::deque<std::string> frames_;
  std::uint64_t accepted_ = 0;
  std::uint64_t arrived_ = 0;
  std::size_t room_ = 0;
  std::uint32_t run_ = 0;
};

class network_t {
 public:
  network_t(std::uint8_t first, std::uint8_t second) : sites_{{{0, first}, {1, second}}} {
    for (std::size_t at = 0; at < ends_.size(); ++at) ends_[at].site = &sites_[at % 2];
  }

  void step(input_t& input) {
    const auto op = input.choice<op_t>();
    const std::size_t at = input.byte() % ends_.size();
    site_t& site = *ends_[at].site;
    if (op == op_t::connect) connect(at, input.byte());
    if (op == op_t::disconnect) disconnect(at, input.byte() % 2 != 0);
    if (op == op_t::settle) settle(64);
    if (op == op_t::wait) now_ += input.byte() * (40 * net::kMillisecond);
    if (op == op_t::inject) receive(at, {draw_damaged(input)});
    if (op == op_t::apply) {
      site.has_retired |=
          input_t(input).choice<application_t::op_t>() == application_t::op_t::retire;
      site.node.step(input, now_);
    }
    if (op == op_t::starve) {
      const std::uint8_t grants = input.byte();
      site.source.heap.fail_after(grants < 64 ? grants : INT64_MAX);
    }
    if (op == op_t::carry || (op >= op_t::lose && op != op_t::inject)) meddle(op, at, input);
    serve();
  }

  void finish() {
    for (site_t& site : sites_) site.source.heap.recover();
    // Only an admin can wire vertices into a ring, which then turns for ever.
    CHECK(settle(2000) ||
          std::max(sites_[0].most_rights, sites_[1].most_rights) == rights_t::admin);
    for (std::size_t at = 0; at < ends_.size(); at += 2) disconnect(at, true);
    if (sites_[1].source.has_refused()) return;
    connect(0, 0b0101);
    if (!ends_[1].is_up()) return;
    receive(1, {v1::request(v1::kRead, "/nothing", "/newcomer")});
    CHECK(sites_[1].source.has_refused() ||
          (ends_[1].has_frames() && ends_[1].take().contains("newcomer")));
    disconnect(0, true);
  }

 private:
  bool mount(std::size_t at, std::uint8_t shape) {
    end_t& end = ends_[at];
    if (end.peer) return true;
    const std::size_t wire = at / 2;
    const bool is_member = wire == kWires - 1;
    const bool dials = at % 2 == wire % 2;
    net::peer_traits_t traits(is_member ? rights_t::admin : rights_t((shape >> (at % 2 * 2)) % 4));
    traits.lossy = !is_member && (shape & kLossy) != 0;
    if (!is_member && (shape & kNarrow) != 0) traits.max_frame = 400;
    using enum peer_t::kind_t;
    const std::string key = v1::key(application_t::kSteps[wire + (dials && !is_member ? 1 : 4)]);
    net::router_t& router = end.site->node.router();
    auto peer = router.mount(as_bytes(key),
                             is_member ? member
                             : dials   ? dialled
                                       : accepted,
                             traits);
    if (!peer) return false;
    end.peer = *peer;
    end.site->most_rights = std::max(end.site->most_rights, traits.rights);
    return !is_member || !failed(net::stand_in_t::open(**peer));
  }

  void connect(std::size_t at, std::uint8_t shape) {
    if (ends_[at].is_up()) return;
    if (!mount(at, shape) || !mount(at ^ 1, shape)) return disconnect(at, true);
    if ((shape & kStillDialling) != 0) return;
    for (const std::size_t end : {at, at ^ 1}) ends_[end].open((shape & kSlow) != 0 ? 1 : 8 << 10);
  }

  void disconnect(std::size_t at, bool for_good) {
    for (end_t* end : {&ends_[at], &ends_[at ^ 1]}) {
      if (!end->peer) continue;
      net::router_t& router = end->site->node.router();
      router.link_down(*end->peer);
      if (end->peer->is_member()) router.settle_break(*end->peer, nullptr);
      if (for_good) router.unmount(*end->peer);
      if (end->peer->state == peer_t::state_t::gone) end->peer = {};
    }
  }

  // As one batch. A long frame comes in a block of its own, as it does from a stream.
  void receive(std::size_t at, const std::vector<std::string>& frames) {
    end_t& end = ends_[at];
    if (!end.is_up()) return;
    const auto before = end.site->fingerprint();
    {
      net::ingress_t ingress(*end.peer, now_);
      for (const std::string& frame : frames) {
        if (frame.size() > end.site->node.limits().max_frame) continue;
        const auto block = mem::ref_t<graph::value_t>::adopt(
            frame.size() <= 252
                ? nullptr
                : graph::value_t::allocate(end.site->source, frame.size(),
                                           wire::find_payload(as_bytes(frame).first(252))));
        const std::vector<char> exact(frame.begin(), frame.end());
        if (block) copy_bytes(block->fill().data(), as_bytes(frame));
        ingress(block ? block->payload() : std::as_bytes(std::span(exact)), block.get());
      }
    }
    CHECK(end.site->fingerprint() == before);
  }

  std::vector<std::string> take(std::size_t at, std::size_t most) {
    std::vector<std::string> frames;
    while (frames.size() < most && ends_[at].has_frames()) frames.push_back(ends_[at].take());
    return frames;
  }

  void meddle(op_t op, std::size_t at, input_t& input) {
    const std::uint8_t number = input.byte();
    std::vector<std::string> frames = take(at, op >= op_t::answer ? 1 : 1 + (number % 8));
    if (frames.empty() || op == op_t::lose) return;
    std::string& first = frames.front();
    if (op == op_t::overtake) std::swap(first, frames.back());
    if (op == op_t::poke) first[first.size() - 1 - (number % first.size())] = input.number<char>();
    if (op == op_t::amend) first = amended(first, number % 8, draw_damaged(input));
    if (op == op_t::repeat) frames.push_back(first);
    if (op != op_t::answer) return receive(at ^ 1, frames);

    wire::fwd_t asked{};
    bounded_source_t scratch;
    if (!asked.parse(as_bytes(first), scratch)) return;
    const std::string head = v1::number<std::uint8_t>(number % 4) +
                             v1::tlv(v1::kPath, 0, as_text(asked.src)) +
                             v1::tlv(v1::kPath, 0, number % 8 < 4 ? as_text(asked.dst) : "");
    // The children of one sketch follow the head, in each of several frames.
    frames.clear();
    for (int left = 1 + (number >> 6); left != 0; --left) {
      const std::string more = draw(input);
      const bytes_t children = wire::reader_t(as_bytes(more)).next().body();
      frames.push_back(v1::nest(v1::kFwd, {head, std::string(as_text(children))}));
    }
    receive(at, frames);
  }

  static std::string amended(const std::string& frame, int place, const std::string& child) {
    const wire::tlv_t whole = wire::reader_t(as_bytes(frame)).next();
    wire::reader_t children(whole);
    std::string body;
    for (; place != 0 && !children.rest().empty(); --place)
      body += as_text(children.next().whole());
    children.next();
    return v1::nest(static_cast<int>(whole.header.type),
                    {body, child, std::string(as_text(children.rest()))});
  }

  void serve() {
    for (site_t& site : sites_) site.node.serve(now_);
    for (std::size_t at = 0; at < ends_.size(); ++at) {
      if (ends_[at].is_up() && ends_[at].is_aborted) disconnect(at, false);
    }
  }

  /// Whether all falls quiet within so many frames.
  bool settle(std::size_t most) {
    for (std::size_t moved = 0, before = 1; moved != before;) {
      if ((before = moved) > most) return false;
      for (std::size_t at = 0; at < ends_.size(); ++at) {
        const std::vector<std::string> frames = take(at, 4);
        if (!frames.empty()) receive(at ^ 1, frames);
        moved += frames.size();
      }
      serve();
    }
    return true;
  }

  std::array<site_t, 2> sites_;
  std::array<end_t, 2 * kWires> ends_;
  net::instant_t now_ = 1;
};

}  // namespace

void run(input_t input) {
  // The search does learn the secrets, from the very comparisons that look for them.
  const std::string_view all = input_t(input).rest();
  for (const std::string_view secret : kSecrets) {
    if (all.contains(secret.substr(4, 8))) return;
  }
  const std::uint8_t first = input.byte();
  network_t network(first, input.byte());
  for (int steps = 0; steps < 200 && !input.empty(); ++steps) network.step(input);
  network.finish();
}

}  // namespace tr::fuzz
