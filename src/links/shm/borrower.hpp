#pragma once

#include <expected>
#include <tracer/graph/value.hpp>
#include <tracer/mem/vector.hpp>

#include "links/shm/session.hpp"

namespace tr::links::shm {

inline constexpr const char* kGarbage = "it has corrupted its shared memory";

/// The chunks of another member's pool, and values over them. It belongs to the receiving thread; a
/// value keeps its chunk mapped, and is returned from any thread. Failures are causes.
class borrower_t {
 public:
  explicit borrower_t(session_t& session) noexcept : session_(session), chunks_(session.source) {}

  [[nodiscard]] std::uint32_t chunks_received() const noexcept { return chunks_received_; }
  /// Null on success.
  [[nodiscard]] const char* add_chunk(const os::descriptor_t& file) noexcept;
  void forget_chunk(std::uint32_t number) noexcept;

  [[nodiscard]] std::expected<mem::ref_t<graph::value_t>, const char*> borrow(
      const loan_t& loan) noexcept;

 private:
  struct chunk_t {
    chunk_t(session_t& session, mapping_t memory, std::uint32_t number) noexcept
        : session(mem::ref_t<session_t>::retain(&session)),
          memory(std::move(memory)),
          number(number) {}
    void retain() noexcept { refs.add(); }
    void release() noexcept {
      if (refs.drop()) mem::destroy(session->source, this);
    }

    mem::ref_t<session_t> session;
    mapping_t memory;
    std::uint32_t number;
    mem::ref_count_t<> refs;
  };
  struct held_t;

  static void give_back(void* ctx) noexcept;
  [[nodiscard]] mem::ref_t<chunk_t>* find(std::uint32_t number) noexcept;

  session_t& session_;
  mem::vector_t<mem::ref_t<chunk_t>> chunks_;
  std::uint32_t chunks_received_ = 0;
};

}  // namespace tr::links::shm
