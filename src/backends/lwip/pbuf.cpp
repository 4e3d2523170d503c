#include "pbuf.hpp"

#include <lwip/pbuf.h>
#include <lwip/tcpip.h>
#include <lwip/timeouts.h>

#include <tracer/hw/lent_rope.hpp>
#include <tracer/mem/list.hpp>

// Waiting for room in lwIP's mailbox could deadlock its own thread, so a packet that comes back is
// only listed, and lwIP is nudged. While any is out, a timer makes good a nudge that was refused.
namespace tr::backends {
namespace {

constexpr u32_t kSweepMs = 50;

struct lent_t : mem::list_node_t<> {
  lent_t(mem::block_source_t& source, pbuf* packet) noexcept : source(source), packet(packet) {}
  void come_back() noexcept;

  mem::block_source_t& source;
  pbuf* packet;
};

constinit mem::guard_t guard;
constinit mem::list_t<lent_t> returned;

// lwIP's thread's alone.
constinit std::size_t lent_count = 0;
constinit bool is_sweeping = false;

lent_t* next_returned() noexcept {
  const mem::guard_scope_t lock(guard);
  return returned.pop_front();
}

void free_returned(void* /*ctx*/) noexcept {
  while (lent_t* lent = next_returned()) {
    pbuf* packet = lent->packet;
    mem::destroy(lent->source, lent);
    --lent_count;
    pbuf_free(packet);
  }
}

void sweep(void* /*ctx*/) noexcept {
  free_returned(nullptr);
  is_sweeping = lent_count != 0;
  if (is_sweeping) sys_timeout(kSweepMs, sweep, nullptr);
}

void lent_t::come_back() noexcept {
  bool is_first = false;
  {
    const mem::guard_scope_t lock(guard);
    is_first = returned.empty();
    returned.push_back(*this);
  }
  if (is_first) (void)tcpip_try_callback(free_returned, nullptr);
}

}  // namespace

std::expected<view::rope_t, view::rope_error_t> rope_of_pbuf(mem::block_source_t& source,
                                                             pbuf* packet) noexcept {
  auto* lent = mem::create<lent_t>(source, source, packet);
  if (!lent) {
    pbuf_free(packet);
    return std::unexpected(view::rope_error_t::no_memory);
  }
  ++lent_count;
  if (!is_sweeping) sweep(nullptr);

  hw::lent_rope_t rope(source, bind_hook<&lent_t::come_back>(lent));
  // The next packet of a queue follows the pbuf whose length is all that is left.
  for (const pbuf* at = packet; at; at = at->len == at->tot_len ? nullptr : at->next) {
    rope.add(bytes_t(static_cast<const std::byte*>(at->payload), at->len));
  }
  return rope.finish();
}

}  // namespace tr::backends
