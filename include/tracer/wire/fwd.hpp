#pragma once

#include <tracer/wire/tlv.hpp>

namespace tr::wire {

enum class op_t : std::uint8_t { read, write, await, reply };
enum class reply_kind_t : std::uint8_t { result, error };

/// A remote operation or its reply, in place.
struct fwd_t {
  tlv_t frame;
  op_t op;  ///< may be a code that the protocol does not define
  bool asks_binding;
  bytes_t dst;
  tlv_t field;
  bytes_t src;
  tlv_t argument;  ///< the child after `src`: a payload, a timeout or a reply's kind
  bytes_t rest;    ///< the children after that

  /// False for a frame to drop: malformed at any depth, or not a FWD addressed by paths.
  TRACER_HOT bool parse(bytes_t bytes, mem::block_source_t& source) noexcept {
    reader_t outer(bytes);
    frame = outer.next();
    if (!frame.is(type_t::fwd) || !outer.rest().empty()) return false;

    reader_t children(frame);
    const tlv_t code = children.next();
    const tlv_t to = children.next();
    tlv_t from = children.next();
    field = {};
    if (from.is(type_t::field)) {
      field = from;
      from = children.next();
    }
    argument = children.next();
    rest = children.rest();
    if (failed(children.status()) || !code.is(type_t::value) || code.header.length == 0 ||
        !to.is(type_t::path) || !from.is(type_t::path)) {
      return false;
    }
    const auto bits = static_cast<std::uint8_t>(code.body().front());
    op = static_cast<op_t>(bits & 0x3F);
    asks_binding = (bits & 0x80) != 0;
    dst = to.body();
    src = from.body();

    const unsigned options =
        code.header.options | to.header.options | from.header.options | argument.header.options;
    const bool all_checked = (options & opt::kStructured) == 0 && !field && rest.empty();
    return all_checked || !failed(check_tree(bytes, source));
  }

  /// The absolute timestamp that a reply echoes, if there is one.
  [[nodiscard]] bytes_t echo() const noexcept {
    return frame.header.has(opt::kRelativeTime) ? bytes_t() : frame.timestamp();
  }
};

/// Where the value's bytes start in a WRITE or REPLY of which only `head` has arrived; else 0.
std::size_t find_payload(bytes_t head) noexcept;

}  // namespace tr::wire
