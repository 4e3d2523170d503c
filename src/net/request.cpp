#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/request.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {
namespace {

using kind_t = request_t::kind_t;

wire::op_t op_of(kind_t kind) noexcept {
  if (kind == kind_t::await) return wire::op_t::await;
  return kind == kind_t::write || kind == kind_t::wire ? wire::op_t::write : wire::op_t::read;
}

seed_t::kind_t seed_of(kind_t kind) noexcept {
  if (kind == kind_t::own_value) return seed_t::kind_t::own_value;
  return kind == kind_t::count_subscribers ? seed_t::kind_t::count : seed_t::kind_t::request;
}

std::string_view field_of(kind_t kind) noexcept {
  if (kind == kind_t::report) return kReportField;
  if (kind == kind_t::list) return kChildrenField;
  return kind == kind_t::count_subscribers || kind == kind_t::wire ? kSubscribersField : "";
}

}  // namespace

request_t::~request_t() {
  if (!peer_ || outcome()) return;
  const mem::guard_scope_t lock(peer_->router.guard);
  peer_->requests.remove(*this);
  peer_->router.delist(*this);
}

void request_t::start(peer_t& peer, question_t question) noexcept {
  const graph::section_t section;
  const mem::guard_scope_t lock(peer.router.guard);
  if (const status_t status = enter(peer, std::move(question)); failed(status)) {
    answer({.status = status});
  }
}

status_t request_t::start(peer_t& peer, question_t question, instant_t until,
                          hook_t<> hook) noexcept {
  deadline = until;
  done = hook;
  const graph::section_t section;
  const mem::guard_scope_t lock(peer.router.guard);
  const status_t status = enter(peer, std::move(question));
  if (failed(status)) return status;
  peer.next_request_deadline = std::min(peer.next_request_deadline, deadline);
  peer.router.attend(peer, deadline);
  return status_t::ok;
}

status_t request_t::enter(peer_t& peer, question_t question) noexcept {
  // Five headers, the opcode, a field and the seed.
  constexpr std::size_t kOverhead = 6 + 5 + 4 + 4 + 6 + 24 + 12;
  peer_ = peer_ref_t::retain(&peer);
  question_ = std::move(question);
  if (peer.group) return status_t::denied;
  if (peer.state != peer_t::state_t::up && peer.state != peer_t::state_t::pending) {
    return status_t::link_down;
  }
  const std::size_t payload = question_.payload ? question_.payload->payload().size() : 0;
  if (payload + question_.key.size() + kOverhead > peer.max_frame) return status_t::too_large;
  if (peer.link && payload != 0) {
    const mem::guard_scope_t lock(peer.guard);
    if (peer.link->queued() > peer.router.limits().backlog) return status_t::backpressure;
  }
  if (!peer.router.enlist(*this, peer, router_t::id_t::hard_to_guess))
    return status_t::backpressure;
  peer.requests.push_back(*this);
  if (peer.link) send();
  return status_t::ok;
}

void request_t::send() noexcept {
  using mode_t = wire::level_t::mode_t;
  const wire::level_t field{field_of(kind()),
                            kind() == kind_t::report ? mode_t::indexed : mode_t::append,
                            question_.kinds};
  fwd_builder_t request(
      peer_->source, op_of(kind()), question_.key,
      seed_path_t(
          {.kind = seed_of(kind()), .number = id, .charge = question_.is_for_domain ? 1U : 0U})
          .bytes(),
      {&field, field.name.empty() ? 0U : 1U});
  if (kind() == kind_t::await)
    request.children().number(static_cast<std::uint64_t>(question_.timeout));
  const mem::guard_scope_t lock(peer_->guard);
  request.send(*peer_->link, question_.payload.get());
}

void request_t::on_reply(const reply_t& reply) noexcept {
  if (failed(reply.status) || op_of(kind()) == wire::op_t::write) {
    answer({.status = reply.status});
  } else if (!reply.result) {
    answer({.status = status_t::type_mismatch});
  } else {
    const graph::value_t* value = take_value(peer_->source, reply.result, reply.block);
    answer({value ? status_t::ok : status_t::backpressure, graph::value_ref_t::adopt(value)});
  }
}

// The owner may destroy the request as soon as it is answered.
void request_t::answer(outcome_t outcome) noexcept {
  router_t& router = peer_->router;
  peer_->requests.remove(*this);
  router.delist(*this);
  outcome_ = std::move(outcome);
  if (done.fn) router.note_answer(*this);
  answered_.store(true, std::memory_order_release);
  router.announce();
}

// A Tracer node gives the number; a plain one lists the vertex's own records.
std::size_t request_t::count() const noexcept {
  if (!outcome_.result) return 0;
  const wire::header_t header = outcome_.result->header();
  const wire::tlv_t result{header, outcome_.result->payload().data() - header.size()};
  if (result.is(wire::type_t::settings)) {
    return static_cast<std::size_t>(
        wire::find_number<std::uint64_t>(result, key::kCount).value_or(0));
  }
  std::size_t records = 0;
  for (wire::reader_t children(result); children.next();) ++records;
  return records;
}

}  // namespace tr::net
