#include "links/stream/lookup.hpp"

#include "os/threads.hpp"

namespace tr::links {

mem::ref_t<lookup_t> lookup_t::start(locate_fn locate, const url_t& url) noexcept {
  auto lookup = mem::ref_t<lookup_t>::adopt(mem::create<lookup_t>(os::block_cache, locate, url));
  if (!lookup) return {};
  const auto run = [](void* ctx) -> void* {
    const auto self = mem::ref_t<lookup_t>::adopt(static_cast<lookup_t*>(ctx));
    self->status = self->locate_(self->url_, true, self->addresses);
    self->fault.format("%s", os::last_error());
    self->done_.store(true);
    return nullptr;
  };
  mem::ref_t<lookup_t> for_thread = lookup;
  pthread_t thread{};
  if (os::start_thread(thread, "tracer-lookup", run, for_thread.get()) != 0) return {};
  (void)for_thread.leak();
  pthread_detach(thread);
  return lookup;
}

void lookup_t::release() noexcept {
  if (refs_.drop()) mem::destroy(os::block_cache, this);
}

void address_search_t::forget() noexcept {
  addresses_ = {};
  next_ = 0;
}

// Polling, ever more slowly, leaves the lookup's thread nothing of ours to outlive.
address_search_t::step_t address_search_t::step(const url_t& url, std::int64_t now) noexcept {
  if (!lookup_) {
    forget();
    began_ = now;
    const status_t status = locate_(url, false, addresses_);
    if (status != status_t::would_block)
      return {.fault = failed(status) ? os::last_error() : nullptr};
    lookup_ = lookup_t::start(locate_, url);
    if (!lookup_) return {.fault = "cannot start a name lookup"};
  }
  if (!lookup_->is_done()) {
    return {.wait = std::clamp((now - began_) / 4, os::kMillisecond / 4, 100 * os::kMillisecond)};
  }
  const mem::ref_t<lookup_t> done = std::move(lookup_);
  addresses_ = done->addresses;
  fault_ = done->fault;
  return {.fault = failed(done->status) ? fault_.text() : nullptr};
}

}  // namespace tr::links
