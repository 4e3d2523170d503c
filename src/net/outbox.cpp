#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

using kind_t = seed_t::kind_t;

outbox_t::outbox_t(peer_t& peer, graph::backlog_pool_t& pool, std::size_t limit) noexcept
    : flow_t(peer, pool, limit, graph::backlog_t::mode_t::every, 0) {
  credit_ = window();
  // Through a forwarder, replies may still come for the lanes of the node that was here before.
  last_number_ = peer.router.limits().salt % 0xF00;
}

std::int64_t outbox_t::window() const noexcept { return peer_.lossy ? kLossyWindow : kWriteWindow; }

TRACER_FLATTEN status_t outbox_t::write(graph::delivery_t& delivery) noexcept {
  // Five headers, the opcode and the longest seed.
  constexpr std::size_t kOverhead = 6 + 5 + 4 + 4 + 6 + sizeof(seed_path_t);
  const graph::origin_t& path = *delivery.path();
  if (delivery.size + peer_.strip_mount(path).size() + kOverhead > peer_.max_frame) {
    return status_t::too_large;
  }
  if (peer_.group && peer_.is_below_bus()) return status_t::denied;
  const mem::guard_scope_t lock(peer_.guard);
  if (ended_) return status_t::link_down;
  const graph::entry_t entry = graph::entry_t::of(delivery, path);
  if (backlog_.empty() && can_send()) {
    lane_t* lane = lane_to(path);
    if (lane && lane->is_held()) return step_aside(*lane, entry) ? status_t::ok : status_t::lagged;
    send(lane, entry);
    return status_t::ok;
  }
  backlog_.offer(delivery);
  resume();
  return delivery.lagged ? status_t::lagged : status_t::ok;
}

bool outbox_t::has_room(std::size_t bytes, const graph::origin_t* path) noexcept {
  if (!backlog_has_room(bytes)) return false;
  if (aside_count_.load(std::memory_order_relaxed) == 0) return true;
  const mem::guard_scope_t lock(peer_.guard);
  if (path) {
    const lane_t::by_path_t* known = by_path_.find(path->key());
    return !known || known->lane->aside.ask_room(bytes);
  }
  for (lane_t& lane : lanes_) {
    if (!lane.aside.ask_room(bytes)) return false;
  }
  return true;
}

[[gnu::noinline]] bool outbox_t::step_aside(lane_t& lane, const graph::entry_t& entry) noexcept {
  entry.value->retain();
  entry.origin->retain();
  const std::size_t before = lane.aside.size();
  stepped_aside_ = true;
  const bool fitted = lane.aside.offer(entry);
  aside_count_.fetch_add(lane.aside.size() - before, std::memory_order_relaxed);
  return fitted;
}

bool outbox_t::pump() noexcept {
  while (lane_t* lane = freed_.front()) {
    while (lane->overdraft == 0 && !lane->aside.empty() && can_send()) {
      const graph::entry_t entry = lane->aside.pop();
      aside_count_.fetch_sub(1, std::memory_order_relaxed);
      send(lane, entry);
      entry.release();
    }
    lane->aside.settle();
    if (lane->overdraft == 0 && !lane->aside.empty()) return credit_ > 0;
    freed_.remove(*lane);
  }
  return flow_t::pump();
}

void outbox_t::resume_all() noexcept {
  if (credit_ <= 0 || (backlog_.empty() && freed_.empty())) return;
  peer_.ready.push_back(*this);
  if (can_send()) peer_.pump();
}

// Later writes may be confirmed before those that are aside, have further to go or were lost, so a
// count of confirmations does not tell. A lane is through when none of its writes is unconfirmed,
// or a probe has followed those awaited.
flow_t::progress_t outbox_t::progress(std::uint64_t accepted) noexcept {
  const bool is_settled = aside_count_.load(std::memory_order_relaxed) == 0 && confirmed_ == sent_;
  if (is_settled && backlog_.empty()) return progress_t::done;
  if (stepped_aside_) return progress_t::waiting;
  accepted = std::max(accepted, in_order_from_);
  if (awaited_ == 0) confirmed_up_to_ = awaited_up_to_;
  if (awaited_ == 0 && confirmed_up_to_ < accepted && accepted <= sent_) {
    awaited_up_to_ = sent_;
    awaited_ = sent_ - confirmed_;
    if (awaited_ == 0) return progress_t::done;
    for (lane_t& lane : lanes_) {
      lane.awaited = lane.sent.writes - lane.settled.writes;
      lane.awaited_up_to = lane.sent.writes;
    }
  }
  return confirmed_up_to_ >= accepted ? progress_t::done : progress_t::waiting;
}

