#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

#include "../apart.hpp"
#include "shapes.hpp"

namespace tr::bench::shapes {
namespace {

// Work that outgrows a cache costs up to about this much more for each unit; quadratic work,
// tenfold.
constexpr double kMostGrowth = 2;
// Between sizes that are within a tenth of each other.
constexpr double kMostStep = 1.5;
constexpr std::array<std::size_t, 12> kSizes{0,    100,  1000,  1024,  1100,  4000,
                                             4096, 4200, 65000, 65536, 66000, 3'000'000};

class reporter_t {
 public:
  reporter_t(const std::vector<std::string>& filters, int rounds)
      : filters_(filters), rounds_(static_cast<std::size_t>(rounds)) {}

  [[nodiscard]] std::string growth() const {
    std::string rows;
    for (const auto& group : {tree_shapes(), queue_shapes(), peer_shapes(), traffic_shapes()}) {
      for (const shape_t& shape : group) {
        if (!is_selected(shape.name)) continue;
        const auto ns = medians(shape.measure, std::array{shape.usual, shape.usual * 10});
        rows += fmt::format("| {} | {} | {} | {:.1f} | {:.1f} | {:.2f}x{} |\n", shape.name,
                            shape.usual, shape.unit, ns[0], ns[1], ns[1] / ns[0],
                            ns[1] > ns[0] * kMostGrowth ? " GROWS" : "");
      }
    }
    return table(
        "| Shape | n | Per | ns at n | ns at 10 n | Growth |\n"
        "| --- | ---: | --- | ---: | ---: | --- |\n",
        rows);
  }

  [[nodiscard]] std::string sizes() const {
    std::string head = "| ns for a value of this many bytes |";
    std::string rule = "| --- |";
    for (const std::size_t size : kSizes) {
      head += fmt::format(" {} |", size);
      rule += " ---: |";
    }
    std::string rows;
    for (const series_t& series : size_series()) {
      if (!is_selected(series.name)) continue;
      const auto ns = medians(series.measure, kSizes);
      rows += fmt::format("| {} |", series.name);
      for (std::size_t at = 0; at < ns.size(); ++at) {
        const bool is_cliff = at != 0 && kSizes[at] * 10 <= kSizes[at - 1] * 11 &&
                              std::max(ns[at] / ns[at - 1], ns[at - 1] / ns[at]) > kMostStep;
        rows += fmt::format(" {:.0f}{} |", ns[at], is_cliff ? " CLIFF" : "");
      }
      rows += '\n';
    }
    return table(head + '\n' + rule + '\n', rows);
  }

  [[nodiscard]] std::string threads() const {
    std::string rows;
    for (const series_t& series : thread_series()) {
      if (!is_selected(series.name)) continue;
      const auto ns = medians(series.measure, std::array<std::size_t, 2>{1, 2});
      const double gain = ns[0] / ns[1];
      rows += fmt::format("| {} | {:.1f} | {:.1f} | {:.2f}x", series.name, ns[0], ns[1], gain);
      if (series.goal != 0) {
        rows += fmt::format(" (goal {}x: {})", series.goal, gain >= series.goal ? "met" : "MISSED");
      }
      rows += " |\n";
    }
    return table(
        "| Shape | ns on one thread | ns on two | Speed |\n"
        "| --- | ---: | ---: | --- |\n",
        rows);
  }

 private:
  static std::string table(const std::string& head, const std::string& rows) {
    return rows.empty() ? "" : head + rows + '\n';
  }

  [[nodiscard]] bool is_selected(std::string_view name) const {
    return filters_.empty() ||
           std::ranges::any_of(filters_, [&](const auto& filter) { return name.contains(filter); });
  }

  // The sizes take turns, so that a drift in the machine's speed touches all alike.
  std::vector<double> medians(measure_t measure, std::span<const std::size_t> ns) const {
    std::vector<std::vector<double>> runs(ns.size());
    for (std::size_t round = 0; round < rounds_; ++round) {
      for (std::size_t at = 0; at < ns.size(); ++at)
        runs[at].push_back(run_apart([&] { return measure(ns[at]); }));
    }
    std::vector<double> middles;
    for (std::vector<double>& times : runs) {
      std::ranges::sort(times);
      middles.push_back(times[times.size() / 2]);
    }
    return middles;
  }

  const std::vector<std::string>& filters_;
  std::size_t rounds_;
};

}  // namespace

std::string report(const std::vector<std::string>& filters, int rounds) {
  const reporter_t reporter(filters, rounds);
  std::string out = reporter.growth();
  out += reporter.sizes();
  out += reporter.threads();
  if (out.empty()) throw std::runtime_error("no shape has such a name");
  out.pop_back();
  return out;
}

}  // namespace tr::bench::shapes
