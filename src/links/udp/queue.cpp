#include "links/udp/queue.hpp"

namespace tr::links::udp {
namespace {

constexpr std::size_t kMessagesPerCall = 64;
// The kernel cuts one message into at most 64 datagrams, each of which must fit in a packet.
constexpr std::size_t kMostSegments = 64;
constexpr std::size_t kMaxSegmentBytes = 1452;

}  // namespace

bool queue_t::push(bytes_t number, const net::frame_t& frame) noexcept {
  const bytes_t payload = frame.payload();
  // A copy is worth making only for datagrams that can leave in one message.
  const bool shares = payload.size() > kMaxSegmentBytes;
  const std::size_t size = number.size() + frame.size();
  if (!frames_.reserve_more(1)) return false;
  std::byte* to = batch_.extend(size - (shares ? payload.size() : 0));
  if (!to) return false;
  to = copy_bytes(copy_bytes(to, number), frame.lead);
  copy_bytes(shares ? to : copy_bytes(to, payload), frame.tail);
  size_ += size;
  return frames_.push_back({static_cast<std::uint32_t>(size),
                            static_cast<std::uint32_t>(number.size() + frame.lead.size()),
                            graph::value_ref_t::retain(shares ? frame.value : nullptr)});
}

// One message: a frame around its shared payload, or a run of copied frames of one size.
std::size_t queue_t::gather(cursor_t& at, std::size_t end,
                            std::span<iovec, 3> parts) const noexcept {
  const auto take = [&](std::size_t size) {
    return iovec{batch_.data() + std::exchange(at.byte, at.byte + size), size};
  };
  const entry_t& first = frames_[at.frame];
  if (first.shared) {
    const bytes_t payload = first.shared->payload();
    parts[0] = take(first.lead);
    parts[1] = {const_cast<std::byte*>(payload.data()), payload.size()};
    parts[2] = take(first.size - first.lead - payload.size());
    ++at.frame;
    return 3;
  }
  std::size_t run = 1;
  if (can_segment_ && first.size <= kMaxSegmentBytes) {
    const std::size_t most = std::min({end - at.frame, kMostSegments, kMaxDatagram / first.size});
    while (run < most && frames_[at.frame + run].size == first.size) ++run;
  }
  parts[0] = take(run * first.size);
  at.frame += run;
  return 1;
}

int queue_t::send(const route_t& route, std::size_t count) noexcept {
  std::array<mmsghdr, kMessagesPerCall> messages;
  std::array<std::array<iovec, 3>, kMessagesPerCall> parts;
  std::array<control_t, kMessagesPerCall> controls;
  std::array<cursor_t, kMessagesPerCall> ends;
  cursor_t sent;
  int error = 0;
  while (sent.frame < count && error == 0) {
    unsigned filled = 0;
    for (cursor_t at = sent; at.frame < count && filled < kMessagesPerCall; ++filled) {
      const std::size_t first = at.frame;
      messages[filled] = {};
      msghdr& message = messages[filled].msg_hdr;
      message.msg_iov = parts[filled].data();
      message.msg_iovlen = gather(at, count, parts[filled]);
      address_message(message, controls[filled], route, at.frame - first > 1 ? size_of(first) : 0);
      ends[filled] = at;
    }
    const int taken = sendmmsg(route.fd, messages.data(), filled, 0);
    if (taken > 0) {
      sent = ends[static_cast<std::size_t>(taken) - 1];
    } else if (ends[0].frame - sent.frame > 1 &&
               (errno == EINVAL || errno == EIO || errno == EMSGSIZE)) {
      can_segment_ = false;  // the device cannot, or its packets are smaller
    } else {
      error = errno;
    }
  }
  forget(sent);
  return error;
}

void queue_t::forget(cursor_t sent) noexcept {
  if (sent.frame == 0) return;
  for (std::size_t frame = 0; frame < sent.frame; ++frame) size_ -= size_of(frame);
  frames_.erase_front(sent.frame);
  batch_.erase_front(sent.byte);
}

void queue_t::reset() noexcept {
  batch_.reset();
  frames_.reset();
  size_ = 0;
}

}  // namespace tr::links::udp