void outbox_t::emit(const graph::entry_t& entry) noexcept {
  lane_t* lane = lane_to(*entry.origin);
  if (!lane || !lane->is_held()) {
    send(lane, entry);
    return;
  }
  graph::entry_t accepted = entry;
  accepted.traits |= graph::delivery_t::kMustQueue;
  step_aside(*lane, accepted);
}

void outbox_t::count_sent(lane_t& lane, std::uint32_t charge) noexcept {
  ++lane.sent.writes;
  lane.sent.charge += charge;
  credit_ -= charge;
  check_soon();
}

void outbox_t::send(lane_t* lane, const graph::entry_t& entry) noexcept {
  const wire::header_t header = entry.value->header();
  const bool waits = entry.has(graph::delivery_t::kMustQueue);
  if (!lane || !lane->takes_runs || header.length > kRunBytes / 2 ||
      header.type != wire::type_t::value || header.options != 0 || (entry.lost | lane->lost) != 0 ||
      backlog_.has_unreported() || lane->aside.has_unreported() ||
      ((lane->run == 0 || lane->run_waits != waits) && !start_run(*lane, waits))) [[unlikely]] {
    send_alone(lane, graph::entry_t(entry));  // a copy, so that the usual case need not build one
    return;
  }
  ++sent_;
  count_sent(*lane, charge_of(header.length));
  frame_t frame = lane->run_frame->frame(entry.value);
  frame.run = lane->run;
  frame.run_bytes = kRunBytes;
  peer_.link->send(frame);
}

[[gnu::noinline]] bool outbox_t::start_run(lane_t& lane, bool waits) noexcept {
  const seed_path_t seed({.kind = waits ? kind_t::waiting_run : kind_t::run, .number = lane.id});
  lane.run_frame = mem::make_owned<fwd_builder_t>(peer_.source, peer_.source, wire::op_t::write,
                                                  peer_.strip_mount(*lane.path), seed.bytes());
  lane.run = lane.run_frame && lane.run_frame->finish() ? peer_.start_run() : 0;
  lane.run_waits = waits;
  return lane.run != 0;
}

[[gnu::noinline]] void outbox_t::send_alone(lane_t* lane, const graph::entry_t& entry) noexcept {
  ++sent_;
  if (!lane) {
    peer_.link->abort(kOutOfMemory);
    return;
  }
  seed_t seed{.number = lane->id,
              .lost = entry.lost + backlog_.take_unreported() + lane->aside.take_unreported()};
  if (peer_.lossy) seed.position = lane->sent.position += 1 + seed.lost;
  if (peer_.group) {
    seed.kind = kind_t::group_write;
    if (++confirmed_ <= wanted_) peer_.router.announce();
  } else {
    seed.kind = entry.has(graph::delivery_t::kMustQueue) ? kind_t::waiting_write : kind_t::write;
    seed.charge = charge_of(entry.value->payload().size());
    seed.lost += std::exchange(lane->lost, 0);
    lane->sent.reported += seed.lost;
    count_sent(*lane, static_cast<std::uint32_t>(seed.charge));
  }
  fwd_builder_t(peer_.source, wire::op_t::write, peer_.strip_mount(*entry.origin),
                seed_path_t(seed).bytes())
      .send(*peer_.link, entry.value);
}

[[gnu::noinline]] outbox_t::lane_t* outbox_t::find_lane(const graph::origin_t& path) noexcept {
  if (const lane_t::by_path_t* known = by_path_.find(path.key())) return known->lane;

  auto lane = mem::make_owned<lane_t>(peer_.source, path, ++last_number_, peer_.router.backlogs(),
                                      peer_.router.limits().backlog);
  if (!lane || !by_id_.insert(peer_.source, *lane)) return nullptr;
  if (!by_path_.insert(peer_.source, lane->by_path)) {
    by_id_.erase(peer_.source, *lane);
    return nullptr;
  }
  lanes_.push_back(*lane);
  check_soon();
  return lane.release();
}

void outbox_t::check_soon() noexcept {
  if (next_check_ != kNever) return;
  next_check_ = 0;
  peer_.router.attend(peer_, 0);
}

