#include "links/secure/secret_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "os/error.hpp"

namespace tr::links {

status_t status_of_unread_file(int error) noexcept {
  const bool may_pass = error == EMFILE || error == ENFILE || error == ENOMEM || error == EINTR;
  return may_pass ? status_t::system : status_t::invalid_argument;
}

status_t secret_file_t::read(const char* path) noexcept {
  constexpr std::size_t kMaxMebibytes = 16;
  const int fd = static_cast<int>(TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)));
  std::array<char, 4096> piece;
  ssize_t size = fd < 0 ? -1 : 1;
  status_t status = status_t::ok;
  while (size > 0 && !failed(status)) {
    size = TEMP_FAILURE_RETRY(::read(fd, piece.data(), piece.size()));
    if (size > 0) status = append({piece.data(), static_cast<std::size_t>(size)});
    if (bytes_.size() > kMaxMebibytes << 20) {
      status = os::fail(status_t::too_large, "%.200s is over %zu MiB", path, kMaxMebibytes);
    }
  }
  if (size < 0) {
    const int error = errno;
    status = os::fail(status_of_unread_file(error), "cannot read %.200s: %s", path,
                      os::describe_errno(error));
  }
  explicit_bzero(piece.data(), piece.size());
  if (fd >= 0) close(fd);
  return status;
}

status_t secret_file_t::append(std::string_view text) noexcept {
  // Grown by hand, so that the block left behind is wiped too.
  if (bytes_.size() + text.size() > room_) {
    room_ = 2 * (bytes_.size() + text.size());
    mem::vector_t<char> larger(bytes_.source());
    if (!larger.reserve_more(room_)) return os::out_of_memory();
    std::ranges::copy(bytes_, larger.extend(bytes_.size()));
    wipe();
    bytes_ = std::move(larger);
  }
  std::ranges::copy(text, bytes_.extend(text.size()));
  return status_t::ok;
}

std::string_view secret_file_t::text() const noexcept {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string_view text(bytes_.data(), bytes_.size());
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text;
}

void secret_file_t::wipe() noexcept {
  if (!bytes_.empty()) explicit_bzero(bytes_.data(), bytes_.size());
}

}  // namespace tr::links
