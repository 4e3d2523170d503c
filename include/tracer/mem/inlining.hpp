#pragma once

namespace tr {

/// For the steps of a hot path: inlined wherever they are used, unless the build is for size.
/// TRACER_APART keeps a rare step out of one.
#ifdef __OPTIMIZE_SIZE__
#define TRACER_HOT
#define TRACER_FLATTEN
#define TRACER_APART
constexpr bool kInlinesHotPaths = false;
#else
#define TRACER_HOT __attribute__((always_inline))
#define TRACER_FLATTEN __attribute__((flatten))
#define TRACER_APART __attribute__((noinline))
constexpr bool kInlinesHotPaths = true;
#endif

}  // namespace tr
