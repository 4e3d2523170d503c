#pragma once

// cmocka.h needs these first, and declares C functions without saying so.
#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
extern "C" {
#include <cmocka.h>
}
// These would replace the methods of the same name.
#undef fail
#undef skip

#include <memory>
#include <utility>

// A test program is its TESTs linked with `test_support`. Its one argument, if given, is a pattern
// such as "a_rope_*" that picks the tests to run.
namespace tr::test {

/// Returns true, so that it can initialise a variable before `main`.
bool register_test(const char* name, CMUnitTestFunction run, const void* state = nullptr) noexcept;

/// The exit status that Meson counts as a skip.
inline constexpr int kSkipped = 77;

/// Runs every registered test and returns the exit status.
int run_registered(int argc, char** argv);

[[noreturn]] void fail_at(const char* file, int line, const char* message);

void keep_until_teardown(std::shared_ptr<void> object);

/// A new `T` that lives until the test ends. cmocka fails by longjmp, past destructors, so whatever
/// holds a thread or a descriptor is made here. The newest is destroyed first.
template <class T, class... Args>
T& own(Args&&... args) {
  auto object = std::make_shared<T>(std::forward<Args>(args)...);
  T& owned = *object;
  keep_until_teardown(std::move(object));
  return owned;
}

}  // namespace tr::test

#define TEST(name)                                                          \
  void name(void**);                                                        \
  const bool name##_is_registered = ::tr::test::register_test(#name, name); \
  void name(void**)

/// Fails the test with a std::string.
#define fail_with(message) ::tr::test::fail_at(__FILE__, __LINE__, (message).c_str())
