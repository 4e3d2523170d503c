#include "host/directory.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "links/stream/unix_address.hpp"
#include "os/random.hpp"

namespace tr::host {
namespace {

// Not a member's file, since no name holds a dot.
constexpr const char* kUnfinishedPrefix = ".";

bool is_unfinished(std::string_view file) noexcept {
  return file.starts_with(kUnfinishedPrefix) && member_id_t::parse({file.begin() + 1, file.end()});
}

status_t cannot_use(const char* path, const char* cause) noexcept {
  return os::fail(status_t::system,
                  "cannot use %s for the domain: %s; set TRACER_RUNTIME_DIR to a private directory",
                  path, cause);
}

status_t cannot_use(const char* path, int error) noexcept {
  const char* cause = os::describe_errno(error);
  if (!is_out_of_descriptors(error)) return cannot_use(path, cause);
  return os::fail(status_t::system, "cannot join the domain: %s", cause);
}

// `forbidden` is the access that others must not have.
status_t open_own_directory(int parent, const char* name, const char* shown, int flags,
                            mode_t forbidden, os::descriptor_t& out) noexcept {
  if (mkdirat(parent, name, S_IRWXU) != 0 && errno != EEXIST) {
    return cannot_use(shown, errno);
  }
  out = os::descriptor_t::open(
      [&] { return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags); });
  struct stat found{};
  if (!out || fstat(out.get(), &found) != 0) return cannot_use(shown, errno);
  if (found.st_uid != geteuid()) return cannot_use(shown, "it belongs to another user");
  if ((found.st_mode & forbidden) != 0) return cannot_use(shown, "other users have access to it");
  return status_t::ok;
}

}  // namespace

member_id_t member_id_t::make(std::string_view name) noexcept {
  member_id_t id;
  (void)std::snprintf(id.text_.data(), id.text_.size(), "%.*s.%012" PRIx64,
                      static_cast<int>(name.size()), name.data(),
                      os::random_bits() & 0xFFFF'FFFF'FFFF);
  return id;
}

std::optional<member_id_t> member_id_t::parse(std::string_view text) noexcept {
  const std::size_t dot = text.find('.');
  if (dot == std::string_view::npos || text.size() != dot + 1 + kTagBytes ||
      text.find_first_not_of("0123456789abcdef", dot + 1) != std::string_view::npos ||
      wire::check_segment(as_bytes(text).first(dot)) != wire::path_fault_t::none) {
    return std::nullopt;
  }
  member_id_t id;
  std::ranges::copy(text, id.text_.begin());
  return id;
}

status_t directory_t::open(const char* domain) noexcept {
  const char* chosen = secure_getenv("TRACER_RUNTIME_DIR");
  const bool is_chosen = chosen && chosen[0] != 0;
  std::array<char, 32> usual{};
  (void)std::snprintf(usual.data(), usual.size(), "/tmp/tracer-%u", geteuid());
  const char* root = is_chosen ? chosen : usual.data();
  (void)std::snprintf(path_.data(), path_.size(), "%s/%s", root, domain);

  // Anyone can plant things in /tmp. A directory that the user chose need only hold a private one.
  constexpr mode_t kAnyAccess = S_IRWXG | S_IRWXO;
  os::descriptor_t parent;
  status_t status = open_own_directory(AT_FDCWD, root, root, is_chosen ? 0 : O_NOFOLLOW,
                                       is_chosen ? S_IWOTH : kAnyAccess, parent);
  if (failed(status) || !parent) return status;
  status = open_own_directory(parent.get(), domain, path(), O_NOFOLLOW, kAnyAccess, fd_);
  // systemd-tmpfiles removes old files from /tmp, live members' too, except under a lock.
  if (!failed(status)) flock(fd_.get(), LOCK_SH | LOCK_NB);
  return status;
}

// A socket's path is short, so a long or relative directory is reached through its descriptor.
links::address_t directory_t::address_of(const char* prefix, const member_id_t& id) const noexcept {
  std::array<char, links::kMaxSocketPath + 1> text{};
  const int size = std::snprintf(text.data(), text.size(), "%s/%s%s", path(), prefix, id.file());
  if (static_cast<std::size_t>(size) >= text.size() || path_[0] != '/') {
    (void)std::snprintf(text.data(), text.size(), "/proc/self/fd/%d/%s%s", fd_.get(), prefix,
                        id.file());
  }
  return links::unix_address(text.data()).value_or(links::address_t());
}

status_t directory_t::publish(const member_id_t& id, links::acceptor_t& acceptor) noexcept {
  links::address_t address = address_of(kUnfinishedPrefix, id);
  std::array<char, sizeof id + 1> unfinished{};
  (void)std::snprintf(unfinished.data(), unfinished.size(), "%s%s", kUnfinishedPrefix, id.file());
  int error = 0;
  while ((error = acceptor.bind(address)) == 0 &&
         renameat(fd_.get(), unfinished.data(), fd_.get(), id.file()) != 0) {
    error = errno;
    // Otherwise another member has just swept the file.
    if (error != ENOENT) break;
  }
  if (error == 0) return status_t::ok;
  unlinkat(fd_.get(), unfinished.data(), 0);
  return cannot_use(path(), error);
}

bool directory_t::has(const member_id_t& id) const noexcept {
  return faccessat(fd_.get(), id.file(), F_OK, 0) == 0;
}

void directory_t::remove(const member_id_t& id) noexcept { unlinkat(fd_.get(), id.file(), 0); }

// With the descriptor that is already open, so that it works when none is left.
int directory_t::for_each(hook_t<const member_id_t&> visit) noexcept {
  alignas(dirent64) std::array<char, 8192> entries;
  lseek(fd_.get(), 0, SEEK_SET);
  for (;;) {
    const ssize_t size = getdents64(fd_.get(), entries.data(), entries.size());
    if (size <= 0) return size == 0 ? 0 : errno;
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      if (const auto id = member_id_t::parse(entry->d_name)) visit(*id);
      if (is_unfinished(entry->d_name)) unlinkat(fd_.get(), entry->d_name, 0);
      at += entry->d_reclen;
    }
  }
}

os::descriptor_t directory_t::dial(const member_id_t& id) noexcept {
  const links::address_t address = address_of("", id);
  os::descriptor_t socket = os::open_stream_socket(AF_UNIX);
  if (socket && connect(socket.get(), address.get(), address.size) != 0) return {};
  return socket;
}

}  // namespace tr::host
