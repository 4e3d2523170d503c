#pragma once

#include <array>
#include <climits>
#include <tracer/mem/hook.hpp>
#include <tracer/wire/path.hpp>

#include "links/stream/acceptor.hpp"

namespace tr::host {

inline bool is_out_of_descriptors(int error) noexcept { return error == EMFILE || error == ENFILE; }

/// A member's socket file: its name, a dot, and a random tag, so that no file name is ever reused
/// and sweeping a dead member's cannot remove a live one's.
class member_id_t {
 public:
  static constexpr std::size_t kTagBytes = 12;

  static member_id_t make(std::string_view name) noexcept;
  static std::optional<member_id_t> parse(std::string_view text) noexcept;

  [[nodiscard]] std::string_view text() const noexcept { return text_.data(); }
  [[nodiscard]] const char* file() const noexcept { return text_.data(); }
  [[nodiscard]] std::string_view name() const noexcept {
    return {text_.data(), text().size() - kTagBytes - 1};
  }

 private:
  std::array<char, wire::kMaxSegmentBytes + 1 + kTagBytes + 1> text_{};
};

/// The private directory in which a domain's members find each other.
class directory_t {
 public:
  /// Creates it if need be, and checks that only this user can enter. Fails naming the cause.
  [[nodiscard]] status_t open(const char* domain) noexcept;
  [[nodiscard]] const char* path() const noexcept { return path_.data(); }

  /// Has `acceptor` listen as `id`. The file appears only once it accepts. Fails naming the cause.
  [[nodiscard]] status_t publish(const member_id_t& id, links::acceptor_t& acceptor) noexcept;
  void remove(const member_id_t& id) noexcept;
  [[nodiscard]] bool has(const member_id_t& id) const noexcept;

  /// Also sweeps what members left that died inside `publish`. Returns an errno.
  [[nodiscard]] int for_each(hook_t<const member_id_t&> visit) noexcept;
  /// A socket connected to `id`. If it is empty, `errno` says why.
  [[nodiscard]] os::descriptor_t dial(const member_id_t& id) noexcept;

 private:
  [[nodiscard]] links::address_t address_of(const char* prefix,
                                            const member_id_t& id) const noexcept;

  os::descriptor_t fd_;
  std::array<char, PATH_MAX> path_{};
};

}  // namespace tr::host
