#pragma once

#include <tracer/mem/first_fit.hpp>
#include <tracer/mem/synchronized_source.hpp>
#include <tracer/wire/static_key.hpp>

// These programs are linked and measured, and never run. Their input and output are opaque, so
// that the compiler keeps all that real traffic would need.
inline constexpr tr::wire::static_key_t kPath("/sensor/temp");

[[gnu::noipa]] inline tr::bytes_t get() noexcept { return {}; }
[[gnu::noipa]] inline void put(tr::bytes_t /*bytes*/) noexcept {}

[[gnu::noipa]] inline tr::mem::block_source_t& pool() noexcept {
  static std::array<std::byte, 4096> storage;
  static tr::mem::synchronized_source_t<tr::mem::first_fit_source_t> source(storage);
  return source;
}
