#pragma once

#include <string>
#include <tracer/view/rope.hpp>

#include "support/test.hpp"

namespace tr::test {

/// A copy of `text` in a segment of exactly its size, so that a sanitizer sees any overrun.
inline view::view_t view_of(mem::block_source_t& source, std::string_view text) {
  view::segment_ptr_t segment = view::segment_t::allocate(source, text.size());
  assert_true(bool(segment));
  copy_bytes(segment->bytes().data(), as_bytes(text));
  return view::view_t(std::move(segment));
}

/// `text` in links whose sizes `next_size` chooses.
template <class NextSize>
view::rope_t rope_of(mem::block_source_t& source, std::string_view text, NextSize next_size) {
  view::rope_t rope(source);
  while (!text.empty()) {
    const std::string_view link = text.substr(0, next_size());
    assert_true(rope.append(view_of(source, link)));
    text.remove_prefix(link.size());
  }
  return rope;
}

inline std::string text_of(const view::rope_t& rope) {
  std::string text;
  for (const view::view_t& link : rope.links()) text += as_text(link.bytes());
  return text;
}

}  // namespace tr::test
