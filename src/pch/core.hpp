// Precompiled, since reading these is most of the time that a build takes.
#include <tracer/graph/dispatch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/net/router.hpp>