outbox_t::shortfall_t outbox_t::on_reply(const reply_t& reply) noexcept {
  const seed_t& seed = reply.to;
  lane_t* lane = by_id_.find(mem::key_bytes(seed.number));
  if (!lane) return {};
  if (seed.kind == kind_t::write_probe) return on_probe_reply(*lane, seed);
  if (lane->settled.writes == lane->sent.writes) return {};
  if (seed.is_run()) return on_run_reply(*lane, reply);
  if (seed.position != 0 && seed.position <= lane->settled.position) return {};
  lane->settled.position = seed.position;
  heed(*lane, receipt_t::read(reply.result), seed.charge);
  lane->settled.reported += seed.lost;
  if (failed(reply.status)) lane->lost += seed.lost + (reply.status == status_t::link_down ? 1 : 0);
  settle(*lane, {1, seed.charge});
  return failed(reply.status) ? shortfall_t{lane->path, 1, reply.status} : shortfall_t();
}

void outbox_t::heed(lane_t& lane, const receipt_t& receipt, std::uint64_t charge) noexcept {
  lane.takes_runs = (receipt.flags & receipt_t::kTakesRuns) != 0 && peer_.is_wide();
  if ((receipt.flags & receipt_t::kPause) != 0) pause(lane, charge);
}

outbox_t::shortfall_t outbox_t::on_run_reply(lane_t& lane, const reply_t& reply) noexcept {
  const receipt_t receipt = receipt_t::read(reply.result);
  heed(lane, receipt, receipt.charge);
  if (receipt.writes == 0) {
    // A forwarder's refusal does not say how many values the frame held. A probe finds out.
    if (failed(reply.status)) lane.loss = reply.status;
    if (lane.probed.writes != lane.sent.writes) probe(lane);
    return {};
  }
  const std::uint64_t writes =
      std::min<std::uint64_t>(receipt.writes, lane.sent.writes - lane.settled.writes);
  const std::uint64_t refused = std::min<std::uint64_t>(receipt.refused, writes);
  if (receipt.refusal == status_t::link_down) lane.lost += refused;
  settle(lane, {writes, receipt.charge});
  return refused != 0 ? shortfall_t{lane.path, refused, receipt.refusal} : shortfall_t();
}

outbox_t::shortfall_t outbox_t::on_probe_reply(lane_t& lane, const seed_t& seed) noexcept {
  const bool was_at_once = seed.lost != 0;
  if (!was_at_once) unpause(lane);
  const tally_t probed = lane.probed;
  if (was_at_once && seed.charge == probed.writes && probed.writes >= lane.awaited_up_to)
    stop_awaiting(lane);
  if (seed.charge != probed.writes || probed.writes <= lane.settled.writes) {
    settle(lane, {});
    return {};
  }
  const tally_t lost{probed.writes - lane.settled.writes,
                     probed.charge - std::min(probed.charge, lane.settled.charge)};
  lane.settled.position = std::max(lane.settled.position, probed.position);
  const std::uint64_t untold = probed.reported - std::min(probed.reported, lane.settled.reported);
  lane.settled.reported += untold;
  lane.lost += lost.writes + untold;
  settle(lane, lost);
  return {lane.path, lost.writes, std::exchange(lane.loss, status_t::link_down)};
}

// Writes to ever new paths would each get past a full subscriber, so beyond a point they cost
// credit.
void outbox_t::pause(lane_t& lane, std::uint64_t charge) noexcept {
  if (lane.overdraft == 0) probe(lane);
  charge = std::clamp<std::uint64_t>(charge, 1, charge_of(graph::value_t::kMaxBytes));
  lane.overdraft += charge;
  set_overdraft(overdraft_ + charge);
}

void outbox_t::unpause(lane_t& lane) noexcept {
  set_overdraft(overdraft_ - std::exchange(lane.overdraft, 0));
  if (!lane.aside.empty()) freed_.push_back(lane);
}

void outbox_t::set_overdraft(std::uint64_t overdraft) noexcept {
  const auto excess = [](std::uint64_t charge) {
    return static_cast<std::int64_t>(charge - std::min<std::uint64_t>(charge, kWriteOverdraft));
  };
  credit_ += excess(std::exchange(overdraft_, overdraft)) - excess(overdraft);
}

