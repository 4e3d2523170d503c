#include <tracer/net/can/receiver.hpp>

// A frame has no checksum and endpoints are used again, so whenever slices might be another
// frame's, the frame is given up.
namespace tr::net::can {
namespace {

// Then the real slices, which come in order, meet these before they can complete the frame.
bool is_start_of(std::span<const packet_t> slices, std::size_t endpoint) noexcept {
  return std::ranges::all_of(slices,
                             [&](const packet_t& slice) { return slice.endpoint() == endpoint++; });
}

}  // namespace

void receiver_t::receive(const packet_t& packet, instant_t now) noexcept {
  if (packet.version() != self_.version || packet.node() == self_.node) return;
  talker_t* talker = find_talker(packet);
  if (!talker) return;
  talker->last_heard = now;
  talkers_.remove(*talker);
  talkers_.push_back(*talker);
  if (packet.endpoint() != 0) {
    on_slice(*talker, packet);
    return;
  }
  // If the end of an advertise was lost, the next would pass for its name, and swallow more.
  if (talker->filled >= 2 * kClassicBytes && advertise_t::starts(packet)) talker->filled = 0;
  for (const std::byte byte : packet.bytes()) on_advertise_byte(*talker, packet, byte);
}

// Other protocols' packets look like slices, so only an advertise may push another sender out.
receiver_t::talker_t* receiver_t::find_talker(const packet_t& packet) noexcept {
  const number_t node = packet.node();
  if (talker_t* known = by_node_.find(mem::key_bytes(node))) return known;
  if (by_node_.size() >= limits_.max_senders) {
    if (packet.endpoint() != 0 || !advertise_t::may_begin(packet.bytes())) return nullptr;
    forget(*talkers_.front(), counters_.refused);
  }
  auto talker = mem::make_owned<talker_t>(source_, source_, node);
  return talker && by_node_.insert(source_, *talker) ? talker.release() : nullptr;
}

void receiver_t::forget(talker_t& talker, std::uint64_t& counter) noexcept {
  for (run_t& run : talker.runs) abandon(run, counter);
  talkers_.remove(talker);
  by_node_.erase(source_, talker);
  mem::destroy(source_, &talker);
}

void receiver_t::on_advertise_byte(talker_t& talker, const packet_t& packet,
                                   std::byte byte) noexcept {
  constexpr std::size_t kHead = advertise_t::kBytes;
  const std::size_t at = talker.filled++;
  if (at < kHead) {
    talker.head[at] = byte;
    while (!advertise_t::may_begin(bytes_t(talker.head).first(talker.filled)) ||
           (talker.filled == kHead && !advertise_t::read(talker.head.data()).is_valid_in(packet))) {
      std::memmove(talker.head.data(), &talker.head[1], --talker.filled);
    }
  } else if (at - kHead < talker.name.size()) {
    talker.name[at - kHead] = byte;
  }
  if (talker.filled < kHead) return;
  const advertise_t advertise = advertise_t::read(talker.head.data());
  if (talker.filled < kHead + advertise.name_size) return;

  talker.filled = 0;
  if (advertise.slices != 0) {
    on_run(talker, advertise);
    return;
  }
  unpark(talker);
  const bool may_greet =
      advertise.target == self_.node && advertise.name_size == talker.name.size();
  sink_.on_hello(talker.node, may_greet ? greeting_t::parse(talker.name) : std::nullopt);
}

void receiver_t::on_run(talker_t& talker, const advertise_t& advertise) noexcept {
  const std::size_t first = advertise.first();
  const bool has_wrapped = first <= talker.runs[talker.newest].first();
  const bool follows = first == talker.runs[talker.newest].end();
  talker.newest = (talker.newest + 1) % talker.runs.size();
  run_t& run = talker.runs[talker.newest];
  for (run_t& earlier : talker.runs) {
    const bool overlaps = earlier.first() < first + advertise.slices && first < earlier.end();
    if (has_wrapped || overlaps || &earlier == &run) abandon(earlier, counters_.broken);
    if (overlaps) earlier.assign({});
  }
  run.assign(advertise);

  if (advertise.target == kEveryone || advertise.target == self_.node) {
    const bool fits = advertise.length <= limits_.max_frame;
    if (fits && open_count_ == limits_.max_runs) abandon(*open_runs_.front(), counters_.refused);
    if (fits && run.open(source_)) {
      run.last_progress = talker.last_heard;
      open_runs_.push_back(run);
      ++open_count_;
    } else {
      ++counters_.refused;
    }
  }
  if (!talker.parked_too_many && (follows || is_start_of(talker.parked, first))) {
    for (const packet_t& slice : talker.parked) {
      if (run.has(slice.endpoint())) store(talker, run, slice);
    }
  }
  unpark(talker);
}

void receiver_t::on_slice(talker_t& talker, const packet_t& slice) noexcept {
  for (run_t& run : talker.runs) {
    if (!run.has(slice.endpoint())) continue;
    store(talker, run, slice);
    return;
  }
  if (talker.parked_too_many) return;
  if (talker.parked.empty()) talker.parked_since = talker.last_heard;
  if (talker.parked.size() < limits_.max_parked && talker.parked.push_back(slice)) return;
  talker.parked.reset();
  talker.parked_too_many = true;
}

void receiver_t::store(talker_t& talker, run_t& run, const packet_t& slice) noexcept {
  if (!run.is_open()) return;
  run.last_progress = talker.last_heard;
  const run_t::outcome_t outcome = run.add(slice);
  if (outcome == run_t::outcome_t::spoilt) abandon(run, counters_.broken);
  if (outcome == run_t::outcome_t::complete) sink_.on_frame(talker.node, *close(run));
}

mem::ref_t<graph::value_t> receiver_t::close(run_t& run) noexcept {
  open_runs_.remove(run);
  --open_count_;
  return run.close();
}

void receiver_t::abandon(run_t& run, std::uint64_t& counter) noexcept {
  if (!run.is_open()) return;
  close(run);
  ++counter;
}

void receiver_t::unpark(talker_t& talker) noexcept {
  talker.parked.reset();
  talker.parked_too_many = false;
}

void receiver_t::expire(instant_t now) noexcept {
  const instant_t long_ago = now - limits_.timeout;
  for (run_t& run : open_runs_) {
    if (run.last_progress <= long_ago) abandon(run, counters_.timed_out);
  }
  for (talker_t& talker : talkers_) {
    if (talker.last_heard <= long_ago) {
      forget(talker, counters_.timed_out);
    } else if (talker.parked_since <= long_ago) {
      unpark(talker);
    }
  }
}

void receiver_t::reset() noexcept {
  while (talker_t* talker = talkers_.front()) forget(*talker, counters_.broken);
}

}  // namespace tr::net::can
