#pragma once

#include <tracer/net/record.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

/// What a report is to cover, and for whom.
struct scope_t {
  router_t& router;
  const peer_t* asker;  ///< null for the application
  bytes_t key;
  std::uint8_t kinds;
};

/// Writes this node's own records, its node record first. Any thread, with no guard.
void write_own_records(const scope_t& scope, wire::writer_t& out) noexcept;

/// A report that may take in the members' too. Any thread, with no guard.
class inspection_t {
 public:
  /// The scope's key must outlive it.
  explicit inspection_t(const scope_t& scope) noexcept
      : scope_(scope), requests_(scope.router.source()) {}

  /// False without memory.
  [[nodiscard]] bool ask_members() noexcept;
  /// Whether every member that was asked has answered.
  [[nodiscard]] bool is_complete() const noexcept;
  /// POINT{record*}, with what has come so far.
  void write(wire::writer_t& out) const noexcept;

 private:
  void write_answer(const request_t& request, wire::writer_t& out) const noexcept;

  scope_t scope_;
  mem::vector_t<mem::owned_t<request_t>> requests_;
};

}  // namespace tr::net
