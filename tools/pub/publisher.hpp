#pragma once

#include <tracer.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/node.hpp"
#include "common/report.hpp"
#include "pub/options.hpp"

namespace tr::tools::pub {

/// Gets values to their subscribers, waiting as a pipe does, and knows whether they all arrived.
class publisher_t {
 public:
  struct close_vertex_t {
    void operator()(tracer_vertex_t* vertex) const noexcept { tracer_vertex_close(vertex); }
  };
  struct target_t {
    std::string path;
    std::unique_ptr<tracer_vertex_t, close_vertex_t> vertex;
    bool used = false;
  };

  explicit publisher_t(const options_t& options);

  /// Opens `path` once. Throws bad_data_t if it is not a path.
  target_t& target(const std::string& path);

  /// Waits for the subscribers that --wait-for asks for, unless that was done.
  void await_audience(target_t& target);

  /// Throws bad_data_t if the payload is too large.
  void publish(target_t& target, std::string_view payload);

  /// Notices, at most once a second and without waiting, that the remote node is refusing writes.
  void check_in();

  /// Waits until what was published has arrived.
  void flush();

  /// Flushes and closes. The result is `lost` if any value missed any subscriber.
  exit_t finish();

  [[nodiscard]] std::uint64_t published() const noexcept { return published_; }

 private:
  tracer_status_t retry_publish(target_t& target, std::string_view payload);
  [[nodiscard]] instant_t give_up_time(instant_t began) const noexcept;
  [[noreturn]] void give_up();
  bool note_broken_link();

  const options_t& options_;
  node_t node_;
  std::unordered_map<std::string, target_t> targets_;
  std::uint64_t published_ = 0;
  std::uint64_t flushed_ = 0;
  std::uint64_t dropped_ = 0;
  std::string broken_link_;  // the last one reported
  instant_t next_check_in_;
  bool said_nobody_ = false;
};

}  // namespace tr::tools::pub
