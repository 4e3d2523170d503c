#pragma once

#include <memory>
#include <new>
#include <tracer/config.hpp>
#include <tracer/mem/block_source.hpp>
#include <utility>

namespace tr::mem {

/// `source.try_alloc`, inlined when `source` is the target's usual one.
[[nodiscard]] inline void* draw(block_source_t& source, std::size_t size) noexcept {
  if (auto* usual = config_t::as_usual_source(source)) [[likely]] {
    return usual->try_alloc(size);
  }
  return source.try_alloc(size);
}

/// `source.share_for`, with no call where it would be `source` itself.
[[nodiscard]] inline block_source_t& share_of(block_source_t& source, purpose_t purpose) noexcept {
  if (config_t::kIsSmall || config_t::as_usual_source(source)) [[likely]] {
    return source;
  }
  return source.share_for(purpose);
}

inline void give_back(block_source_t& source, void* block, std::size_t size) noexcept {
  if (auto* usual = config_t::as_usual_source(source)) [[likely]] {
    usual->release(block, size);
  } else {
    source.release(block, size);
  }
}

/// A new `T` followed by `extra` bytes, or null.
template <class T, class... Args>
[[nodiscard]] T* create_with(block_source_t& source, std::size_t extra, Args&&... args) noexcept {
  void* block = draw(source, sizeof(T) + extra);
  return block ? new (block) T(std::forward<Args>(args)...) : nullptr;
}

template <class T, class... Args>
[[nodiscard]] T* create(block_source_t& source, Args&&... args) noexcept {
  return create_with<T>(source, 0, std::forward<Args>(args)...);
}

template <class T>
void destroy(block_source_t& source, const T* object, std::size_t extra = 0) noexcept {
  if (!object) return;
  object->~T();
  give_back(source, const_cast<T*>(object), sizeof(T) + extra);
}

template <class T>
struct destroyer_t {
  block_source_t* source = nullptr;
  void operator()(T* object) const noexcept { destroy(*source, object); }
};

/// The one owner of a created object.
template <class T>
using owned_t = std::unique_ptr<T, destroyer_t<T>>;

template <class T, class... Args>
[[nodiscard]] owned_t<T> make_owned(block_source_t& source, Args&&... args) noexcept {
  return {create<T>(source, std::forward<Args>(args)...), {&source}};
}

}  // namespace tr::mem
