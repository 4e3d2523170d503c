#pragma once

namespace tr {

/// For the steps of a hot path: inlined wherever they are used, unless the build is for size.
#ifdef __OPTIMIZE_SIZE__
#define TRACER_HOT
#define TRACER_FLATTEN
constexpr bool kInlinesHotPaths = false;
#else
#define TRACER_HOT __attribute__((always_inline))
#define TRACER_FLATTEN __attribute__((flatten))
constexpr bool kInlinesHotPaths = true;
#endif

}  // namespace tr
