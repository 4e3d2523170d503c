#include "links/shm/receiver.hpp"

#include <tracer/net/fwd_builder.hpp>

#include "os/passing.hpp"

namespace tr::links::shm {

using wire::header_t;
using wire::kMinHeaderBytes;

receiver_t::receiver_t(session_t& session, mut_bytes_t scratch) noexcept
    : session_(session),
      scratch_(scratch),
      ring_(session.lane_in(), session.signals_in()),
      run_children_(session.source),
      borrower_(session),
      stream_(session.source, net::peer_t::kMaxMemberFrame) {}

std::size_t receiver_t::drain(net::ingress_t& ingress, std::size_t most) noexcept {
  std::size_t count = 0;
  for (const std::uint64_t end = ring_.position() + most; ring_.position() < end && !fault_;
       ++count) {
    const record_t record = ring_.peek();
    if (std::bit_cast<std::uint64_t>(record) == 0) break;
    if (!ring_.holds(record)) [[unlikely]] {
      fault_ = kGarbage;
      break;
    }
    const bytes_t bytes = ring_.take(record);
    if (record.kind == kind_t::value) [[likely]] {
      on_value(ingress, bytes.first(record.split), bytes.subspan(record.split));
    } else {
      end_run(ingress);
      on_record(ingress, record, bytes);
    }
  }
  end_run(ingress);
  if (ring_.release()) session_.wake_peer();
  return count;
}

inline void receiver_t::on_value(net::ingress_t& ingress, bytes_t children,
                                 bytes_t payload) noexcept {
  if (!children.empty()) {
    end_run(ingress);
    run_children_.truncate(0);
    if (!run_children_.extend(children.size())) {
      fault_ = net::kOutOfMemory;
      return;
    }
    copy_bytes(run_children_.data(), children);
  } else if (run_size_ + kMinHeaderBytes + payload.size() > net::kRunBytes) {
    end_run(ingress);
  }
  std::byte* to = scratch_.data() + run_size_;
  if (run_size_ == 0) to = copy_bytes(to + kMinHeaderBytes, run_children_);
  to = copy_bytes(header_t::of(wire::type_t::value, payload.size()).write(to), payload);
  run_size_ = static_cast<std::size_t>(to - scratch_.data());
}

inline void receiver_t::end_run(net::ingress_t& ingress) noexcept {
  if (run_size_ == 0) return;
  header_t::of(wire::type_t::fwd, run_size_ - kMinHeaderBytes, wire::opt::kStructured)
      .write(scratch_.data());
  ingress(scratch_.first(std::exchange(run_size_, 0)), nullptr);
}

void receiver_t::on_record(net::ingress_t& ingress, record_t record, bytes_t bytes) noexcept {
  const mut_bytes_t copy = scratch_.first(bytes.size());
  copy_bytes(copy.data(), bytes);
  if (record.kind == kind_t::frame) {
    ingress(copy, nullptr);
  } else if (record.kind == kind_t::loan && copy.size() >= sizeof(loan_t) + record.split) {
    on_loan(ingress, copy, record.split);
  } else if (record.kind == kind_t::stream) {
    const status_t status = stream_.feed(copy, ingress);
    if (failed(status)) fault_ = status == status_t::too_large ? kGarbage : net::kOutOfMemory;
  } else if (record.kind == kind_t::forget && copy.size() == sizeof(std::uint32_t)) {
    borrower_.forget_chunk(wire::load<std::uint32_t>(copy.data()));
  } else if (record.kind != kind_t::wrap) {
    fault_ = kGarbage;
  }
}

void receiver_t::on_loan(net::ingress_t& ingress, mut_bytes_t bytes,
                         std::size_t lead_size) noexcept {
  loan_t loan{};
  std::memcpy(&loan, bytes.data(), sizeof loan);
  while (loan.chunk >= borrower_.chunks_received() && read_socket()) {
  }
  if (fault_) return;
  const auto payload = borrower_.borrow(loan);
  if (!payload) {
    fault_ = payload.error();
  } else if (!ingress.take_apart(bytes.subspan(sizeof loan), lead_size, **payload)) {
    fault_ = net::kOutOfMemory;
  }
}

bool receiver_t::read_socket() noexcept {
  if (fault_ || has_hung_up_) return false;
  std::array<std::byte, 256> wake_ups;
  const os::received_t received = os::receive_with(session_.fd(), wake_ups);
  // A member that leaves with wake-ups unread resets the socket, ahead of what it had sent.
  if (received.error == ECONNRESET) return true;
  if (received.file) fault_ = borrower_.add_chunk(received.file);
  if (received.lost_file) fault_ = "this process is out of descriptors";
  has_hung_up_ = received.size <= 0 && received.error != EAGAIN && received.error != EINTR;
  return received.size > 0;
}

}  // namespace tr::links::shm
