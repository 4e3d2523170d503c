// tracer-pub: reads records, turns each into a payload, and publishes it in its turn.
#include <limits>
#include <string>
#include <string_view>

#include "common/path.hpp"
#include "common/report.hpp"
#include "common/stop.hpp"
#include "common/text.hpp"
#include "pub/json_line.hpp"
#include "pub/options.hpp"
#include "pub/pacer.hpp"
#include "pub/publisher.hpp"
#include "pub/reader.hpp"

namespace tr::tools::pub {
namespace {

/// Carries the input to a publisher. Each step is false when a stop cut it short.
class feed_t {
 public:
  explicit feed_t(const options_t& options)
      : options_(options), reader_(options.file, options.framing), repeats_(repeats(options)) {
    if (!options.message) return;
    try {
      payload_ = options.layout ? converted(*options.layout, *options.message) : *options.message;
    } catch (const bad_data_t& fault) {
      throw failure_t(exit_t::failure, fmt::format("MESSAGE: {}", fault.what()));
    }
  }

  bool run(publisher_t& publisher) {
    publisher_ = &publisher;
    if (options_.path) {
      target_ = &publisher.target(*options_.path);
      publisher.await_audience(*target_);
    }
    try {
      return options_.message ? send(*target_, payload_) : send_records();
    } catch (const bad_data_t& fault) {
      const std::string position = options_.message ? "MESSAGE" : reader_.position();
      throw failure_t(exit_t::failure, fmt::format("{}: {}", position, fault.what()));
    }
  }

 private:
  static std::uint64_t repeats(const options_t& options) noexcept {
    const bool endless = options.period && options.framing == framing_t::none;
    return options.count.value_or(endless ? std::numeric_limits<std::uint64_t>::max() : 1);
  }

  bool send_records() {
    while (reader_.fill()) {
      while (const auto record = reader_.next()) {
        if (!(options_.json || options_.layout ? send_text(*record) : send(*target_, *record))) {
          return false;
        }
      }
      publisher_->check_in();
    }
    return reader_.ended();
  }

  bool send_text(std::string_view text) {
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    if (options_.json || !options_.layout) return trim(text).empty() || send_json(text);
    if (options_.framing != framing_t::none && options_.layout->is_empty_row(text)) return true;
    return send(*target_, converted(*options_.layout, text));
  }

  bool send_json(std::string_view text) {
    const json_line_t line = parse_json_line(text, options_.layout);
    const bool own_path = line.path && (!options_.path || covers(*options_.path, *line.path));
    if (!own_path && target_ == nullptr)
      throw bad_data_t("it has no \"path\"; add one, or give PATH");
    publisher_t::target_t& target = own_path ? publisher_->target(*line.path) : *target_;
    publisher_->await_audience(target);
    if (options_.realtime) {
      if (!line.time) throw bad_data_t("it has no \"time\", which --realtime needs");
      const std::optional<wall_time_t> time = parse_time(*line.time);
      if (!time) {
        throw bad_data_t(excerpt(*line.time) + " is not a time such as 2026-01-31T12:00:00.5Z");
      }
      if (!pacer_.wait_recorded(*time)) return false;
    }
    return send(target, line.payload);
  }

  // A value that was read goes out even after a stop, unless it would have to wait for its turn.
  bool send(publisher_t::target_t& target, std::string_view payload) {
    for (std::uint64_t sent = 0; sent < repeats_; ++sent) {
      if (options_.period && !pacer_.wait_period(*options_.period)) return false;
      if (sent != 0 && stop_reason() != stop_t::none) return false;
      publisher_->publish(target, payload);
    }
    return true;
  }

  const std::string& converted(const layout_t& layout, std::string_view text) {
    payload_.clear();
    layout.append_bytes(payload_, text);
    return payload_;
  }

  const options_t& options_;
  reader_t reader_;
  std::uint64_t repeats_;
  pacer_t pacer_;
  std::string payload_;
  publisher_t* publisher_ = nullptr;
  publisher_t::target_t* target_ = nullptr;
};

exit_t run(int argc, char** argv) {
  const options_t options = parse_options(argc, argv);
  feed_t feed(options);
  publisher_t publisher(options);

  bool complete = false;
  try {
    complete = feed.run(publisher);
  } catch (const failure_t& failure) {
    // Whatever came before the fault is still delivered.
    say(failure.what());
    publisher.finish();
    return failure.code();
  }
  if (complete && options.hold) {
    if (options.place.kind == place_t::kind_t::connect && !options.drop) publisher.flush();
    wait_for({}, kNever);
  }
  const exit_t delivery = publisher.finish();
  if (complete || delivery != exit_t::done) return delivery;

  if (stop_reason() == stop_t::signal) throw interrupted_t();
  if (publisher.published() != 0 && !options.count) return exit_t::done;
  throw failure_t(exit_t::timed_out,
                  fmt::format("timed out after publishing {} values", publisher.published()));
}

}  // namespace
}  // namespace tr::tools::pub

int main(int argc, char** argv) {
  return tr::tools::run_tool("tracer-pub", tr::tools::pub::run, argc, argv);
}
