#include <random>
#include <tracer/mem/first_fit.hpp>
#include <tracer/mem/placement.hpp>
#include <tracer/mem/small_index.hpp>
#include <tracer/net/extensions.hpp>
#include <tracer/wire/static_key.hpp>
#include <vector>

#include "support/counting_source.hpp"
#include "support/hex.hpp"

// What firmware uses in place of a heap, a hash table, a path parser and <charconv>.
namespace tr::mem {
namespace {

TEST(first_fit_blocks_never_overlap_and_merge_back_into_one) {
  alignas(std::max_align_t) std::array<std::byte, 4096> storage{};
  first_fit_source_t source;
  source.add(std::span(storage).last(1024));
  source.add(std::span(storage).first(3072));
  std::mt19937 random(1);
  std::vector<mut_bytes_t> held;
  for (int step = 0; step < 20'000 || !held.empty(); ++step) {
    const std::size_t size = random() % 300;
    void* block = step < 20'000 && random() % 3 != 0 ? source.try_alloc(size) : nullptr;
    if (block) {
      assert_true(is_aligned(block));
      std::ranges::fill(held.emplace_back(static_cast<std::byte*>(block), size), std::byte(size));
    } else if (!held.empty()) {
      std::swap(held[random() % held.size()], held.back());
      const mut_bytes_t old = held.back();
      assert_int_equal(std::ranges::count(old, std::byte(old.size())), old.size());
      source.release(old.data(), old.size());
      held.pop_back();
    }
  }
  assert_true(source.stats().refused > 0);

  // A hole is filled before untouched storage is.
  void* hole = source.try_alloc(64);
  void* after = source.try_alloc(64);
  source.release(hole, 64);
  assert_ptr_equal(source.try_alloc(32), hole);
  source.release(hole, 32);
  source.release(after, 64);

  assert_null(source.try_alloc(SIZE_MAX));
  assert_ptr_equal(source.try_alloc(storage.size()), storage.data());
  assert_null(source.try_alloc(0));
}

struct named_t {
  std::string name;
  [[nodiscard]] bytes_t index_key() const { return as_bytes(name); }
};

TEST(a_small_index_keeps_key_order_and_replaces_without_memory) {
  test::counting_source_t source;
  std::array<named_t, 5> items{{{"bb"}, {"\xff"}, {"ab"}, {""}, {"c"}}};
  small_index_t<named_t> index;
  const auto listed = [&] {
    std::string all;
    index.for_each([&](const named_t& item) { all += item.name + ","; });
    return all;
  };
  for (named_t& item : items) assert_true(index.insert(source, item));
  assert_bytes_equal(listed(), ",c,\xff,ab,bb,");

  named_t twin{"ab"};
  named_t sixth{"d"};
  named_t seventh{"e"};
  source.fail_after(0);
  assert_true(index.insert(source, twin) && index.insert(source, sixth));
  assert_false(index.insert(source, seventh));
  assert_ptr_equal(index.find(as_bytes("ab")), &twin);
  assert_null(index.find(as_bytes("e")));
  index.erase(source, sixth);
  assert_bytes_equal(listed(), ",c,\xff,ab,bb,");
  for (const named_t& item : items) index.erase(source, item);
  assert_int_equal(source.live_blocks(), 0);
}

template <std::size_t kBytes>
struct literal_t {
  // NOLINTNEXTLINE(google-explicit-constructor): so that a literal can be a template's argument
  constexpr literal_t(const char (&from)[kBytes]) { std::ranges::copy(from, text); }
  char text[kBytes]{};
};
template <literal_t kPath>
concept compiles =
    requires { typename std::bool_constant<wire::static_key_t(kPath.text).bytes().empty()>; };

TEST(a_static_key_is_what_parsing_gives_and_a_bad_one_does_not_compile) {
  static constexpr wire::static_key_t kTemp("/sensor/tëmp/");
  wire::key_t parsed;
  assert_true(parsed.parse("/sensor/tëmp/") == wire::path_fault_t::none);
  assert_bytes_equal(as_text(kTemp.bytes()), as_text(parsed.bytes()));
  static_assert(compiles<"/"> && compiles<"/a/b">);
  static_assert(!compiles<"a"> && !compiles<"/a//b"> && !compiles<"/a.b"> && !compiles<"/\xff">);
}

TEST(a_seed_is_up_to_four_hexadecimal_numbers_and_nothing_else) {
  using net::seed_t;
  const auto rewritten = [](std::string_view text) {
    const seed_t seed = seed_t::parse(as_bytes(text));
    const net::seed_path_t path(seed);
    return seed.is(seed_t::kind_t::none) ? "" : std::string(as_text(path.bytes().subspan(1)));
  };
  const seed_t seed = seed_t::parse(as_bytes("~w9a-f0-ffffffffffffffff-100000000"));
  assert_true(seed.is(seed_t::kind_t::write) && seed.number == 0x9A && seed.charge == 0xF0 &&
              seed.lost == UINT64_MAX && seed.position == 0x100000000);
  for (const char* text : {"~s0", "~rffffffff-1", "~w1-0-0-123456789abcdef0"}) {
    assert_bytes_equal(rewritten(text), text);
  }
  assert_bytes_equal(rewritten("~w00000000000000000AF-0"), "~waf");
  for (const char* text : {"~s", "s12", "~s-1", "~s1-", "~s1--2", "~s1-2-3-4-5", "~sg", "~s/",
                           "~s:", "~s@", "~s`", "~s100000000", "~s1-10000000000000000"}) {
    assert_bytes_equal(rewritten(text), "");
  }
}

}  // namespace
}  // namespace tr::mem
