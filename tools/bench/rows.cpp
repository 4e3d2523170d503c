#include "rows.hpp"

#include <algorithm>
#include <stdexcept>

namespace tr::bench {
namespace {

using enum transport_t;
using enum work_t;

constexpr std::size_t KiB = 1024;
constexpr std::size_t MiB = 1024 * KiB;

/// Each runs beside the TCP row that does the same work.
void add_link_rows(std::vector<row_t>& rows, const std::string& scheme, bool forwarded) {
  const auto add = [&](const std::string& what, work_t work, std::size_t size, double of_zenoh) {
    const std::string baseline = "tcp/" + what;
    row_t row{.name = (forwarded ? "forward" : scheme) + "/" + what,
              .transport = link,
              .work = work,
              .size = size,
              .scheme = scheme,
              .forwarded = forwarded,
              .baseline = baseline,
              .goals = {{{baseline}}}};
    if (zenoh_has(row)) row.goals.push_back({{"zenoh"}, of_zenoh});
    rows.push_back(std::move(row));
  };
  add("round-trip/64B", round_trip, 64, 0);
  add("stream/64B", stream, 64, scheme == "ws" ? 2 : 0);
  if (scheme != "udp") add("stream/64KiB", stream, 64 * KiB, 0);  // more than a datagram holds
}

std::vector<row_t> make_rows() {
  const auto against = [](const std::string& arm, double factor) { return goal_t{{arm}, factor}; };
  const goal_t best_peer{{"zenoh", "zeromq", "iceoryx"}};
  const std::vector<std::string> floor{"socket", "socket-spin", "socket-direct"};
  const std::string publish_16 = "inproc/publish/16B";
  const std::string callbacks_32 = "inproc/callbacks-32/16B";
  const std::string round_trip_4k = "domain/round-trip/4KiB";
  const std::string loan_64 = "inproc/loan/64B";

  // clang-format off
  std::vector<row_t> rows{
    {.name = publish_16, .transport = inproc, .work = publish, .size = 16,
     .goals = {against("zenoh", 8)}},
    {.name = callbacks_32, .transport = inproc, .work = publish, .size = 16, .subscribers = 32,
     .goals = {against("zenoh", 20)}},
    {.name = "inproc/publish/1KiB", .transport = inproc, .work = publish, .size = KiB,
     .goals = {against("zenoh", 6)}},
    {.name = "inproc/targets-32/16B", .transport = inproc, .work = targets, .size = 16,
     .subscribers = 32, .baseline = callbacks_32, .goals = {against(callbacks_32, 1 / 1.5)}},
    {.name = loan_64, .transport = inproc, .work = publish, .size = 64, .loaned = true,
     .goals = {against("zenoh", 6)}},
    {.name = "inproc/loan/4KiB", .transport = inproc, .work = publish, .size = 4 * KiB,
     .loaned = true, .baseline = loan_64, .goals = {against("zenoh", 6), against(loan_64, 0.9)}},
    {.name = "inproc/loan/1MiB", .transport = inproc, .work = publish, .size = MiB,
     .loaned = true, .baseline = loan_64, .goals = {against("zenoh", 6), against(loan_64, 0.9)}},
    {.name = "inproc/read/16B", .transport = inproc, .work = read, .size = 16,
     .baseline = publish_16, .goals = {against(publish_16, 2)}},

    {.name = "domain/round-trip/64B", .transport = domain, .work = round_trip, .size = 64,
     .goals = {against("iceoryx", 4), against("iceoryx2", 1), {{"memory-spin"}},
               {{"zenoh", "zeromq"}}}},
    {.name = round_trip_4k, .transport = domain, .work = round_trip, .size = 4 * KiB,
     .loaned = true, .goals = {{{"iceoryx", "iceoryx2"}}}},
    {.name = "domain/round-trip/1MiB", .transport = domain, .work = round_trip, .size = MiB,
     .loaned = true, .goals = {against("iceoryx", 4), {{"iceoryx2"}}, {{"zenoh", "zeromq"}}}},
    {.name = "domain/round-trip/64MiB", .transport = domain, .work = round_trip, .size = 64 * MiB,
     .loaned = true, .baseline = round_trip_4k, .goals = {against(round_trip_4k, 0.9), {{"iceoryx2"}}}},
    {.name = "domain/paced/64B", .transport = domain, .work = round_trip, .size = 64,
     .paced = true, .goals = {best_peer}},
    {.name = "domain/paced/1MiB", .transport = domain, .work = round_trip, .size = MiB,
     .loaned = true, .paced = true, .goals = {best_peer}},
    {.name = "domain/stream/64B", .transport = domain, .work = stream, .size = 64,
     .goals = {against("zeromq", 4), {{"iceoryx", "iceoryx2"}}}},
    {.name = "domain/stream/4KiB", .transport = domain, .work = stream, .size = 4 * KiB,
     .goals = {against("iceoryx", 2), {{"iceoryx2"}}, {{"zenoh", "zeromq"}}}},

    {.name = "tcp/round-trip/64B", .transport = tcp, .work = round_trip, .size = 64,
     .goals = {against("zeromq", 8), {floor}}},
    {.name = "tcp/paced/64B", .transport = tcp, .work = round_trip, .size = 64, .paced = true,
     .goals = {best_peer, {floor}}},
    {.name = "tcp/stream/16B", .transport = tcp, .work = stream, .size = 16,
     .goals = {against("zeromq", 3)}},
    {.name = "tcp/stream/64B", .transport = tcp, .work = stream, .size = 64,
     .goals = {against("zeromq", 3)}},
    {.name = "tcp/stream/1KiB", .transport = tcp, .work = stream, .size = KiB,
     .goals = {against("zenoh", 1.7), {floor}}},
    {.name = "tcp/stream/64KiB", .transport = tcp, .work = stream, .size = 64 * KiB,
     .goals = {{floor, 0.9}}},
  };
  // clang-format on
  for (const auto& scheme : std::vector<std::string>{TRACER_BENCH_SCHEMES})
    add_link_rows(rows, scheme, false);
  add_link_rows(rows, "tcp", true);
  return rows;
}

}  // namespace

bool zenoh_has(const row_t& row) {
  return row.transport != link || row.scheme == "ws" || row.scheme == "tls";
}

const std::vector<row_t>& all_rows() {
  static const std::vector<row_t> rows = make_rows();
  return rows;
}

const row_t& find_row(const std::string& name) {
  const auto row = std::ranges::find(all_rows(), name, &row_t::name);
  if (row == all_rows().end()) throw std::runtime_error("this build has no such row");
  return *row;
}

}  // namespace tr::bench
