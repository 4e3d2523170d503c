#pragma once

#include <tracer/graph/value.hpp>
#include <tracer/view/rope.hpp>

namespace tr::hw {

/// A VALUE that shares the rope's links, or null without memory. Unless they are one aligned run of
/// host bytes it is scattered, and is gathered if and when something needs it in one piece.
[[nodiscard]] graph::value_t* value_of(view::rope_t rope) noexcept;

/// A scattered value's rope, which may be longer than its payload; null for any other value.
[[nodiscard]] const view::rope_t* rope_of(const graph::value_t& value) noexcept;

}  // namespace tr::hw
