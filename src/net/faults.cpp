#include <tracer/net/router.hpp>

// What the router remembers of a peer's troubles, for whoever asks why nothing arrives.
namespace tr::net {
namespace {

std::string_view verb_of(const wire::fwd_t& request) noexcept {
  if (request.op == wire::op_t::write) {
    return request.argument.is(wire::type_t::subscriber) ? "subscribe to " : "write ";
  }
  return request.op == wire::op_t::await ? "await " : "read ";
}

void keep_fault(peer_t& peer, bytes_t text) noexcept {
  if constexpr (!config_t::kReports) return;
  peer.fault->clear();
  peer.fault->raw(text);
}

}  // namespace

void router_t::note_fault(peer_t& peer, std::string_view cause) noexcept {
  const mem::guard_scope_t lock(guard);
  keep_fault(peer, as_bytes(cause));
}

void router_t::note_refusal(peer_t& peer, std::string_view cause) noexcept {
  const mem::guard_scope_t lock(guard);
  peer.totals.refused.add();
  keep_fault(peer, as_bytes(cause));
  if (peer.bus) keep_fault(*peer.bus, as_bytes(cause));
}

void router_t::note_refusal(peer_t& peer, const wire::fwd_t& request, status_t status,
                            std::string_view why) noexcept {
  if constexpr (!config_t::kReports) return;
  wire::writer_t text(source());
  const auto say = [&](std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) text.raw(as_bytes(part));
  };
  say({peer.mount->text()});
  if (peer.has_credentials) say({" (", as_text(peer.subject()), ")"});
  say({" could not ", verb_of(request)});
  if (wire::check_key(request.dst) == wire::path_fault_t::none) {
    if (std::byte* path = text.extend(wire::text_size(request.dst))) {
      wire::write_text(request.dst, reinterpret_cast<char*>(path));
      text.truncate(text.bytes().size() - 1);
    }
  }
  say({": ", status_name(status) ? status_name(status) : "an error of the application's"});
  if (!why.empty()) say({"; ", why});
  if (status == status_t::denied) say({"; its rights are ", name_of(peer.rights)});
  const std::string_view cause =
      text.ok() ? as_text(text.bytes())
                : "a peer's request failed, and there is no memory to say more";
  note_refusal(peer, cause);
  if (peer.totals.refused.get() == 1) on_first_refusal(cause);
}

// A bus goes on counting for a peer that has left.
void router_t::bequeath_totals(peer_t& peer) noexcept {
  if constexpr (!config_t::kReports) return;
  if (!peer.bus) return;
  record_t writes;
  if constexpr (config_t::kRoutes) peer.outbox->add_counts(writes);
  peer.totals.delivered.add(writes.delivered);
  peer.totals.lost.add(writes.lost);
  for (counter_t totals_t::* total :
       {&totals_t::delivered, &totals_t::received, &totals_t::lost, &totals_t::bytes_sent,
        &totals_t::bytes_received, &totals_t::refused}) {
    (peer.bus->totals.*total).add((peer.totals.*total).get());
  }
}

}  // namespace tr::net
