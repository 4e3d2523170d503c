#include "support/test.hpp"

#include <cstdlib>
#include <vector>

namespace tr::test {
namespace {

std::vector<CMUnitTest>& registered() {
  static std::vector<CMUnitTest> tests;
  return tests;
}

std::vector<std::shared_ptr<void>> owned;

int teardown(void**) {
  while (!owned.empty()) {
    const std::shared_ptr<void> newest = std::move(owned.back());
    owned.pop_back();
  }
  return 0;
}

}  // namespace

bool register_test(const char* name, CMUnitTestFunction run, const void* state) noexcept {
  registered().push_back({name, run, nullptr, teardown, const_cast<void*>(state)});
  return true;
}

void keep_until_teardown(std::shared_ptr<void> object) { owned.push_back(std::move(object)); }

void fail_at(const char* file, int line, const char* message) {
  _assert_true(0, message, file, line);
  std::abort();
}

int run_registered(int argc, char** argv) {
  if (registered().empty()) return EXIT_FAILURE;
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  const int failures =
      _cmocka_run_group_tests(argv[0], registered().data(), registered().size(), nullptr, nullptr);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace tr::test
