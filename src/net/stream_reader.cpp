#include <tracer/net/stream_reader.hpp>
#include <tracer/wire/fwd.hpp>

namespace tr::net {
namespace {

// Moves what fits from the front of `from` into `to`, and returns how much that was.
std::size_t pour(bytes_t& from, mut_bytes_t to) noexcept {
  const std::size_t size = std::min(from.size(), to.size());
  copy_bytes(to.data(), from.first(size));
  from = from.subspan(size);
  return size;
}

}  // namespace

status_t stream_reader_t::gather(bytes_t& bytes) noexcept {
  if (block_) {
    block_filled_ += pour(bytes, landing());
    return status_t::ok;
  }
  const auto fill_head_to = [&](std::size_t size) {
    if (head_size_ < size)
      head_size_ += pour(bytes, mut_bytes_t(head_).first(size).subspan(head_size_));
    return head_size_ >= size;
  };
  if (!fill_head_to(kPrefixBytes)) return status_t::ok;
  const std::size_t length = gathered_length();
  if (length > max_frame_) return status_t::too_large;
  if (!fill_head_to(kPrefixBytes + std::min(length, kHeadBytes)) || length <= kHeadBytes) {
    return status_t::ok;
  }

  bytes_t head = bytes_t(head_).subspan(kPrefixBytes);
  block_ = mem::ref_t<graph::value_t>::adopt(
      graph::value_t::allocate(source_, length, wire::find_payload(head)));
  if (!block_) return status_t::backpressure;
  block_filled_ = pour(head, block_->fill());
  return status_t::ok;
}

}  // namespace tr::net
