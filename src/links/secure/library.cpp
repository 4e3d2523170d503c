#include "links/secure/library.hpp"

#include <dlfcn.h>

#include <cstring>

namespace tr::links {

bool load_library(const char* soname, std::span<const char* const> names, void* pointers,
                  os::message_t& fault) noexcept {
  void* library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  for (std::size_t at = 0; at < names.size(); ++at) {
    void* function = library ? dlsym(library, names[at]) : nullptr;
    if (!function) {
      fault.format("this link needs %s; install it (%s)", soname, dlerror());
      return false;
    }
    std::memcpy(static_cast<char*>(pointers) + (at * sizeof function),
                static_cast<const void*>(&function), sizeof function);
  }
  return true;
}

}  // namespace tr::links
