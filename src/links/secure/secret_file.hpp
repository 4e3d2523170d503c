#pragma once

#include <string_view>
#include <tracer/mem/vector.hpp>
#include <tracer/wire/status.hpp>

namespace tr::links {

/// Whether an errno from a file that a URL names is the URL's fault or the system's.
status_t status_of_unread_file(int error) noexcept;

/// Text that is wiped before its memory is reused.
class secret_file_t {
 public:
  explicit secret_file_t(mem::block_source_t& source) noexcept : bytes_(source) {}
  secret_file_t(const secret_file_t&) = delete;
  secret_file_t& operator=(const secret_file_t&) = delete;
  ~secret_file_t() { wipe(); }

  /// Both fail naming the cause.
  [[nodiscard]] status_t read(const char* path) noexcept;
  [[nodiscard]] status_t append(std::string_view text) noexcept;

  /// Without a byte order mark.
  [[nodiscard]] std::string_view text() const noexcept;

 private:
  void wipe() noexcept;

  mem::vector_t<char> bytes_;
  std::size_t room_ = 0;
};

}  // namespace tr::links
