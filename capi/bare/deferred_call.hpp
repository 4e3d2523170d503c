#pragma once

#include <optional>
#include <tracer/graph/reclaim.hpp>

namespace tr::capi {

/// Room in an object for one call to it that must wait until no callback is running. Until it is
/// used it refers to no code, so firmware that never closes anything does not link the closing.
template <class T, void (T::*kCall)() noexcept>
class deferred_call_t {
 public:
  void defer(T& object) noexcept {
    const graph::section_t section;
    graph::reclaimer_t::defer(call_.emplace(object));
  }

 private:
  struct call_t final : graph::retirable_t {
    explicit call_t(T& object) noexcept : object(object) {}
    void reclaim() noexcept override { (object.*kCall)(); }
    T& object;
  };

  std::optional<call_t> call_;
};

}  // namespace tr::capi
