#include "fuzz/target.hpp"

#include <cstdio>
#include <cstdlib>

namespace tr::fuzz {

// Counting its branches would only slow the search.
[[clang::no_sanitize("coverage")]] std::string pattern(std::size_t size, std::uint32_t salt) {
  std::string bytes(size, 0);
  for (char& byte : bytes) {
    salt = (salt * 1664525) + 1013904223;
    byte = static_cast<char>(salt >> 24);
  }
  return bytes;
}

void* bounded_source_t::try_alloc(std::size_t size) noexcept {
  void* block = size <= ceiling_ - heap.live_bytes() ? heap.try_alloc(size) : nullptr;
  has_refused_ = has_refused_ || !block;
  peak_ = std::max(peak_, heap.live_bytes());
  return block;
}

void broken(const char* property, const char* file, int line) {
  (void)std::fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, property);
  std::abort();
}

}  // namespace tr::fuzz

// With --seed-into=FOLDER, which libFuzzer ignores, the seeds are written there first.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  // Outside a test, a failed cmocka assertion would otherwise exit without a word.
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  constexpr std::string_view kOption = "--seed-into=";
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (!argument.starts_with(kOption)) continue;
    const std::string prefix = std::string(argument.substr(kOption.size())) + "/seed-";
    int count = 0;
    for (const std::string& seed : tr::fuzz::seeds()) {
      std::FILE* file = std::fopen((prefix + std::to_string(++count)).c_str(), "we");
      CHECK(file && std::fwrite(seed.data(), 1, seed.size(), file) == seed.size());
      CHECK(std::fclose(file) == 0);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  tr::fuzz::run(tr::fuzz::input_t({data, size}));
  return 0;
}
