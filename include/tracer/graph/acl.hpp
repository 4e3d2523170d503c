#pragma once

#include <tracer/graph/policy.hpp>
#include <tracer/graph/vertex.hpp>
#include <tracer/wire/writer.hpp>

// Access control lists. Reading one needs a section, or the graph's guard.
namespace tr::graph {

struct acl_entry_t {
  /// The one subject that matches every caller, and that no caller may be.
  static constexpr std::string_view kEveryone = "EVERYONE@";
  /// It stands for every subject that starts as a member's does.
  static constexpr std::string_view kDomain = "DOMAIN@";
  static constexpr std::string_view kMemberPrefix = "net/local/";

  /// Writes it as the protocol does.
  void write(wire::writer_t& out) const noexcept;

  bytes_t subject;
  std::uint64_t expires_ns = 0;  ///< since the Unix epoch; 0 is never
  std::uint32_t rights = 0;
  bool denies = false;
  bool inherited = false;  ///< it also applies below the vertex
};

/// Whether the vertex's entries, and those it inherits, give `subject` the right. An empty subject
/// is the application, which may do anything.
[[nodiscard]] bool allows(bytes_t subject, const vertex_t& vertex, right_t right) noexcept;

/// The vertex's own entries, as an ACL TLV. False, writing nothing, if it was never given any.
bool write_acl(const vertex_t& vertex, wire::writer_t& out) noexcept;

}  // namespace tr::graph
