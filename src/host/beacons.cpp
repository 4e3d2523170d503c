#include "host/beacons.hpp"

#include <sys/eventfd.h>

#include <tracer/mem/draw.hpp>

namespace tr::host {

beacons_t::~beacons_t() {
  for (beacon_t* beacon = first_.load(); beacon;) {
    mem::destroy(source_, std::exchange(beacon, beacon->next));
  }
}

beacons_t::loan_t beacons_t::borrow() noexcept {
  // What the kernel allows with three more sets around a borrower's.
  constexpr unsigned kMostBorrowers = 50;
  const std::lock_guard lock(mutex_);
  beacon_t* beacon = first_.load();
  while (beacon && beacon->borrowers.load() == kMostBorrowers) beacon = beacon->next;
  if (!beacon) {
    os::descriptor_t event = os::open_eventfd();
    if (!event) return nullptr;
    beacon = mem::create<beacon_t>(source_, std::move(event), first_.load());
    errno = ENOMEM;
    if (!beacon) return nullptr;
    first_.store(beacon);
    if (is_lit_.load()) light();
  }
  beacon->borrowers.fetch_add(1);
  return loan_t(beacon);
}

void beacons_t::light() noexcept {
  is_lit_.store(true);
  for (const beacon_t* beacon = first_.load(); beacon; beacon = beacon->next) {
    eventfd_write(beacon->event.get(), 1);
  }
}

}  // namespace tr::host
