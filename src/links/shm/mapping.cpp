#include "links/shm/mapping.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace tr::links::shm {

mapping_t::mapping_t(int file, std::size_t size, access_t access) noexcept {
  const int protection = access == access_t::write ? PROT_READ | PROT_WRITE : PROT_READ;
  void* start = mmap(nullptr, size, protection, MAP_SHARED, file, 0);
  if (start != MAP_FAILED) bytes_ = {static_cast<std::byte*>(start), size};
}

mapping_t::~mapping_t() {
  if (*this) munmap(bytes_.data(), bytes_.size());
}

mapping_t mapping_t::create(const char* name, std::size_t size, access_t others,
                            os::descriptor_t& file) noexcept {
  // Past this limit, ftruncate would raise SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    errno = EFBIG;
    return {};
  }
  file =
      os::descriptor_t::open([&] { return memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING); });
  if (!file || ftruncate(file.get(), static_cast<off_t>(size)) != 0) return {};
  mapping_t mapping(file.get(), size, access_t::write);
  const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
                    (others == access_t::read ? F_SEAL_FUTURE_WRITE : 0);
  if (!mapping || fcntl(file.get(), F_ADD_SEALS, seals) != 0) return {};
  return mapping;
}

// Touching a page that has been cut off, or a huge page that cannot be had, raises SIGBUS.
mapping_t mapping_t::open(const os::descriptor_t& file, access_t access) noexcept {
  const int seals = fcntl(file.get(), F_GET_SEALS);
  struct statfs system{};
  struct stat status{};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstatfs(file.get(), &system) != 0 ||
      system.f_type != TMPFS_MAGIC || fstat(file.get(), &status) != 0) {
    errno = EBADF;
    return {};
  }
  return {file.get(), static_cast<std::size_t>(status.st_size), access};
}

void mapping_t::hide_from_children() const noexcept {
  madvise(bytes_.data(), bytes_.size(), MADV_DONTFORK);
}

}  // namespace tr::links::shm
