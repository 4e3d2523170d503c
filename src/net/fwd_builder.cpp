#include <tracer/net/fwd_builder.hpp>

namespace tr::net {

using wire::header_t;
using wire::kMaxHeaderBytes;

fwd_builder_t::fwd_builder_t(mem::block_source_t& source, wire::op_t op, bytes_t dst, bytes_t src,
                             std::span<const wire::level_t> field) noexcept
    : out_(source) {
  out_.extend(kMaxHeaderBytes);
  out_.number(static_cast<std::uint8_t>(op));
  out_.opaque(wire::type_t::path, dst);
  if (!field.empty()) wire::write_field(out_, field);
  out_.opaque(wire::type_t::path, src);
}

// The FWD's header ends where the children start, and the value's starts where they end.
void fwd_builder_t::seal(header_t value, std::size_t tail, bool stamped) noexcept {
  std::byte* children = out_.bytes().data() + kMaxHeaderBytes;
  std::byte* end = out_.bytes().data() + out_.bytes().size() - kMaxHeaderBytes;
  if (value.type != wire::type_t{}) end = value.write(end);
  const std::size_t length =
      static_cast<std::size_t>(end - children) + value.length + (stamped ? 0 : tail);
  const header_t header = header_t::of(
      wire::type_t::fwd, length, wire::opt::kStructured | (stamped ? wire::opt::kTimestamp : 0));
  header.write(children - header.size());
  lead_ = {children - header.size(), end};
  if constexpr (config_t::kIsSmall) return;
  sealed_header_ = value;
  sealed_tail_ = tail;
}

void fwd_builder_t::send(link_t& link, const graph::value_t* value, bytes_t tail, bool stamped,
                         bool may_wait) noexcept {
  if (finish()) {
    frame_t whole = frame(value, tail, stamped);
    whole.may_wait = may_wait;
    link.send(whole);
  } else {
    link.abort(kOutOfMemory);
  }
}

}  // namespace tr::net
