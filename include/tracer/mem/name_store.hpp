#pragma once

#include <cstdint>
#include <optional>
#include <tracer/mem/index.hpp>
#include <tracer/mem/vector.hpp>

namespace tr::mem {

enum class name_id_t : std::uint32_t {};

/// Keeps each distinct name once, behind a small number. A name goes, and its number may be reused,
/// when it has been released as often as it was interned. The caller supplies any locking.
class name_store_t {
 public:
  explicit name_store_t(block_source_t& source) noexcept : places_(source) {}
  ~name_store_t();
  name_store_t(const name_store_t&) = delete;
  name_store_t& operator=(const name_store_t&) = delete;

  [[nodiscard]] std::size_t size() const noexcept { return by_text_.size(); }

  /// Nothing, changing nothing, without memory. A name that is here already needs none.
  [[nodiscard]] std::optional<name_id_t> intern(std::string_view text) noexcept;
  void release(name_id_t id) noexcept;

  [[nodiscard]] std::optional<name_id_t> find(std::string_view text) const noexcept;
  /// It stays where it is until the name goes.
  [[nodiscard]] std::string_view text(name_id_t id) const noexcept;

 private:
  /// Followed in its block by the text.
  struct name_t {
    std::size_t uses;
    std::uint32_t length;
    name_id_t id;

    [[nodiscard]] bytes_t index_key() const noexcept {
      return {reinterpret_cast<const std::byte*>(this + 1), length};
    }
  };
  struct place_t {
    name_t* name;
    std::uint32_t next_free;
  };

  vector_t<place_t> places_;
  index_t<name_t> by_text_;
  std::uint32_t first_free_ = 0;  ///< the end of `places_` if none is
};

}  // namespace tr::mem
