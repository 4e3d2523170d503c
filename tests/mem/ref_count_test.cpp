#include <array>
#include <thread>
#include <tracer/mem/ref_count.hpp>
#include <vector>

#include "support/test.hpp"

namespace tr::mem {
namespace {

template <class Count>
void check_last_drop() {
  Count count;
  assert_int_equal(count.load(), 1);
  count.add(4);
  assert_false(count.drop());
  assert_false(count.drop(2));
  assert_int_equal(count.load(), 2);
  assert_true(count.drop(2));
  count.reset(2);
  assert_false(count.drop());
  assert_true(count.drop());
}

TEST(only_the_last_drop_of_a_native_count_says_so) { check_last_drop<native_count_t<unsigned>>(); }
TEST(only_the_last_drop_of_a_guarded_count_says_so) {
  check_last_drop<guarded_count_t<unsigned>>();
}

constexpr unsigned kThreads = 4;

template <class Count>
struct marked_t {
  Count count{kThreads};
  std::array<unsigned, kThreads> marks{};
  std::atomic<unsigned> marks_seen_by_last = 0;
};

// Each thread owns one reference to every object, and marks the object before it lets go.
template <class Count>
void check_racing_drops() {
  using object_t = marked_t<Count>;
  std::vector<object_t> objects(20'000);
  std::array<std::thread, kThreads> threads;
  for (unsigned id = 0; id < kThreads; ++id) {
    threads[id] = std::thread([&objects, id] {
      for (object_t& object : objects) {
        object.count.add(2);
        object.marks[id] = 1;
        for (const unsigned dropped : {1, 2}) {
          if (!object.count.drop(dropped)) continue;
          for (const unsigned mark : object.marks) object.marks_seen_by_last += mark;
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const object_t& object : objects)
    assert_int_equal(object.marks_seen_by_last.load(), kThreads);
}

TEST(one_racer_is_last_on_a_native_count_and_sees_every_write) {
  check_racing_drops<native_count_t<unsigned>>();
}
TEST(one_racer_is_last_on_a_guarded_count_and_sees_every_write) {
  check_racing_drops<guarded_count_t<unsigned>>();
}

struct counted_t {
  int references = 1;
  void retain() { ++references; }
  void release() { --references; }
};

TEST(a_handle_holds_one_reference_through_copies_and_moves) {
  counted_t object;
  counted_t replaced;
  {
    auto first = ref_t<counted_t>::adopt(&object);
    assert_int_equal(object.references, 1);
    auto second = ref_t<counted_t>::adopt(&replaced);
    second = first;
    assert_int_equal(replaced.references, 0);
    assert_int_equal(object.references, 2);
    const auto& same = second;
    second = same;
    const ref_t third = std::move(first);
    assert_ptr_equal(third.get(), &object);
    assert_int_equal(object.references, 2);
  }
  assert_int_equal(object.references, 0);
}

TEST(a_leaked_reference_is_the_callers) {
  counted_t object;
  assert_ptr_equal(ref_t<counted_t>::retain(&object).leak(), &object);
  assert_int_equal(object.references, 2);
  assert_false(bool(ref_t<counted_t>::retain(nullptr)));
}

}  // namespace
}  // namespace tr::mem
