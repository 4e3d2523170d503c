#include <thread>
#include <tracer/graph/recent.hpp>

#include "support/counting_source.hpp"
#include "support/test.hpp"

namespace {

using namespace tr;
using graph::recent_t;
using graph::slot_t;
using graph::value_t;

const value_t* store(slot_t& slot, mem::block_source_t& source) {
  const value_t* value = value_t::allocate(source, 8);
  value->retain(slot_t::kRefs);
  recent_t::release(slot.exchange(value));
  recent_t::release(*value);
  return value;
}

TEST(a_read_sees_what_another_thread_has_stored_since_the_last) {
  slot_t slot;
  const value_t* first = store(slot, os::block_cache);
  recent_t::release(*recent_t::load(slot).leak());
  assert_ptr_equal(recent_t::load(slot).get(), first);
  const value_t* second = nullptr;
  recent_t::release(*recent_t::load(slot).leak());
  std::jthread([&] { second = store(slot, os::block_cache); }).join();
  assert_ptr_equal(recent_t::load(slot).get(), second);
  recent_t::release(slot.exchange(nullptr));
}

TEST(a_thread_gives_its_recent_value_back_when_it_ends) {
  const value_t* value = value_t::allocate(os::block_cache, 8);
  value->retain();
  bool was_kept = false;
  std::jthread([&] {
    recent_t::release(*value);
    was_kept = !value->is_reusable(os::block_cache);
  }).join();
  assert_true(was_kept);
  assert_true(value->is_reusable(os::block_cache));
  value->release();
}

TEST(a_value_from_the_applications_allocator_is_never_kept) {
  test::counting_source_t source;
  slot_t slot;
  store(slot, source);
  slot.exchange(nullptr).release();
  assert_int_equal(source.live_blocks(), 0);
}

}  // namespace
