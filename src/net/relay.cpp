#include <tracer/graph/latch.hpp>

#include "gateway.hpp"

namespace tr::net {
namespace {

/// A gateway's subscription to the members on a network peer's behalf. It grants credit only as the
/// peer's feed has room, so a waiting publisher waits for the peer.
class relay_t final : public subscription_t {
 public:
  relay_t(feed_t& feed, const terms_t& terms) noexcept
      : subscription_t(on_sample, this, terms.exact ? kWatcher : 0),
        feed_(mem::ref_t<feed_t>::retain(&feed)) {
    wants_current = terms.current;
    wants_latest = terms.latest;
  }

  [[nodiscard]] bool has_room(std::size_t bytes) noexcept override {
    return feed_->has_room(bytes);
  }
  [[nodiscard]] bool is_subscriber() const noexcept override { return false; }
  [[nodiscard]] const graph::origin_t* peer_mount() const noexcept override {
    return feed_->peer_mount();
  }

 private:
  // The feed hears this node's own vertices for itself.
  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept {
    const graph::delivery_t& delivery = graph::delivery_t::of(sample);
    feed_t& feed = *static_cast<relay_t*>(ctx)->feed_;
    peer_t& peer = feed.peer();
    if (!delivery.vertex &&
        peer.router.graph().allows(peer.subject(), delivery.path()->key(), graph::right_t::read)) {
      feed.fn(feed.ctx, sample);
    }
  }
  void destroy() noexcept override { mem::destroy(feed_->peer().source, this); }

  mem::ref_t<feed_t> feed_;
};

class acknowledgement_t final : public errand_t {
 public:
  acknowledgement_t(router_t& router, relay_t& relay, outcome_t outcome) noexcept
      : router_(router),
        relay_(mem::ref_t<relay_t>::retain(&relay)),
        outcome_(std::move(outcome)) {}

  [[nodiscard]] std::optional<outcome_t> poll(bool is_overdue) noexcept override {
    if (!is_overdue && router_.is_expecting(*relay_)) return std::nullopt;
    return outcome_;
  }
  void destroy() noexcept override { mem::destroy(router_.source(), this); }

 private:
  router_t& router_;
  mem::ref_t<relay_t> relay_;
  outcome_t outcome_;
};

}  // namespace

status_t relay_members(feed_t& feed, bytes_t key, const terms_t& terms,
                       const return_address_t& address, outcome_t acknowledgement,
                       instant_t now) noexcept {
  // Less than a subscriber's own patience, so that a stopped member does not use all of it.
  constexpr instant_t kPatience = 150 * kMillisecond;
  peer_t& peer = feed.peer();
  const auto relay = mem::ref_t<relay_t>::adopt(mem::create<relay_t>(peer.source, feed, terms));
  if (!relay) return status_t::backpressure;
  if (const status_t status = peer.router.subscribe(*relay, key); failed(status)) {
    return status == status_t::closed ? status_t::link_down : status;
  }
  feed.relay = mem::ref_t<subscription_t>::retain(relay.get());
  if (relay->latch) relay->latch->run();
  auto* errand =
      mem::create<acknowledgement_t>(peer.source, peer.router, *relay, std::move(acknowledgement));
  return errand ? peer.replies.send_after(address, *errand, now + kPatience)
                : status_t::backpressure;
}

}  // namespace tr::net
