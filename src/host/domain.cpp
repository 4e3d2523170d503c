#include "host/domain.hpp"

#include <cstdio>
#include <tracer/net/stand_in.hpp>

namespace tr::host {
namespace {

using links::level_t;
using links::shm::pool_t;
using side_t = member_link_t::side_t;

constexpr std::int64_t kRescanPause = 250 * os::kMillisecond;

}  // namespace

result_t<links::endpoint_t*> domain_t::open(links::context_t& context, const char* domain,
                                            std::string_view name,
                                            std::atomic<bool>& scanned) noexcept {
  mem::block_source_t& source = context.router.source();
  auto* self = links::shm::fork_mark_t::install()
                   ? mem::create<domain_t>(source, context, name, scanned)
                   : nullptr;
  if (!self) return std::unexpected(os::out_of_memory());
  self->spare_ = os::open_eventfd();
  status_t status = self->directory_.open(domain);
  if (!failed(status)) status = self->directory_.publish(self->id_, self->acceptor_);
  if (failed(status)) {
    mem::destroy(source, self);
    return std::unexpected(status);
  }
  (void)std::snprintf(self->url.text.data(), self->url.text.size(), "domain://%s", domain);
  return self;
}

void domain_t::start() noexcept { context_.loop.schedule(*this, 0); }

// An application that supplies the memory gets all of its values from there.
void domain_t::open_pool() noexcept {
  graph::graph_t& graph = context_.router.graph();
  if (pool_ || !config_t::as_usual_source(graph.source())) return;
  pool_ = graph.pool() ? static_cast<pool_t*>(graph.pool())
                       : mem::create<pool_t>(graph.source(), graph.source());
  if (!pool_) return;
  pool_->open(context_, bind_hook<&domain_t::on_dropped, const pool_t::chunk_t&>(this));
  graph.adopt_pool(*pool_);
}

void domain_t::on_dropped(const pool_t::chunk_t& chunk) noexcept {
  for (member_link_t& link : links_) link.on_dropped(chunk);
}

void domain_t::close() noexcept {
  closing_ = true;
  if (mount) scanned_.store(false);
  directory_.remove(id_);
  acceptor_.close();
  if (!mount) {
    on_round_end();
    return;
  }
  while (member_link_t* link = links_.front()) link->close("this node is leaving");
  if (pool_) pool_->close();
  while (member_t* member = members_.front()) forget(*member);
  context_.loop.cancel(*this);
  context_.loop.at_round_end(*this);
}

os::message_t domain_t::last_fault() noexcept {
  os::message_t fault;
  if (const int error = join_error_.load()) fault.format("%s", os::describe_errno(error));
  return fault;
}

void domain_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

template <class Match>
domain_t::member_t* domain_t::find(Match match) noexcept {
  for (member_t& member : members_) {
    if (match(member)) return &member;
  }
  return nullptr;
}

void domain_t::on_timer() noexcept {
  open_pool();
  const int error = directory_.for_each(bind_hook<&domain_t::on_found, const member_id_t&>(this));
  if (error != 0) {
    context_.log(level_t::warning, "cannot list %s: %s", directory_.path(),
                 os::describe_errno(error));
  }
  for (member_t& member : members_) {
    if (member.answer_by <= context_.loop.round_start()) {
      member.answer_by = os::kNever;
      settle_break(member, true);
      net::stand_in_t::lose_patience(*member.peer);
      context_.log(level_t::warning, "%s has not answered; is it stopped?",
                   member.peer->mount->text());
    }
    context_.loop.schedule(*this, member.answer_by);
    if (!member.link) dial(member);
  }
  if (scanned_.exchange(true)) return;
  // A newcomer that cannot be accepted is found by its file, and what it would miss is kept.
  acceptor_.on_exhausted = bind_hook<&domain_t::on_timer>(this);
  // Only now, or a member that dialled first would be taken for one that had already answered.
  acceptor_.start(context_, bind_hook<&domain_t::on_accepted, os::descriptor_t&>(this));
  context_.router.announce();
}

void domain_t::on_found(const member_id_t& id) noexcept {
  if (id.text() == id_.text()) return;
  if (find([&](const member_t& member) { return member.id.text() == id.text(); })) return;
  expect(id);
}

domain_t::member_t* domain_t::expect(const member_id_t& id) noexcept {
  member_t* member = add(id);
  if (!member) return nullptr;
  member->answer_by = context_.loop.round_start() + context_.handshake_timeout;
  if (!failed(net::stand_in_t::open(*member->peer))) return member;
  forget(*member);
  on_out_of_memory(id);
  return nullptr;
}

// Usually it has exited or died. Only dialling it tells, and a stand-in covers for it meanwhile.
void domain_t::on_broken(member_t& member) noexcept {
  const member_id_t id = member.id;
  const net::peer_ref_t broken = member.peer;
  forget(member);
  member_t* again = !closing_ && directory_.has(id) ? expect(id) : nullptr;
  if (!again) {
    context_.router.settle_break(*broken, nullptr);
    return;
  }
  again->broken = broken;
  again->has_broken = true;
  context_.loop.schedule(*this, 0);
}

void domain_t::settle_break(member_t& member, bool is_alive) noexcept {
  if (const net::peer_ref_t broken = std::move(member.broken)) {
    context_.router.settle_break(*broken, is_alive ? member.peer.get() : nullptr);
  }
}

void domain_t::dial(member_t& member) noexcept {
  os::descriptor_t socket = directory_.dial(member.id);
  const int error = socket ? 0 : errno;
  const bool is_short = is_out_of_descriptors(error);
  if (error == ECONNREFUSED || error == ENOENT || (is_short && !directory_.has(member.id))) {
    directory_.remove(member.id);
    forget(member);
    return;
  }
  if (is_short && !scanned_.load()) join_error_.store(error);
  if (socket) member.link = open_link(std::move(socket), side_t::dialler);
  if (member.link) {
    member.link->greet(id_, !member.has_broken);
  } else {
    scan_again_soon();
  }
}

void domain_t::on_accepted(os::descriptor_t& socket) noexcept {
  open_link(std::move(socket), side_t::acceptor);
}

member_link_t* domain_t::open_link(os::descriptor_t socket, side_t side) noexcept {
  member_link_t* link = member_link_t::open(
      context_, std::move(socket), side,
      {bind_hook<&domain_t::on_greeting, member_link_t&, const member_id_t&>(this),
       bind_hook<&domain_t::on_closed, member_link_t&, const char*>(this)});
  if (link) links_.push_back(*link);
  return link;
}

void domain_t::on_greeting(member_link_t& link, const member_id_t& id) noexcept {
  member_t* member = find([&](const member_t& known) { return known.link == &link; });
  if (!member) {
    member = find([&](const member_t& known) { return known.id.text() == id.text(); });
    member_link_t* rival = member ? member->link : nullptr;
    const bool keeps_rival = rival && (rival->is_attached() || id_.text() < id.text());
    if (!member) member = add(id);
    if (!member || keeps_rival) {
      link.close("there is another connection to it");
      return;
    }
    member->link = &link;
    if (rival) rival->close("there is another connection to it");
    if (!link.greet(id_, !member->has_broken)) return;
  }
  settle_break(*member, true);
  if (!link.attach(*member->peer, pool_, spare_)) return;
  member->answer_by = os::kNever;
  context_.log(level_t::info, "%s joined", member->peer->mount->text());
}

void domain_t::on_closed(member_link_t& link, const char* cause) noexcept {
  links_.remove(link);
  member_t* member = find([&](const member_t& known) { return known.link == &link; });
  if (!member) return;
  member->link = nullptr;
  if (link.is_attached()) {
    if (!closing_) context_.log(level_t::info, "%s left: %s", member->peer->mount->text(), cause);
    on_broken(*member);
  } else if (!closing_) {
    // Someone may be waiting to hear from it, and it may simply have exited.
    context_.loop.schedule(*this,
                           context_.loop.round_start() +
                               std::min(kRescanPause, ++member->refusals * os::kMillisecond));
  }
}

// Two members may have chosen one name; here the later is known by its tag.
domain_t::member_t* domain_t::add(const member_id_t& id) noexcept {
  net::router_t& router = context_.router;
  const auto mount_as = [&](bytes_t name) {
    wire::key_t key;
    (void)key.parse(kMount);
    (void)key.push(name);
    return router.mount(key.bytes(), net::peer_t::kind_t::member, net::rights_t::admin);
  };
  result_t<net::peer_ref_t> peer = mount_as(as_bytes(id.name()));
  if (!peer) peer = mount_as(as_bytes(id.text()).last(member_id_t::kTagBytes));
  member_t* member = peer ? mem::create<member_t>(router.source(), id, *peer) : nullptr;
  if (member) {
    members_.push_back(*member);
  } else {
    if (peer) router.unmount(**peer);
    on_out_of_memory(id);
  }
  return member;
}

void domain_t::on_out_of_memory(const member_id_t& id) noexcept {
  context_.log(level_t::warning, "out of memory for the member %s", id.file());
  scan_again_soon();
  const mem::guard_scope_t lock(context_.router.guard);
  context_.router.note_failure({status_t::backpressure, mount->mount, 0});
}

void domain_t::forget(member_t& member) noexcept {
  settle_break(member, false);
  context_.router.unmount(*member.peer);
  members_.remove(member);
  mem::destroy(context_.router.source(), &member);
}

void domain_t::scan_again_soon() noexcept {
  context_.loop.schedule(*this, context_.loop.round_start() + kRescanPause);
}

}  // namespace tr::host
