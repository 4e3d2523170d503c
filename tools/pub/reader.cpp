#include "pub/reader.hpp"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

#include "common/report.hpp"
#include "common/stop.hpp"

namespace tr::tools::pub {
namespace {

constexpr std::size_t kReadBytes = std::size_t{64} << 10;
constexpr std::size_t kLargestRecord = std::size_t{1} << 30;

}  // namespace

reader_t::reader_t(const std::optional<std::string>& file, framing_t framing)
    : name_(file.value_or("stdin")), fd_(STDIN_FILENO), framing_(framing) {
  // Without blocking, so that a stop also ends the wait for a FIFO's writer.
  if (file && *file != "-") fd_ = open(file->c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd_ < 0) fail_with_errno("cannot open " + name_);
}

bool reader_t::fill() {
  if (ended_) return false;
  make_room();
  while (wait_for({{fd_, POLLIN, 0}}, kNever)) {
    const ssize_t got = read(fd_, buffer_.get() + unread_.size(), kReadBytes);
    if (got >= 0) {
      unread_ = {buffer_.get(), unread_.size() + static_cast<std::size_t>(got)};
      ended_ = got == 0;
      return true;
    }
    if (errno != EINTR && errno != EAGAIN) fail_with_errno("cannot read " + name_);
  }
  return false;
}

void reader_t::make_room() {
  const std::size_t kept = unread_.size();
  if (kept != 0 && unread_.data() != buffer_.get()) {
    std::memmove(buffer_.get(), unread_.data(), kept);
  }
  if (capacity_ < kept + kReadBytes) {
    capacity_ = std::max(capacity_ + capacity_ / 2, kept + 2 * kReadBytes);
    char* const old = buffer_.release();
    char* const grown = static_cast<char*>(std::realloc(old, capacity_));
    buffer_.reset(grown != nullptr ? grown : old);
    if (grown == nullptr) throw std::bad_alloc();
  }
  unread_ = {buffer_.get(), kept};
}

std::optional<std::string_view> reader_t::next() {
  if (framing_ == framing_t::line) return next_ending_in('\n');
  if (framing_ == framing_t::nul) return next_ending_in('\0');
  if (framing_ == framing_t::length) return next_after_length();
  if (ended_ && count_ == 0) return take(0, unread_.size(), 0);
  return incomplete(unread_.size());
}

std::optional<std::string_view> reader_t::next_ending_in(char terminator) {
  const std::size_t end = unread_.find(terminator, searched_);
  if (end == std::string_view::npos) {
    if (ended_ && !unread_.empty()) return take(0, unread_.size(), 0);
    searched_ = unread_.size();
    return incomplete(unread_.size() - (unread_.ends_with('\r') ? 1 : 0));
  }
  const std::size_t cr = terminator == '\n' && end > 0 && unread_[end - 1] == '\r' ? 1 : 0;
  return take(0, end - cr, cr + 1);
}

std::optional<std::string_view> reader_t::next_after_length() {
  std::uint32_t length = 0;
  if (unread_.size() >= sizeof length) {
    std::memcpy(&length, unread_.data(), sizeof length);
    length = le32toh(length);
    if (unread_.size() - sizeof length >= length) return take(sizeof length, length, 0);
  }
  if (!ended_ || unread_.empty()) return incomplete(length);
  ++count_;
  if (unread_.size() < sizeof length) throw bad_data_t("the input ends inside its length");
  throw bad_data_t(fmt::format("the input ends after {} of its {} bytes",
                               unread_.size() - sizeof length, length));
}

std::optional<std::string_view> reader_t::incomplete(std::size_t least_size) {
  if (least_size <= kLargestRecord) return std::nullopt;
  ++count_;
  throw bad_data_t(framing_ == framing_t::length
                       ? fmt::format("its length, {}, is over the limit of 1 GiB; lengths are "
                                     "little-endian u32",
                                     least_size)
                       : "it is over the limit of 1 GiB; split it");
}

std::string_view reader_t::take(std::size_t skip, std::size_t size, std::size_t trailer) noexcept {
  const std::string_view record(unread_.data() + skip, size);
  unread_.remove_prefix(skip + size + trailer);
  searched_ = 0;
  ++count_;
  return record;
}

std::string reader_t::position() const {
  if (framing_ == framing_t::none) return name_;
  return fmt::format("{} {}", framing_ == framing_t::line ? "line" : "value", count_);
}

}  // namespace tr::tools::pub