void outbox_t::settle(lane_t& lane, tally_t amount) noexcept {
  const std::uint64_t owed = lane.sent.charge - lane.settled.charge;
  lane.settled.writes += amount.writes;
  const std::uint64_t charge =
      lane.settled.writes == lane.sent.writes ? owed : std::min(amount.charge, owed);
  lane.settled.charge += charge;
  lane.silent_checks = 0;
  credit_ += static_cast<std::int64_t>(charge);
  const bool was_wanted = confirmed_ < wanted_;
  confirmed_ += amount.writes;
  if (lane.settled.writes == lane.sent.writes) {
    stop_awaiting(lane);
  } else if (lane.awaited != 0 && lane.settled.writes >= lane.awaited_up_to &&
             lane.settled.writes - amount.writes < lane.awaited_up_to) {
    probe(lane, /*at_once=*/true);
  }
  const bool is_settled = confirmed_ == sent_ && aside_count_.load(std::memory_order_relaxed) == 0;
  const bool has_caught_up = is_settled && std::exchange(stepped_aside_, false);
  if (has_caught_up) wanted_ = in_order_from_ = sent_ + backlog_.size();
  if (was_wanted || has_caught_up) peer_.router.announce();
  resume_all();
}

void outbox_t::stop_awaiting(lane_t& lane) noexcept {
  if (lane.awaited == 0) return;
  awaited_ -= std::exchange(lane.awaited, 0);
  peer_.router.announce();
}

// One that waits for room may be overtaken in turn, and then shows nothing.
void outbox_t::probe(lane_t& lane, bool at_once) noexcept {
  lane.probed = lane.sent;
  const seed_path_t seed({.kind = kind_t::write_probe,
                          .number = lane.id,
                          .charge = lane.sent.writes,
                          .lost = at_once});
  send_probe(*peer_.link, peer_.source, peer_.strip_mount(*lane.path), seed);
}

instant_t outbox_t::service(instant_t now) noexcept {
  // A paused lane's probes pile up at the peer until there is room.
  constexpr unsigned kChecksPerPausedProbe = 5;
  if (next_check_ > now) return next_check_;
  bool is_busy = false;
  for (lane_t& lane : lanes_) {
    const bool is_idle = lane.settled.writes == lane.sent.writes && !lane.is_held();
    if (is_idle && is_worth_keeping(lane)) continue;
    is_busy = true;
    // The probe for a flush may have been lost, while later writes keep the lane from silence.
    const bool has_room = peer_.link && !peer_.link->is_congested();
    if (has_room && lane.awaited != 0 && lane.settled.writes >= lane.awaited_up_to)
      probe(lane, /*at_once=*/true);
    if (lane.silent_checks++ == 0) continue;
    if (is_idle) {
      close(lane);
    } else if (has_room &&
               (lane.overdraft == 0 || lane.silent_checks % kChecksPerPausedProbe == 0)) {
      probe(lane);
    }
  }
  next_check_ = is_busy && !lanes_.empty() ? now + check_period(peer_.lossy) : kNever;
  return next_check_;
}

// An idle lane keeps its position and its loss, for the next write to the same path to report.
bool outbox_t::is_worth_keeping(const lane_t& lane) const noexcept {
  constexpr std::size_t kMostKept = 4096;
  return (peer_.lossy || lane.lost != 0) && by_id_.size() <= kMostKept;
}

void outbox_t::close(lane_t& lane) noexcept {
  backlog_.lose(lane.lost);
  lost_ += lane.aside.figures().missed;
  aside_count_.fetch_sub(lane.aside.size(), std::memory_order_relaxed);
  if (last_lane_ == &lane) last_lane_ = nullptr;
  freed_.remove(lane);
  lanes_.remove(lane);
  by_id_.erase(peer_.source, lane);
  by_path_.erase(peer_.source, lane.by_path);
  mem::destroy(peer_.source, &lane);
}

std::uint64_t outbox_t::on_link_down(bool for_good) noexcept {
  std::uint64_t doubtful = sent_ - std::exchange(confirmed_, sent_);
  for (lane_t& lane : lanes_) {
    unpause(lane);
    lane.takes_runs = false;
    lane.sent.position = 0;
    lane.settled = lane.sent;
    lane.awaited = 0;
    if (for_good) doubtful += lane.aside.size();
    if (for_good || (lane.aside.empty() && lane.lost == 0)) close(lane);
  }
  awaited_ = 0;
  credit_ = window();
  if (for_good) {
    doubtful += backlog_.size();
    end();
  }
  return doubtful;
}

void outbox_t::add_counts(record_t& record) const noexcept {
  flow_t::add_counts(record);
  for (const lane_t& lane : lanes_) add_queue(lane.aside, record);
}

}  // namespace tr::net
