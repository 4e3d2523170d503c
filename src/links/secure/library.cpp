#include "links/secure/library.hpp"

#include <dlfcn.h>

#include <cstring>

namespace tr::links {

namespace {

void* open_library(const char* soname) noexcept {
  return dlopen(soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
}

}  // namespace

status_t load_library(const char* soname) noexcept {
  if (open_library(soname)) return status_t::ok;
  return os::fail(status_t::system, "this link needs %s, which cannot be loaded (%s)", soname,
                  dlerror());
}

bool find_functions(const char* soname, std::span<const char* const> names, void* pointers,
                    os::message_t& fault) noexcept {
  void* library = open_library(soname);
  for (std::size_t at = 0; at < names.size(); ++at) {
    void* function = library ? dlsym(library, names[at]) : nullptr;
    if (!function) {
      fault.format("this link needs a newer %s (%s)", soname, dlerror());
      return false;
    }
    std::memcpy(static_cast<char*>(pointers) + (at * sizeof function),
                static_cast<const void*>(&function), sizeof function);
  }
  return true;
}

}  // namespace tr::links
