#include "side.hpp"

#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <list>
#include <thread>

#include "arm.hpp"

namespace tr::bench {
namespace {

using nlohmann::json;
using steady_t = std::chrono::steady_clock;
using seconds_t = std::chrono::duration<double>;

constexpr double warm_up_share = 0.2;
constexpr auto pace = std::chrono::milliseconds(1);
constexpr std::size_t inproc_batch = 1024;  // values between looks at the clock
constexpr std::size_t stream_batch_bytes = std::size_t{256} << 10;
// Comparing every body would cost as much as an in-process publish.
constexpr std::uint64_t inproc_body_stride = 64;

const channel_t* error_channel = nullptr;

// The first and last cores allowed, since neighbours may share one physical core.
void pin(pinning_t pinning, bool listens) {
  if (pinning == pinning_t::unpinned) return;
  cpu_set_t set;
  check_errno(sched_getaffinity(0, sizeof set, &set), "sched_getaffinity");
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  CPU_ZERO(&set);
  CPU_SET(listens && pinning == pinning_t::pinned ? cores.back() : cores.front(), &set);
  check_errno(sched_setaffinity(0, sizeof set, &set), "sched_setaffinity");
}

void allow_all_descriptors() {
  rlimit limit{};
  check_errno(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max;
  check_errno(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double percentile(std::vector<double>& samples, std::size_t percent) {
  const auto at = samples.begin() + static_cast<std::ptrdiff_t>(samples.size() * percent / 100);
  std::ranges::nth_element(samples, at);
  return *at;
}

class side_t {
 public:
  side_t(const channel_t& conductor, const trial_t& trial, const place_t& place)
      : conductor_(conductor),
        row_(find_row(trial.row)),
        arm_(find_arm(trial.arm, row_)),
        inproc_(row_.transport == transport_t::inproc),
        leads_(place.listens == (row_.work == work_t::stream && !arm_.uploads)),
        source_(trial.size) {
    sem_init(&done_, 0, 0);
    for (const std::size_t size : row_.other_sizes) other_sources_.emplace_back(size);
    if (inproc_ || !leads_ || row_.work == work_t::round_trip) add_receivers();
    setup_t setup{.row = row_,
                  .size = trial.size,
                  .sends = leads_ || row_.work == work_t::round_trip,
                  .receivers = receivers_,
                  .listens = place.listens,
                  .host = place.host,
                  .directory = place.directory,
                  .address = {},
                  .blocks = trial.counts_blocks ? &blocks_ : nullptr};
    if (!inproc_ && !place.listens) setup.address = conductor_.receive().at("address");
    endpoint_ = arm_.open(setup);
    opened_.store(endpoint_.get(), std::memory_order_release);
    if (place.listens) conductor_.send({{"address", endpoint_->address()}});
    meet();
    endpoint_->wait_ready();
  }

  /// Works for `seconds`, and reports this side's share of the measurement.
  json pass(double seconds) {
    samples_.clear();
    // Counted before the other side may start, and timed from before it does.
    const std::uint64_t received = inproc_ || leads_ ? 0 : receivers_[0].received();
    meet();
    const std::uint64_t blocks = blocks_;
    const double cpu = cpu_seconds();
    const auto start = steady_t::now();
    end_ = start + std::chrono::duration_cast<steady_t::duration>(seconds_t(seconds));
    meet();

    std::uint64_t values = 0;
    if (inproc_) {
      values = work_in_process();
    } else if (!leads_) {
      for (std::size_t done = 0; done < receivers_.size(); ++done) wait();
      values = receivers_[0].received() - received;
    } else {
      values = row_.work == work_t::round_trip ? time_round_trips() : send_stream();
    }
    const double elapsed = seconds_t(steady_t::now() - start).count();
    meet();

    const auto count = static_cast<double>(values);
    json report{{"leads", leads_},
                {"cpu", (cpu_seconds() - cpu) / seconds_t(steady_t::now() - start).count()},
                {"blocks", static_cast<double>(blocks_ - blocks) / count}};
    if (row_.work == work_t::shell) report.erase("cpu");  // the work is other processes'
    if (!samples_.empty()) {
      report["time"] = percentile(samples_, 50);
      report["p99"] = percentile(samples_, 99);
    } else if (inproc_ || (row_.work != work_t::round_trip && !leads_)) {
      report["time"] = elapsed / count;
    }
    return report;
  }

  /// Returns once the other side has called it too.
  void meet() const {
    if (inproc_) return;
    conductor_.send(json::object());
    conductor_.receive();
  }

 private:
  void add_receivers() {
    const std::uint64_t body_stride = row_.loaned ? 0 : inproc_ ? inproc_body_stride : 1;
    receiver_t receiver{.checker = {source_.size(), body_stride}};
    receiver.on_last = [this] { sem_post(&done_); };
    if (row_.work == work_t::round_trip && leads_) {
      samples_.resize(std::size_t{1} << 19);  // faults the pages in before any is timed
      receiver.on_value = [this] { on_answer(); };
    } else if (row_.work == work_t::round_trip) {
      receiver.on_value = [this] { send_from_callback(); };
    }
    for (const std::size_t size : row_.other_sizes) {
      receiver.other_sizes.emplace_back(size, body_stride);
    }
    receivers_.assign(row_.subscribers, receiver);
    if (row_.other_sizes.empty()) return;
    for (receiver_t& mixed : receivers_) mixed.on_value = [&mixed] { mixed.turn = 1; };
  }

  std::uint64_t send_until_end(std::size_t batch) {
    if (endpoint_->batch() != 0) batch = endpoint_->batch();
    if (!other_sources_.empty()) batch = 1;
    std::uint64_t values = 0;
    do {
      endpoint_->send(source_, batch);
      for (source_t& other : other_sources_) endpoint_->send(other, 1);
      values += batch + other_sources_.size();
    } while (steady_t::now() < end_);
    return values;
  }

  void send_last() {
    source_.mark_last();
    endpoint_->send(source_, 1);
  }

  std::uint64_t work_in_process() {
    const std::uint64_t values = send_until_end(inproc_batch);
    for (receiver_t& receiver : receivers_) {
      receiver.checker.check_count(source_.sent());
      if (!receiver.checker.fault().empty()) fail(receiver.checker.fault());
    }
    return values;
  }

  std::uint64_t send_stream() {
    const std::size_t bytes_each = std::max(source_.size(), min_size) * row_.subscribers;
    const auto values = send_until_end(std::max<std::size_t>(stream_batch_bytes / bytes_each, 1));
    send_last();
    return values + 1;
  }

  std::uint64_t time_round_trips() {
    do {
      const auto asked = asked_ = steady_t::now();
      endpoint_->send(source_, 1);
      // Sleeping through a callback's answer spares a wake-up that no application needs.
      if (arm_.pulls) wait();
      if (row_.paced) std::this_thread::sleep_until(asked + pace);
      if (!arm_.pulls) wait();
    } while (steady_t::now() < end_);
    send_last();
    return samples_.size() + 1;
  }

  // Back to back, the thread that hears the answer asks again, so no hand-off is timed.
  void on_answer() {
    const auto now = steady_t::now();
    samples_.push_back(seconds_t(now - asked_).count());
    if (row_.paced || now >= end_) {
      sem_post(&done_);
    } else {
      asked_ = now;
      send_from_callback();
    }
  }

  void send_from_callback() { opened_.load(std::memory_order_acquire)->send(source_, 1); }

  void wait() {
    if (arm_.pulls) {
      while (sem_trywait(&done_) != 0) endpoint_->pull();
    } else {
      while (sem_wait(&done_) != 0) continue;
    }
  }

  const channel_t& conductor_;
  const row_t& row_;
  const arm_t& arm_;
  bool inproc_;
  bool leads_;  // sends the stream, or asks in a round trip
  source_t source_;
  std::list<source_t> other_sources_;
  std::vector<receiver_t> receivers_;
  std::vector<double> samples_;
  steady_t::time_point asked_;
  steady_t::time_point end_;
  sem_t done_{};
  std::atomic<std::uint64_t> blocks_ = 0;
  std::atomic<endpoint_t*> opened_ = nullptr;  // for its threads, which start before it is stored
  std::unique_ptr<endpoint_t> endpoint_;       // last, so that its threads stop first
};

}  // namespace

void fail(std::string_view cause) {
  try {
    error_channel->send({{"error", cause}});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell
  }
  std::_Exit(EXIT_FAILURE);
}

void play_side(const channel_t& conductor, const place_t& place) {
  error_channel = &conductor;
  // Outside the try block: after a failure, closing might wait for a side that has gone.
  std::unique_ptr<side_t> side;
  try {
    const auto trial = conductor.receive().get<trial_t>();
    if (trial.size > max_size || !(trial.seconds > 0) || trial.seconds > 5 * max_seconds) {
      fail("the size or the time is out of range");
    }
    if (trial.size < min_size && trial.size != find_row(trial.row).size)
      fail("the size is too small");
    if (place.directory.empty() && find_row(trial.row).transport != transport_t::tcp) {
      fail("only TCP rows run between machines");
    }
    // A pipeline's programs run where the system puts them, and start cold each time.
    const bool is_shell = find_row(trial.row).work == work_t::shell;
    if (!is_shell) pin(trial.pinning, place.listens);
    allow_all_descriptors();
    side = std::make_unique<side_t>(conductor, trial, place);
    if (!is_shell) side->pass(trial.seconds * warm_up_share);
    const json report = side->pass(trial.seconds);
    side->meet();
    conductor.send({{"report", report}});
  } catch (const std::exception& error) {
    fail(error.what());
  }
  side.reset();
  std::exit(EXIT_SUCCESS);  // NOLINT(concurrency-mt-unsafe): peers free shared memory at exit
}

}  // namespace tr::bench
