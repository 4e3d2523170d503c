#include <array>
#include <random>
#include <string>
#include <tracer/mem/fifo.hpp>
#include <tracer/mem/index.hpp>
#include <tracer/mem/list.hpp>
#include <tracer/mem/vector.hpp>
#include <vector>

#include "support/counting_source.hpp"
#include "support/test.hpp"

namespace tr::mem {
namespace {

using test::counting_source_t;

TEST(a_vector_keeps_its_items_and_grows_by_doubling) {
  counting_source_t source;
  vector_t<int> numbers(source);
  assert_int_equal(source.drawn(), 0);
  for (int n = 0; n < 100'000; ++n) assert_true(numbers.push_back(n));
  for (int n = 0; n < 100'000; ++n) assert_int_equal(numbers[n], n);
  assert_in_range(source.drawn(), 1, 17);
  assert_int_equal(source.live_blocks(), 1);
  numbers.reset();
  assert_int_equal(source.live_blocks(), 0);
}

TEST(a_vector_that_cannot_grow_is_unchanged) {
  counting_source_t source;
  vector_t<int> numbers(source);
  source.fail_after(1);
  int count = 0;
  while (numbers.push_back(count)) ++count;
  assert_null(numbers.extend(1));
  assert_int_equal(numbers.size(), count);
  assert_int_equal(numbers.back(), count - 1);
  source.recover();
  assert_true(numbers.push_back(count));
}

TEST(a_vector_refuses_a_size_that_would_overflow_without_asking_for_it) {
  counting_source_t source;
  vector_t<std::uint64_t> numbers(source);
  assert_true(numbers.push_back(1));
  for (const std::size_t count : {SIZE_MAX, (SIZE_MAX / 8) + 1, kMaxBlockBytes / 8}) {
    assert_false(numbers.reserve_more(count));
  }
  assert_int_equal(source.drawn() + source.refused(), 1);
}

TEST(a_vector_destroys_each_item_once) {
  counting_source_t source;
  const auto shared = std::make_shared<int>();
  {
    vector_t<std::shared_ptr<int>> owners(source);
    for (int n = 0; n < 50; ++n) assert_true(owners.push_back(shared));
    assert_int_equal(shared.use_count(), 51);
    owners.truncate(30);
    assert_int_equal(shared.use_count(), 31);
    owners.erase_front(10);
    assert_int_equal(shared.use_count(), 21);
    const vector_t moved = std::move(owners);
    assert_int_equal(moved.size(), 20);
  }
  assert_int_equal(shared.use_count(), 1);
}

TEST(erasing_a_vectors_front_keeps_the_rest_in_order) {
  counting_source_t source;
  vector_t<char> letters(source);
  std::memcpy(letters.extend(6), "abcdef", 6);
  letters.erase_front(0);
  letters.erase_front(2);
  assert_string_equal(std::string(letters.begin(), letters.end()).c_str(), "cdef");
  letters.erase_front(4);
  assert_true(letters.empty());
}

TEST(an_assigned_vector_returns_each_block_to_its_own_source) {
  counting_source_t one;
  counting_source_t other;
  vector_t<int> kept(one);
  assert_true(kept.push_back(1));
  {
    vector_t<int> given(other);
    assert_true(given.push_back(2));
    kept = std::move(given);
  }
  assert_int_equal(kept.back(), 2);
  assert_int_equal(one.live_blocks(), 0);
  assert_int_equal(other.live_blocks(), 1);
}

TEST(a_fifo_keeps_order_and_holds_memory_in_step_with_its_length) {
  counting_source_t source;
  fifo_t<std::uint64_t> queue(source);
  std::mt19937 random(1);
  std::uint64_t pushed = 0;
  std::uint64_t popped = 0;
  for (int round = 0; round < 500; ++round) {
    for (auto n = random() % 400; n > 0; --n) {
      assert_true(queue.push_back(pushed));
      assert_int_equal(queue.back(), pushed++);
    }
    for (auto n = random() % 420; n > 0 && !queue.empty(); --n) {
      assert_int_equal(queue.pop_front(), popped++);
    }
    assert_int_equal(queue.empty(), pushed == popped);
    const std::size_t spare = queue.empty() ? 0 : 3 * config_t::kQueueChunkBytes;
    assert_in_range(source.live_bytes(), 0, ((pushed - popped) * 9) + spare);
  }
}

TEST(a_fifo_that_cannot_grow_loses_nothing) {
  counting_source_t source;
  fifo_t<int> queue(source);
  source.fail_after(2);
  int count = 0;
  while (queue.push_back(count)) ++count;
  source.recover();
  assert_true(queue.push_back(count));
  for (int n = 0; n <= count; ++n) assert_int_equal(queue.pop_front(), n);
  assert_true(queue.empty());
}

struct numbered_t {
  int number = 0;
  bool indexed = false;
  [[nodiscard]] bytes_t index_key() const { return key_bytes(number); }
};

TEST(an_index_finds_exactly_what_is_in_it_through_any_changes) {
  counting_source_t source;
  std::mt19937 random(2);
  // Small tables wrap around at once; large ones have long runs.
  for (const int range : {3, 12, 700}) {
    std::array<numbered_t, 700> items;
    for (int n = 0; n < range; ++n) items[n].number = n;
    index_t<numbered_t> index;
    std::size_t size = 0;
    for (int step = 0; step < 20'000; ++step) {
      numbered_t& item = items[random() % range];
      assert_ptr_equal(index.find(item.index_key()), item.indexed ? &item : nullptr);
      if (item.indexed) {
        index.erase(source, item);
        --size;
      } else {
        assert_true(index.insert(source, item));
        ++size;
      }
      item.indexed = !item.indexed;
      assert_int_equal(index.size(), size);
      assert_int_equal(source.live_blocks(), size != 0);
    }
    std::size_t visited = 0;
    index.for_each([&](const numbered_t& item) { visited += item.indexed ? 1 : 1000; });
    assert_int_equal(visited, size);
    index.clear(source);
  }
}

TEST(an_index_of_numbered_names_looks_at_few_items_however_many_it_holds) {
  static std::size_t looks = 0;
  struct named_t {
    std::string name;
    [[nodiscard]] bytes_t index_key() const { return ++looks, as_bytes(name); }
  };
  constexpr std::size_t kCount = 90'000;
  counting_source_t source;
  for (const std::size_t step : {1, 7, 100}) {
    std::vector<named_t> items(kCount);
    hash_index_t<named_t> index;
    for (std::size_t at = 0; at < kCount; ++at) {
      items[at].name = (at % 2 != 0 ? "" : "motor0") + std::to_string(at / 2 * step);
      assert_true(index.insert(source, items[at]));
    }
    looks = 0;
    for (named_t& item : items) assert_ptr_equal(index.find(as_bytes(item.name)), &item);
    assert_in_range(looks, kCount, 4 * kCount);
    for (const named_t& item : items) index.erase(source, item);
    assert_int_equal(source.live_blocks(), 0);
  }
}

TEST(an_index_without_memory_refuses_a_new_key_but_replaces_an_old_one) {
  counting_source_t source;
  index_t<numbered_t> index;
  numbered_t first{1};
  numbered_t twin{1};
  numbered_t second{2};
  assert_true(index.insert(source, first));
  source.fail_after(0);
  assert_false(index.insert(source, second));
  assert_null(index.find(second.index_key()));
  assert_true(index.insert(source, twin));
  assert_ptr_equal(index.find(first.index_key()), &twin);
  assert_int_equal(index.size(), 1);
  index.clear(source);
}

struct other_tag_t;
struct letter_t : list_node_t<>, list_node_t<other_tag_t> {
  explicit letter_t(char name) : name(name) {}
  char name;
};

template <class List>
std::string spelled(const List& list) {
  std::string names;
  for (const letter_t& letter : list) names += letter.name;
  return names;
}

TEST(a_list_removes_from_either_end_or_the_middle) {
  for (const int gone : {0, 1, 2}) {
    std::array<letter_t, 3> letters{letter_t('a'), letter_t('b'), letter_t('c')};
    list_t<letter_t> list;
    for (letter_t& letter : letters) list.push_back(letter);
    list.remove(letters[gone]);
    std::string expected = std::string("abc").erase(gone, 1);
    assert_int_equal(list.back()->name, expected.back());
    list.push_back(letters[gone]);
    expected += letters[gone].name;
    for (const char name : expected) assert_int_equal(list.pop_front()->name, name);
    assert_null(list.pop_front());
    assert_null(list.back());
  }
}

TEST(adding_to_a_list_or_removing_twice_is_the_same_as_once) {
  letter_t a('a');
  letter_t b('b');
  list_t<letter_t> list;
  for (letter_t* letter : {&a, &b, &a}) list.push_back(*letter);
  assert_string_equal(spelled(list).c_str(), "ab");
  list.remove(a);
  list.remove(a);
  assert_string_equal(spelled(list).c_str(), "b");
}

TEST(an_item_may_move_to_a_list_of_another_tag_while_it_is_visited) {
  std::array<letter_t, 3> letters{letter_t('a'), letter_t('b'), letter_t('c')};
  list_t<letter_t> list;
  list_t<letter_t, other_tag_t> other;
  for (letter_t& letter : letters) list.push_back(letter);
  for (letter_t& letter : list) {
    other.push_back(letter);
    list.remove(letter);
  }
  assert_true(list.empty());
  assert_string_equal(spelled(other).c_str(), "abc");
}

}  // namespace
}  // namespace tr::mem
