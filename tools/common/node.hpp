#pragma once

#include <tracer.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "common/report.hpp"
#include "common/time.hpp"

namespace tr::tools {

/// A node's `log` that says its warnings.
void log_warnings(void* ctx, int level, const char* message);

/// Bad usage if the library refused what was typed, and otherwise a failure.
exit_t exit_for(tracer_status_t failure) noexcept;

/// Where a tool's paths are.
struct place_t {
  enum class kind_t : std::uint8_t { domain, connect, listen };
  kind_t kind = kind_t::domain;
  std::string name;  // a URL, or a domain (empty for the default one)
};

/// A tool's node, with the one link that its place calls for.
class node_t {
 public:
  /// Joins the domain, or dials until `deadline` (5 s with none), and has the tool stop at it.
  node_t(place_t place, instant_t deadline);
  node_t(const node_t&) = delete;
  node_t& operator=(const node_t&) = delete;
  ~node_t() { close(); }

  [[nodiscard]] tracer_node_t* get() const noexcept { return node_; }
  [[nodiscard]] bool is_remote() const noexcept { return place_.kind == place_t::kind_t::connect; }

  /// Starts listening, if that is the place. Call it once peers may come.
  void serve();

  /// The library's path for the user's, and back.
  [[nodiscard]] std::string mounted(std::string_view path) const;
  [[nodiscard]] std::string_view unmounted(std::string_view path) const noexcept;

  /// This thread's last failure, in the user's paths.
  [[nodiscard]] std::string last_error() const;

  /// Fails the tool if `status` is a failure.
  void check(tracer_status_t status) const;

  tracer_status_t close() noexcept;

  /// Leaves the node open, for a tool that is exiting and will not wait for its peers again.
  void abandon() noexcept;

 private:
  void reach(instant_t deadline);

  place_t place_;
  tracer_node_t* node_ = nullptr;
};

}  // namespace tr::tools
