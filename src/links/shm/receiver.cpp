#include "links/shm/receiver.hpp"

#include <tracer/net/fwd_builder.hpp>

#include "os/passing.hpp"

namespace tr::links::shm {

using wire::header_t;

receiver_t::receiver_t(session_t& session, mut_bytes_t scratch, os::descriptor_t* spare) noexcept
    : session_(session),
      scratch_(scratch),
      spare_(spare),
      ring_(session.lane_in(), session.signals_in()),
      run_head_(session.source),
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
    } else if (record.kind == kind_t::value_on_loan) {
      on_value_on_loan(ingress, bytes.first(record.split), bytes.subspan(record.split));
    } else {
      on_record(ingress, record, bytes);
    }
  }
  if (ring_.release() && !session_.wake_peer()) fault_ = net::kOutOfMemory;
  return count;
}

bool receiver_t::open_run(bytes_t head) noexcept {
  run_head_.truncate(0);
  if (!run_head_.extend(head.size())) {
    fault_ = net::kOutOfMemory;
    return false;
  }
  copy_bytes(run_head_.data(), head);
  run_leg_ = net::ingress_t::leg_of(run_head_);
  return true;
}

// Of the run's next frame, at the start of the scratch.
mut_bytes_t receiver_t::write_lead(std::size_t payload_size) noexcept {
  const auto value = header_t::of(wire::type_t::value, payload_size);
  const auto fwd = header_t::of(wire::type_t::fwd, run_head_.size() + value.size() + payload_size,
                                wire::opt::kStructured);
  return {scratch_.data(), value.write(copy_bytes(fwd.write(scratch_.data()), run_head_))};
}

inline void receiver_t::on_value(net::ingress_t& ingress, bytes_t head, bytes_t payload) noexcept {
  if (!head.empty() && !open_run(head)) return;
  if (run_leg_ != 0) [[likely]] {
    ingress.deliver(run_leg_, payload, nullptr);
    return;
  }
  const mut_bytes_t lead = write_lead(payload.size());
  ingress({lead.data(), copy_bytes(lead.data() + lead.size(), payload)}, nullptr);
}

void receiver_t::on_value_on_loan(net::ingress_t& ingress, bytes_t head, bytes_t loan) noexcept {
  const mem::ref_t<graph::value_t> payload = borrow(loan);
  if (!payload || (!head.empty() && !open_run(head))) return;
  if (run_leg_ != 0) [[likely]] {
    ingress.deliver(run_leg_, payload->payload(), payload.get());
    return;
  }
  const mut_bytes_t lead = write_lead(payload->header().length);
  if (!ingress.take_apart(lead, lead.size(), *payload)) fault_ = net::kOutOfMemory;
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
  const mem::ref_t<graph::value_t> payload = borrow(bytes.last(sizeof(loan_t)));
  if (payload &&
      !ingress.take_apart(bytes.first(bytes.size() - sizeof(loan_t)), lead_size, *payload)) {
    fault_ = net::kOutOfMemory;
  }
}

// Nothing after a fault.
mem::ref_t<graph::value_t> receiver_t::borrow(bytes_t bytes) noexcept {
  loan_t loan{};
  if (bytes.size() != sizeof loan) {
    fault_ = kGarbage;
    return {};
  }
  std::memcpy(&loan, bytes.data(), sizeof loan);
  // Or the compiler might read a field from the ring again, after it has been checked.
  asm volatile("" : "+m"(loan));
  // Its descriptor is on the socket already, behind no more than a socket holds.
  constexpr int kMostReads = 8192;
  for (int reads = 0;
       reads < kMostReads && loan.chunk >= borrower_.chunks_received() && read_socket(); ++reads) {
  }
  if (fault_) return {};
  auto payload = borrower_.borrow(loan);
  if (payload) return std::move(*payload);
  fault_ = payload.error();
  return {};
}

bool receiver_t::read_socket() noexcept {
  if (fault_ || has_hung_up_) return false;
  std::array<std::byte, 256> wake_ups;
  os::received_t received = os::peek_with(session_.fd(), wake_ups);
  if (received.lost_file && spare_) {
    *spare_ = {};
    received = os::peek_with(session_.fd(), wake_ups);
  }
  if (received.size > 0) {
    recv(session_.fd(), wake_ups.data(), static_cast<std::size_t>(received.size), MSG_DONTWAIT);
  }
  // A member that leaves with wake-ups unread resets the socket, ahead of what it had sent.
  if (received.error == ECONNRESET) return true;
  if (received.file) fault_ = borrower_.add_chunk(received.file);
  received.file = {};
  if (spare_ && !*spare_) *spare_ = os::open_eventfd();
  if (received.lost_file) fault_ = "this process is out of descriptors";
  has_hung_up_ = received.size <= 0 && received.error != EAGAIN && received.error != EINTR;
  return received.size > 0;
}

}  // namespace tr::links::shm
