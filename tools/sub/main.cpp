// tracer-sub: takes samples in batches, and prints them or their statistics.
#include <algorithm>
#include <cstdio>
#include <limits>
#include <unordered_set>

#include "common/node.hpp"
#include "common/output.hpp"
#include "common/report.hpp"
#include "common/stop.hpp"
#include "sub/inbox.hpp"
#include "sub/options.hpp"
#include "sub/printer.hpp"
#include "sub/stats.hpp"

namespace tr::tools::sub {
namespace {

/// One run. However it stops, the node is shut down first, and all that it had accepted is printed.
class receiver_t {
 public:
  explicit receiver_t(const options_t& options)
      : options_(options),
        node_(options.place, options.deadline),
        interruptible_(node_.get()),
        inbox_(node_, options),
        printer_(options, node_, output_),
        stats_(options.json, node_, output_),
        wanted_(options.count.value_or(std::numeric_limits<std::uint64_t>::max())) {}

  exit_t run() {
    node_.serve();
    if (inbox_.wait_live()) {
      if (options_.ready) std::fputs("ready\n", stderr);
      if (options_.get) request_stop(stop_t::finished);
    }
    while (received_ < wanted_ && !inbox_.drained() && !output_.reader_gone()) {
      std::span<const tracer_sample_t> samples = inbox_.take(wanted_ - received_, instant_t());
      if (samples.empty()) samples = wait();
      options_.get ? accept_first_of_each_path(samples) : accept(samples);
      if (options_.stats && now() >= stats_.next_report()) stats_.report();
    }
    stats_.finish();
    output_.flush();
    inbox_.check_accepted();
    return outcome();
  }

 private:
  std::span<const tracer_sample_t> wait() {
    output_.flush();
    if (options_.idle && idle_end_ == kNever) idle_end_ = now() + *options_.idle;
    const auto samples =
        inbox_.take(wanted_ - received_, std::min(idle_end_, stats_.next_report()));
    if (samples.empty() && now() >= idle_end_) request_stop(stop_t::deadline);
    return samples;
  }

  void accept(std::span<const tracer_sample_t> samples) {
    if (samples.empty()) return;
    for (const tracer_sample_t& sample : samples) {
      if (sample.lost != 0 || sample.flags != 0) note_gap(sample);
    }
    options_.stats ? stats_.add(samples) : printer_.print(samples);
    received_ += samples.size();
    idle_end_ = kNever;
  }

  // Live values may be queued behind the stored ones.
  void accept_first_of_each_path(std::span<const tracer_sample_t> samples) {
    for (const tracer_sample_t& sample : samples) {
      if (paths_seen_.insert(tracer_sample_path(&sample)).second) accept({&sample, 1});
    }
  }

  void note_gap(const tracer_sample_t& sample) {
    const std::string_view path = node_.unmounted(tracer_sample_path(&sample));
    if ((sample.flags & TRACER_SAMPLE_RESUMED) != 0) {
      say(fmt::format("a link or a publisher was down; values before this one at {} may be missing",
                      path));
    }
    lost_ += sample.lost;
    if (sample.lost == 0 || now() < next_loss_note_) return;
    next_loss_note_ = now() + std::chrono::seconds(1);
    say(fmt::format("lost {} values before one at {}", lost_ - lost_noted_, path));
    lost_noted_ = lost_;
  }

  [[nodiscard]] exit_t outcome() const {
    const stop_t stop = stop_reason();
    if (stop == stop_t::reader_gone || output_.reader_gone()) return exit_t::done;
    const bool complete = received_ == wanted_;
    if (lost_ != 0 || (!complete && inbox_.lost_at_end())) {
      throw failure_t(exit_t::lost,
                      fmt::format("lost {} in all; read faster, or use --latest",
                                  lost_ != 0 ? fmt::format("{} values", lost_) : "some values"));
    }
    if (complete) return exit_t::done;
    const std::string paths = fmt::format("{}", fmt::join(options_.paths, ", "));
    if (stop == stop_t::signal) {
      if (options_.count || options_.get) throw interrupted_t();
    } else if (stop == stop_t::deadline) {
      if (received_ == 0) {
        throw failure_t(exit_t::timed_out,
                        "timed out with no value at " + paths + "; tracer-ls lists what there is");
      }
      if (options_.count) {
        throw failure_t(exit_t::timed_out,
                        fmt::format("timed out after {} of {} values", received_, wanted_));
      }
    } else if (received_ == 0) {
      throw failure_t(exit_t::failure,
                      fmt::format("no value is stored at {}; a value lasts as long as its "
                                  "publisher, so use tracer-pub --hold",
                                  paths));
    }
    return exit_t::done;
  }

  const options_t& options_;
  node_t node_;
  shutdown_on_stop_t interruptible_;
  reader_watch_t reader_watch_;
  inbox_t inbox_;
  output_t output_;
  printer_t printer_;
  stats_t stats_;
  std::uint64_t wanted_;
  std::uint64_t received_ = 0;
  std::uint64_t lost_ = 0;
  std::uint64_t lost_noted_ = 0;
  instant_t next_loss_note_;
  instant_t idle_end_ = kNever;
  std::unordered_set<std::string> paths_seen_;
};

exit_t run(int argc, char** argv) {
  const options_t options = parse_options(argc, argv);
  return receiver_t(options).run();
}

}  // namespace
}  // namespace tr::tools::sub

int main(int argc, char** argv) {
  return tr::tools::run_tool("tracer-sub", tr::tools::sub::run, argc, argv);
}
