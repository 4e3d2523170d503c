#pragma once

#include <atomic>
#include <memory>
#include <tracer/mem/block_source.hpp>

#include "os/descriptor.hpp"

namespace tr::host {

/// Descriptors that all become readable at once, and stay so. Each is lent to only a few epoll
/// sets, since the kernel refuses to nest more than 500 that hold one file, and fewer if deeper.
class beacons_t {
 public:
  struct beacon_t {
    beacon_t(os::descriptor_t event, beacon_t* next) noexcept
        : event(std::move(event)), next(next) {}
    os::descriptor_t event;
    beacon_t* next;
    std::atomic<unsigned> borrowers{0};
  };
  struct returner_t {
    void operator()(beacon_t* beacon) const noexcept { beacon->borrowers.fetch_sub(1); }
  };
  using loan_t = std::unique_ptr<beacon_t, returner_t>;

  explicit beacons_t(mem::block_source_t& source) noexcept : source_(source) {}
  beacons_t(const beacons_t&) = delete;
  beacons_t& operator=(const beacons_t&) = delete;
  ~beacons_t();

  /// Null, with `errno` set, on failure. It must be given back before this is destroyed.
  [[nodiscard]] loan_t borrow() noexcept;
  /// Safe in a signal handler.
  void light() noexcept;

 private:
  mem::block_source_t& source_;
  os::mutex_t mutex_;  ///< for borrowing
  std::atomic<beacon_t*> first_{nullptr};
  std::atomic<bool> is_lit_{false};
};

}  // namespace tr::host
