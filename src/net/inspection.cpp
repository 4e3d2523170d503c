#include <tracer/net/inspection.hpp>

#include "mount_vertices.hpp"
#include "terminus.hpp"

// Putting a report together from the members' answers, and the terminus's handling of `:report`.
namespace tr::net {
namespace {

/// A gateway's answer, which waits for its members.
class report_errand_t final : public errand_t {
 public:
  report_errand_t(peer_t& asker, graph::origin_ref_t path, std::uint8_t kinds) noexcept
      : asker_(asker),
        path_(std::move(path)),
        inspection_({asker.router, &asker, path_->key(), kinds}) {
    ++asker.open_reports;
  }

  [[nodiscard]] bool start() noexcept { return inspection_.ask_members(); }

  [[nodiscard]] std::optional<outcome_t> poll(bool is_overdue) noexcept override {
    if (!is_overdue && !inspection_.is_complete()) return std::nullopt;
    wire::writer_t out(asker_.source, asker_.max_frame);
    inspection_.write(out);
    return outcome_of(out, asker_.source);
  }

  void destroy() noexcept override {
    --asker_.open_reports;
    mem::destroy(asker_.source, this);
  }

 private:
  peer_t& asker_;
  graph::origin_ref_t path_;
  inspection_t inspection_;
};

}  // namespace

bool inspection_t::ask_members() noexcept {
  mem::block_source_t& source = scope_.router.source();
  mem::vector_t<peer_ref_t> members(source);
  if (!scope_.router.list_members(members)) return false;
  for (const peer_ref_t& member : members) {
    auto request = mem::make_owned<request_t>(source);
    if (!request || !requests_.push_back(std::move(request))) return false;
    requests_.back()->start(*member, {.kind = request_t::kind_t::report,
                                      .key = scope_.key,
                                      .is_for_domain = true,
                                      .kinds = scope_.kinds});
  }
  return true;
}

bool inspection_t::is_complete() const noexcept {
  return std::ranges::all_of(requests_, [](const auto& request) { return request->outcome(); });
}

void inspection_t::write(wire::writer_t& out) const noexcept {
  out.nest(wire::type_t::point, [&] {
    write_own_records(scope_, out);
    for (const auto& request : requests_) write_answer(*request, out);
  });
}

void inspection_t::write_answer(const request_t& request, wire::writer_t& out) const noexcept {
  const outcome_t* outcome = request.outcome();
  record_t node{.status = outcome ? outcome->status : status_t::timeout,
                .path = scope_.key,
                .peer = request.peer().mount->key()};
  if (node.status == status_t::link_down) return;  // it has left
  // The path leads through one of its mounts, which the domain does not share.
  if (node.status == status_t::not_found) node.status = status_t::ok;
  node.write(out);
  if (!outcome || !outcome->result) return;

  const bytes_t subject = scope_.asker ? scope_.asker->subject() : bytes_t();
  wire::reader_t items(outcome->result->payload());
  while (const wire::tlv_t item = items.next()) {
    const std::optional<record_t> record = record_t::read(item);
    if (record && record->kind != record_t::kNode &&
        scope_.router.graph().allows(subject, record->path, graph::right_t::read)) {
      out.raw(item.whole());
    }
  }
}

status_t terminus_t::on_report(const wire::level_t& level) noexcept {
  // Each holds its members' answers until the last has come.
  constexpr std::uint8_t kMostOpen = 16;
  constexpr instant_t kPatience = 250 * kMillisecond;
  if (!graph_.allows(peer_.subject(), request_.dst, graph::right_t::read)) {
    return status_t::denied;
  }
  const auto kinds = static_cast<std::uint8_t>(
      level.mode == wire::level_t::mode_t::indexed ? level.index : std::uint16_t{record_t::kAll});
  if (!router_.is_gateway_for(peer_)) {
    return result([&](wire::writer_t& out) {
      inspection_t({router_, &peer_, request_.dst, kinds}).write(out);
    });
  }

  const graph::origin_ref_t path = graph::origin_t::make(peer_.source, request_.dst);
  auto* errand = path && peer_.open_reports < kMostOpen
                     ? mem::create<report_errand_t>(peer_.source, peer_, path, kinds)
                     : nullptr;
  if (errand && !errand->start()) std::exchange(errand, nullptr)->destroy();
  if (!errand) return status_t::backpressure;
  const status_t status =
      peer_.replies.send_after(return_address_t::of(request_), *errand, now_ + kPatience);
  return failed(status) ? status : reply_later();
}

}  // namespace tr::net
