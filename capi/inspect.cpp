#include <tracer/net/inspection.hpp>

#include "remote.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

using net::record_t;
using visit_fn = void (*)(void* ctx, const tracer_record_t* record);

static_assert(TRACER_RECORD_VERTEX == record_t::kVertex && TRACER_RECORD_LINK == record_t::kLink &&
              TRACER_RECORD_SUBSCRIPTION == record_t::kSubscription &&
              TRACER_RECORD_FEED == record_t::kFeed && TRACER_INSPECT_VALUES == record_t::kValues &&
              TRACER_INSPECT_ALL == record_t::kAll && TRACER_INSPECT_SHALLOW == record_t::kShallow);

/// C strings, side by side in room that was made for them all.
class strings_t {
 public:
  explicit strings_t(std::byte* room) noexcept : end_(reinterpret_cast<char*>(room)) {}

  const char* text(bytes_t text) noexcept {
    char* start = end_;
    end_ = std::ranges::copy(as_text(text), start).out;
    *end_++ = 0;
    return start;
  }
  const char* path(bytes_t key, bytes_t more = {}) noexcept {
    char* start = end_;
    wire::write_text(key, start);
    if (!more.empty()) wire::write_text(more, start + key.size());
    end_ += key.size() + more.size() + 2;
    return start;
  }

 private:
  char* end_;
};

tracer_record_t to_c(const record_t& from, bytes_t root, bytes_t member,
                     strings_t strings) noexcept {
  return {.kind = static_cast<std::uint32_t>(from.kind),
          .status = capi::to_c(from.status),
          .node = strings.path(root, member),
          .path = strings.path(from.path),
          .peer = from.kind == record_t::kFeed ? strings.path(from.peer) : "",
          .transport = strings.text(from.transport),
          .address = strings.text(from.address),
          .subject = strings.text(from.subject),
          .rights = strings.text(from.rights),
          .fault = strings.text(from.fault),
          .state = from.state,
          .published = from.published,
          .subscribers = from.subscribers,
          .delivered = from.delivered,
          .received = from.received,
          .lost = from.lost,
          .backlog = from.backlog,
          .backlog_bytes = from.backlog_bytes,
          .bytes_sent = from.bytes_sent,
          .bytes_received = from.bytes_received,
          .redials = from.redials,
          .refused = from.refused,
          .value_type = from.value_type,
          .value_len = from.value_len,
          .value = {from.value.data(), from.value.size()}};
}

// A node record's path is what was left of `key` when it got there, so the rest is the way to it.
status_t visit(node_t& node, bytes_t key, bytes_t records, visit_fn fn, void* ctx) noexcept {
  constexpr std::size_t kTerminators = 16;
  wire::writer_t room(node.source());
  bytes_t root;
  bytes_t member;
  wire::reader_t items(records);
  while (const wire::tlv_t item = items.next()) {
    const std::optional<record_t> record = record_t::read(item);
    if (record && record->kind == record_t::kNode) {
      root = key.first(key.size() - std::min(key.size(), record->path.size()));
      member = record->peer;
    }
    if (!record || wire::check_key(root) != wire::path_fault_t::none) {
      return fail(status_t::type_mismatch, "the node's report is malformed");
    }
    room.clear();
    std::byte* start = room.extend(item.header.length + root.size() + member.size() + kTerminators);
    if (!start) return out_of_memory();
    const tracer_record_t given = to_c(*record, root, member, strings_t(start));
    fn(ctx, &given);
  }
  return status_t::ok;
}

status_t inspect_domain(node_t& node, bytes_t key, std::uint8_t kinds, std::int64_t timeout,
                        wire::writer_t& out) noexcept {
  net::inspection_t inspection({node.router(), nullptr, key, kinds});
  if (timeout != 0 && !inspection.ask_members()) return out_of_memory();
  const status_t status = node.wait(node_t::kGeneral, answer_deadline(node, timeout),
                                    [&] { return inspection.is_complete(); });
  if (failed(status) && status != status_t::timeout) return status;
  inspection.write(out);
  return out.ok() ? status_t::ok : out_of_memory();
}

}  // namespace

tracer_status_t tracer_inspect(tracer_node_t* handle, const char* path, uint32_t kinds,
                               int64_t timeout_ns, visit_fn fn, void* ctx) {
  if (!handle || !path || !fn) return null_argument(__func__);
  if ((kinds & ~(TRACER_INSPECT_ALL | TRACER_INSPECT_SHALLOW)) != 0) {
    return capi::to_c(fail(status_t::invalid_argument, "tracer_inspect has no such kind"));
  }
  const auto wanted = static_cast<std::uint8_t>(kinds);
  return with_path(handle, path, [&](node_t& node, bytes_t key) {
    const net::peer_ref_t peer = node.router().find_mount(key);
    if (peer && peer->kind != net::peer_t::kind_t::bus) {
      const result_t<graph::value_ref_t> report = ask_peer(
          node, peer, key, {.kind = net::request_t::kind_t::report, .key = {}, .kinds = wanted},
          timeout_ns);
      return report ? visit(node, key, (*report)->payload(), fn, ctx) : report.error();
    }
    if (peer && peer->mount->key().size() != key.size()) return no_such_peer(path);
    wire::writer_t report(node.source());
    const status_t status = inspect_domain(node, key, wanted, timeout_ns, report);
    return failed(status) ? status
                          : visit(node, key, wire::reader_t(report.bytes()).next().body(), fn, ctx);
  });
}
