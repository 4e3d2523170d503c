#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tr::tools {

/// Batches writes to stdout. A reader that has gone stops the tool; any other fault fails it.
class output_t {
 public:
  /// Where to put text. Call `flush_if_full` after each piece.
  std::string& buffer() noexcept { return buffer_; }

  /// Appends `bytes`, or writes them from where they are when they are large.
  void write(std::string_view bytes) {
    if (bytes.size() < kBatchBytes) {
      buffer_ += bytes;
      return;
    }
    flush();
    write_all(bytes);
  }

  void flush_if_full() {
    if (buffer_.size() >= kBatchBytes) flush();
  }

  void flush();

  [[nodiscard]] bool reader_gone() const noexcept { return reader_gone_; }

 private:
  static constexpr std::size_t kBatchBytes = std::size_t{60} << 10;  // fits an empty pipe

  void write_all(std::string_view bytes);

  std::string buffer_;
  bool reader_gone_ = false;
};

}  // namespace tr::tools
