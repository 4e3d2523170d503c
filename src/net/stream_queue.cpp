#include <tracer/net/stream_queue.hpp>

namespace tr::net {

bool stream_queue_t::push_whole(const frame_t& frame) noexcept {
  const bytes_t payload = frame.payload();
  const bool shares = payload.size() >= config_t::kShareThresholdBytes;
  const std::size_t length = frame.lead.size() + payload.size() + frame.tail.size();
  const std::size_t at = batch_.size();
  if (shares && !shared_.reserve_more(1)) return false;
  std::byte* to = batch_.extend(kPrefixBytes + length - (shares ? payload.size() : 0));
  if (!to) return false;
  to = copy_bytes(wire::store(to, static_cast<std::uint32_t>(length)), frame.lead);
  if (shares) {
    (void)shared_.push_back({static_cast<std::size_t>(to - batch_.data()), payload,
                             graph::value_ref_t::retain(frame.value)});
  } else {
    to = copy_bytes(to, payload);
  }
  copy_bytes(to, frame.tail);
  size_ += kPrefixBytes + length;
  open_run_ = shares ? 0 : frame.run;
  open_at_ = at;
  return true;
}

std::size_t stream_queue_t::gather(std::span<bytes_t> pieces) const noexcept {
  std::size_t count = 0;
  const auto add = [&](bytes_t piece) {
    if (!piece.empty() && count < pieces.size()) pieces[count++] = piece;
  };
  const std::byte* copied = batch_.data() + batch_sent_;
  for (std::size_t next = shared_sent_; next < shared_.size() && count < pieces.size(); ++next) {
    const std::byte* until = batch_.data() + shared_[next].at;
    add({std::exchange(copied, until), until});
    add(shared_[next].unsent);
  }
  add({copied, batch_.end()});
  return count;
}

void stream_queue_t::consume(std::size_t size) noexcept {
  open_run_ = 0;
  size_ -= size;
  for (; shared_sent_ < shared_.size(); ++shared_sent_) {
    shared_t& next = shared_[shared_sent_];
    if (size <= next.at - batch_sent_) break;
    size -= next.at - std::exchange(batch_sent_, next.at);
    const std::size_t taken = std::min(size, next.unsent.size());
    next.unsent = next.unsent.subspan(taken);
    size -= taken;
    if (!next.unsent.empty()) break;
    next.owner = {};
  }
  batch_sent_ += size;
  if (batch_sent_ >= batch_.size() - batch_sent_) compact();
}

void stream_queue_t::compact() noexcept {
  shared_.erase_front(std::exchange(shared_sent_, 0));
  for (shared_t& shared : shared_) shared.at -= batch_sent_;
  batch_.erase_front(std::exchange(batch_sent_, 0));
}

void stream_queue_t::reset() noexcept {
  open_run_ = 0;
  batch_.reset();
  shared_.reset();
  batch_sent_ = shared_sent_ = size_ = 0;
}

}  // namespace tr::net
