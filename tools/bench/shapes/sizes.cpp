// One value of each size, by each way of publishing it.
#include <cstring>
#include <random>

#include "rig.hpp"
#include "shapes.hpp"

namespace tr::bench::shapes {
namespace {

double bare_copy(std::size_t size) {
  const std::vector<char> from(size + 1);
  std::vector<char> to(size + 1);
  void* (*volatile copy)(void*, const void*, std::size_t) = std::memcpy;
  return time_each([&] { copy(to.data(), from.data(), size); });
}

double to_callback(std::size_t size) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  rig.count("/a");
  const std::vector<char> payload(size);
  return rig.time_heard(1, [&] { check(tracer_publish(vertex, payload.data(), size)); });
}

double to_pull(std::size_t size) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  tracer_sub_t* sub = rig.pull("/a");
  const std::vector<char> payload(size);
  return time_each([&] {
    check(tracer_publish(vertex, payload.data(), size));
    drain(sub, 1);
  });
}

void publish_loan(tracer_vertex_t* vertex, std::size_t size) {
  tracer_loan_t* loan = nullptr;
  tracer_mut_span_t span;
  check(tracer_loan(vertex, size, &loan, &span));
  check(tracer_loan_publish(&loan, size));
}

double loaned(std::size_t size) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  rig.count("/a");
  return rig.time_heard(1, [&] { publish_loan(vertex, size); });
}

double borrowed(std::size_t size) {
  const std::vector<char> payload(size);
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  rig.count("/a");
  return rig.time_heard(
      1, [&] { check(tracer_publish_borrowed(vertex, payload.data(), size, nullptr, nullptr)); });
}

// Loans, so that the time is the allocator's and not the copy's.
double mixed(std::size_t most) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  rig.count("/a");
  std::vector<std::size_t> sizes(1000);
  std::minstd_rand random;
  for (std::size_t& size : sizes) size = random() % (most + 1);
  return rig.time_heard(sizes.size(), [&] {
    for (const std::size_t size : sizes) publish_loan(vertex, size);
  });
}

}  // namespace

std::vector<series_t> size_series() {
  return {{"`memcpy` alone", bare_copy}, {"Copy to a callback", to_callback},
          {"Copy and pull", to_pull},    {"Loan", loaned},
          {"Borrow", borrowed},          {"Loans of mixed sizes up to this", mixed}};
}

}  // namespace tr::bench::shapes
