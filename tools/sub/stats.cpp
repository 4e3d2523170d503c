#include "sub/stats.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "common/text.hpp"

namespace tr::tools::sub {
namespace {

double seconds_of(duration_t span) { return std::chrono::duration<double>(span).count(); }

std::string with_unit(double bytes_per_second) {
  if (bytes_per_second >= 1e6) return fmt::format("{:.1f} MB/s", bytes_per_second / 1e6);
  if (bytes_per_second >= 1e3) return fmt::format("{:.1f} kB/s", bytes_per_second / 1e3);
  return fmt::format("{:.1f} B/s", bytes_per_second);
}

}  // namespace

stats_t::stats_t(bool as_json, const node_t& node, output_t& output)
    : as_json_(as_json), node_(node), output_(output) {}

void stats_t::add(std::span<const tracer_sample_t> samples) {
  const instant_t time = now();
  if (paths_.empty()) window_start_ = time;
  for (const tracer_sample_t& sample : samples) {
    const std::string_view path = node_.unmounted(tracer_sample_path(&sample));
    auto entry = paths_.find(path);
    if (entry == paths_.end()) entry = paths_.emplace(path, traffic_t()).first;
    traffic_t& traffic = entry->second;
    window_t& window = traffic.window;
    if (traffic.count != 0) {
      const double gap = seconds_of(time - traffic.last);
      ++window.gaps;
      window.gap_sum += gap;
      window.gap_squares += gap * gap;
    }
    ++window.values;
    window.bytes += sample.len;
    ++traffic.count;
    traffic.lost += sample.lost;
    traffic.last = time;
  }
}

instant_t stats_t::next_report() const noexcept {
  return paths_.empty() ? kNever : window_start_ + std::chrono::seconds(1);
}

void stats_t::report() {
  window_start_ = now();
  for (auto& [path, traffic] : paths_) {
    print(path, traffic);
    traffic.window = {};
    output_.flush_if_full();
  }
  output_.flush();
}

void stats_t::finish() {
  const auto has_news = [](const auto& entry) { return entry.second.window.values != 0; };
  if (std::ranges::any_of(paths_, has_news)) report();
}

void stats_t::print(const std::string& path, const traffic_t& traffic) {
  const window_t& window = traffic.window;
  const auto values = static_cast<double>(window.values);
  const auto gaps = static_cast<double>(window.gaps);
  double rate = 0;
  double jitter = 0;
  // Gaps give the rate exactly, however the values fall across the reports.
  if (window.gap_sum > 0) {
    const double mean = window.gap_sum / gaps;
    rate = 1 / mean;
    jitter = std::sqrt(std::max(0.0, window.gap_squares / gaps - mean * mean));
  }
  const double bandwidth = values == 0 ? 0 : rate * static_cast<double>(window.bytes) / values;

  std::string& line = output_.buffer();
  if (as_json_) {
    line += R"({"path":)";
    append_json_string(line, path, isatty(STDOUT_FILENO) != 0);
    line += fmt::format(
        R"(,"time":"{}","count":{},"rate":{:.3f},"bandwidth":{:.1f},"jitter":{:.9f},"lost":{}}})",
        format_time(std::chrono::system_clock::now()), traffic.count, rate, bandwidth, jitter,
        traffic.lost);
  } else {
    append_escaped(line, path);
    line += fmt::format("  count {}  rate {:.1f} Hz  bandwidth {}  jitter {:.3f} ms  lost {}",
                        traffic.count, rate, with_unit(bandwidth), jitter * 1e3, traffic.lost);
  }
  line += '\n';
}

}  // namespace tr::tools::sub
