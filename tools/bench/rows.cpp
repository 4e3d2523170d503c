#include "rows.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <tuple>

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
    if (work != stream || size != 64) row.only = {"tracer", "zenoh"};
    if (zenoh_has(row)) row.goals.push_back({{"zenoh"}, of_zenoh});
    rows.push_back(std::move(row));
  };
  add("round-trip/64B", round_trip, 64, 0);
  add("stream/64B", stream, 64, scheme == "ws" ? 2 : 0);
  if (scheme == "udp" || scheme == "tls" || forwarded) add("stream/1KiB", stream, KiB, 0);
  if (scheme != "udp") add("stream/64KiB", stream, 64 * KiB, 0);  // more than a datagram holds
}

/// Adds `row` to a series, as `series`/`step`.
void add_step(std::vector<row_t>& rows, const std::string& series, const std::string& step,
              std::size_t load, row_t row) {
  row.name = series + "/" + step;
  row.series = series;
  row.load = static_cast<double>(load);
  if (row.only.empty()) row.only = {"tracer", "zeromq"};
  if (std::ranges::count(row.only, "zeromq") != 0) row.goals = {{{"zeromq"}}};
  rows.push_back(std::move(row));
}

/// Sizes that nothing was tuned for, either side of each threshold, and ten times as large.
void add_size_rows(std::vector<row_t>& rows, const std::string& where, transport_t transport) {
  constexpr std::size_t work_per_value = 64;  // in bytes
  const auto add = [&](std::size_t size, const std::vector<std::size_t>& others = {}) {
    const std::size_t mean = std::reduce(others.begin(), others.end(), size) / (others.size() + 1);
    // Beyond the processor's caches a byte costs more, which the floor shows.
    std::vector<std::string> arms{"tracer", "zeromq"};
    if (size > 512 * KiB) arms.emplace_back("socket-direct");
    add_step(rows, where + "/size", std::to_string(mean) + (others.empty() ? "B" : "B-mixed"),
             mean + work_per_value,
             {.transport = transport,
              .work = stream,
              .size = size,
              .other_sizes = others,
              .only = arms});
  };
  for (const std::size_t size : {0, 100, 1000, 1050, 1100, 4090, 4100, 10'500}) add(size);
  add(100, {0, 1050, 4100, 66'000});
  for (const std::size_t size : {41'000, 65'500, 65'600}) add(size);
  add(1000, {0, 10'500, 41'000, 660'000});
  // A network link's frames end at 16 MiB.
  for (const int size : {656'000, 3'000'000, transport == tcp ? 15'000'000 : 30'000'000}) add(size);
}

void add_scale_rows(std::vector<row_t>& rows, const std::string& where, transport_t transport) {
  // Every two members of a domain share a link, so a thousand would have half a million.
  for (std::size_t count = 1; count <= (transport == tcp ? 1000U : 100U); count *= 10) {
    add_step(rows, where + "/subscribers", std::to_string(count), count,
             {.transport = transport, .work = stream, .size = 64, .subscribers = count});
  }
  for (const std::size_t count : {1, 10, 1000, 10'000}) {
    add_step(rows, where + "/vertices", std::to_string(count), 1,
             {.transport = transport,
              .work = stream,
              .size = 64,
              .vertices = count,
              .only = {"tracer", "tracer-write"}});
  }
}

void add_lifetime_rows(std::vector<row_t>& rows) {
  for (const std::size_t count : {1, 10'000, 100'000}) {
    add_step(
        rows, "inproc/lifetime", std::to_string(count), count,
        {.transport = inproc, .work = lifetime, .size = 64, .vertices = count, .only = {"tracer"}});
  }
  for (const std::size_t count : {1, 10, 100}) {
    add_step(rows, "domain/join", std::to_string(count), count,
             {.transport = domain,
              .work = lifetime,
              .size = 64,
              .subscribers = count,
              .only = {"tracer"}});
  }
  rows.push_back(
      {.name = "tcp/lifetime", .transport = tcp, .work = lifetime, .size = 64, .only = {"tracer"}});
}

void add_shell_rows(std::vector<row_t>& rows) {
  constexpr std::size_t usual_lines = 200'000;
  const row_t row{.transport = inproc, .work = shell, .size = 16, .subscribers = 0};
  for (const auto& [name, lines, goal] :
       {std::tuple{"seq", usual_lines, 50.0}, {"one-shot", 1, 2}}) {
    rows.push_back(row);
    rows.back().name = std::string("shell/") + name;
    rows.back().lines = lines;
    rows.back().goals = {{{"mosquitto"}, goal}, {{"no-library"}}};
    rows.back().only = {"tracer", "mosquitto", "no-library"};
  }
  for (const std::string options : {"plain", "sub-json", "pub-json", "as-f64"}) {
    for (const std::size_t lines : {usual_lines, 10 * usual_lines}) {
      row_t step = row;
      step.lines = lines;
      step.only = {"tracer"};
      add_step(rows, "shell/" + options, std::to_string(lines), 1, step);
    }
  }
}

std::vector<row_t> make_rows() {
  const auto against = [](const std::string& arm, double factor) { return goal_t{{arm}, factor}; };
  const goal_t best_peer{{"zenoh", "zeromq", "iceoryx", "nng"}};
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
    {.name = "inproc/crc32c/64KiB", .transport = inproc, .work = crc, .size = 64 * KiB,
     .subscribers = 0, .goals = {against("one-stream", 2)}, .only = {"tracer", "one-stream"}},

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
  add_size_rows(rows, "domain", domain);
  add_size_rows(rows, "tcp", tcp);
  add_scale_rows(rows, "domain", domain);
  add_scale_rows(rows, "tcp", tcp);
  add_lifetime_rows(rows);
  add_shell_rows(rows);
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
