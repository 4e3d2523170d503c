#pragma once

#include <tracer.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/peer.hpp"

#define assert_status(call, expected) \
  ::tr::test::check_status(call, expected, #call, __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, TRACER_OK)

namespace tr::test {

void check_status(tracer_status_t actual, tracer_status_t expected, const char* call,
                  const char* file, int line);

/// A node under test, through `tracer.h`, and the handles opened on it. Make it with `own`.
class node_t {
 public:
  explicit node_t(std::size_t max_frame = 0);
  explicit node_t(const tracer_node_options_t& options);
  node_t(const node_t&) = delete;
  node_t& operator=(const node_t&) = delete;
  ~node_t();

  [[nodiscard]] tracer_node_t* get() const { return node_; }
  tracer_vertex_t* vertex(const std::string& path);
  void publish(const std::string& path, std::string_view bytes);
  /// The payload stored at a local path.
  std::optional<std::string> stored(const std::string& path);

  /// Listens on loopback and returns the port. `query` is empty or such as "?allow=read".
  std::uint16_t listen(const std::string& mount, const std::string& query);
  void connect(const std::string& mount, const std::string& url);

  /// A pull subscription.
  tracer_sub_t* subscribe(const std::string& path, std::uint32_t flags = 0);
  void unsubscribe(tracer_sub_t* sub);

 private:
  tracer_node_t* node_ = nullptr;
  std::map<std::string, tracer_vertex_t*> vertices_;
  std::vector<tracer_sub_t*> subs_;
};

/// Copies a value's payload and releases it.
std::string consume(const tracer_value_t* value);

struct sample_t {
  std::string path;
  std::string bytes;
  std::uint64_t lost;
  std::uint32_t flags;
};
/// Waits for the next sample.
sample_t take(tracer_sub_t* sub);
bool has_no_sample(tracer_sub_t* sub);

}  // namespace tr::test
