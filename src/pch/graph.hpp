// Precompiled for the graph layer alone, which the tests build again with other traits.
#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/graph.hpp>
