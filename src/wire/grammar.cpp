#include <tracer/wire/grammar.hpp>

namespace tr::wire {
namespace {

static_assert(header_t::of(type_t::value, UINT32_MAX, opt::kTimestamp | opt::kCrc).total_size() >
                  mem::kMaxBlockBytes,
              "no length wraps round to a size that fits");

struct open_node_t {
  std::size_t parent_end;  ///< where the enclosing body ends
  std::size_t resume;      ///< where this node's trailer ends
};

// Deep enough for the protocol's own shapes without drawing memory.
class open_nodes_t {
 public:
  open_nodes_t(mem::block_source_t& source, std::size_t budget) noexcept
      : deep_(source), budget_(budget) {}

  [[nodiscard]] bool empty() const noexcept { return depth_ == 0; }

  [[nodiscard]] bool push(open_node_t node) noexcept {
    if (depth_ < shallow_.size()) {
      shallow_[depth_] = node;
    } else {
      std::byte* to = sizeof node <= budget_ - deep_.size() ? deep_.extend(sizeof node) : nullptr;
      if (!to) return false;
      std::memcpy(to, &node, sizeof node);
    }
    ++depth_;
    return true;
  }

  open_node_t pop() noexcept {
    if (--depth_ < shallow_.size()) return shallow_[depth_];
    open_node_t node;
    deep_.truncate(deep_.size() - sizeof node);
    std::memcpy(&node, deep_.end(), sizeof node);
    return node;
  }

 private:
  std::array<open_node_t, 8> shallow_{};
  mem::vector_t<std::byte> deep_;  // as bytes, whose code firmware has anyway
  std::size_t budget_;
  std::size_t depth_ = 0;
};

// The outermost TLV must also fill its input.
template <class Cursor>
status_t read_node(Cursor& cursor, std::size_t at, std::size_t end, header_t& header) noexcept {
  const status_t status = read_header(cursor, at, end - at, header);
  if (failed(status)) return status;
  return at == 0 && header.total_size() != end ? status_t::frame_invalid : status_t::ok;
}

template <class Cursor>
result_t<header_t> read_root(Cursor cursor) noexcept {
  header_t header{};
  const status_t status = read_node(cursor, 0, cursor.size(), header);
  if (failed(status)) return std::unexpected(status);
  return header;
}

// Most nodes are leaves with no options, for which the rules come down to a few instructions.
template <class Cursor>
std::size_t skip_plain_leaves(Cursor& cursor, std::size_t at, std::size_t end) noexcept {
  constexpr std::uint32_t kOptionBits = 0xFF00;
  for (header_t header{}; kInlinesHotPaths && end - at >= kMinHeaderBytes;) {
    if ((cursor.template read<std::uint32_t>(at) & kOptionBits) != 0 ||
        failed(peek_header(cursor, at, end - at, header)) ||
        header.length > end - at - kMinHeaderBytes) {
      break;
    }
    at += kMinHeaderBytes + header.length;
  }
  return at;
}

template <class Cursor>
status_t walk_tree(Cursor cursor, mem::block_source_t& source, std::size_t budget) noexcept {
  // Each nested CRC rereads its children, so depth alone could make the work quadratic.
  constexpr std::size_t kMaxCrcPasses = 16;
  std::size_t crc_bytes_left =
      (kMaxCrcPasses * std::min(cursor.size(), SIZE_MAX / 2 / kMaxCrcPasses)) +
      std::min(budget, SIZE_MAX / 2);

  open_nodes_t open(source, budget);
  std::size_t at = 0;
  std::size_t end = cursor.size();
  do {
    header_t header{};
    if (const status_t status = read_node(cursor, at, end, header); failed(status)) return status;
    const std::size_t after = at + header.total_size();
    if (header.has(opt::kCrc)) {
      if (header.length > crc_bytes_left) return status_t::too_deep;
      crc_bytes_left -= header.length;
    }

    if (header.has(opt::kStructured)) {
      if (!open.push({end, after})) return status_t::too_deep;
      at += header.size();
      end = at + header.length;
    } else {
      at = after;
    }
    at = skip_plain_leaves(cursor, at, end);
    while (at == end && !open.empty()) {
      const open_node_t closed = open.pop();
      at = closed.resume;
      end = closed.parent_end;
    }
  } while (at != end);
  return status_t::ok;
}

}  // namespace

result_t<header_t> check_ingress(bytes_t frame) noexcept { return read_root(flat_cursor_t(frame)); }

result_t<header_t> check_ingress(const view::rope_t& frame) noexcept {
  if (!frame.is_host()) return std::unexpected(status_t::frame_invalid);
  return read_root(rope_cursor_t(frame));
}

status_t check_tree(bytes_t frame, mem::block_source_t& source, std::size_t budget) noexcept {
  return walk_tree(flat_cursor_t(frame), source, budget);
}

status_t check_tree(const view::rope_t& frame, mem::block_source_t& source,
                    std::size_t budget) noexcept {
  if (!frame.is_host()) return status_t::frame_invalid;
  return walk_tree(rope_cursor_t(frame), source, budget);
}

}  // namespace tr::wire
