#pragma once

#include <tracer/net/ingress.hpp>
#include <tracer/net/stream_reader.hpp>

#include "links/shm/borrower.hpp"
#include "links/shm/ring.hpp"

namespace tr::links::shm {

/// Turns records into frames, on the receiving thread. Whatever is parsed is first copied out of
/// the ring, so the other member cannot change what has been checked.
class receiver_t {
 public:
  /// `spare` is closed for a moment when a chunk comes and the process has no other descriptor.
  receiver_t(session_t& session, mut_bytes_t scratch, os::descriptor_t* spare = nullptr) noexcept;

  [[nodiscard]] ring_reader_t& ring() noexcept { return ring_; }
  [[nodiscard]] std::uint32_t chunks_received() const noexcept {
    return borrower_.chunks_received();
  }
  /// Why the link must close at once, or null.
  [[nodiscard]] const char* fault() const noexcept { return fault_; }
  /// Whether the other member has closed its socket. What it had sent is still in the ring.
  [[nodiscard]] bool has_hung_up() const noexcept { return has_hung_up_; }

  /// Hands over records until there are none, or `most` bytes of them. Returns how many.
  std::size_t drain(net::ingress_t& ingress, std::size_t most) noexcept;
  /// Takes wake-ups, and a chunk if one is next. False if there was nothing.
  bool read_socket() noexcept;

 private:
  void on_record(net::ingress_t& ingress, record_t record, bytes_t bytes) noexcept;
  void on_value(net::ingress_t& ingress, bytes_t head, bytes_t payload) noexcept;
  void on_value_on_loan(net::ingress_t& ingress, bytes_t head, bytes_t loan) noexcept;
  void on_loan(net::ingress_t& ingress, mut_bytes_t bytes, std::size_t lead_size) noexcept;
  [[nodiscard]] bool open_run(bytes_t head) noexcept;
  [[nodiscard]] mut_bytes_t write_lead(std::size_t payload_size) noexcept;
  [[nodiscard]] mem::ref_t<graph::value_t> borrow(bytes_t loan) noexcept;

  session_t& session_;
  mut_bytes_t scratch_;
  os::descriptor_t* spare_;
  ring_reader_t ring_;
  const char* fault_ = nullptr;
  bool has_hung_up_ = false;

  mem::vector_t<std::byte> run_head_;
  std::uint32_t run_leg_ = 0;  ///< unless its frames are for something else

  borrower_t borrower_;
  net::stream_reader_t stream_;
};

}  // namespace tr::links::shm
