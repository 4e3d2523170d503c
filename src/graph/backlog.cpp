#include <tracer/graph/backlog.hpp>

namespace tr::graph {
namespace {

// The pool is told in steps, so that backlogs seldom touch its shared counter.
constexpr std::size_t kReserveStep = config_t::kIsSmall ? 0 : std::size_t{8} << 10;
// It is not told of this much, so that a backlog which is drained at once never touches it.
constexpr std::size_t kUnreserved = kReserveStep / 4;
// Holds a remote writer's whole window, however small the pool is.
constexpr std::size_t kLeastOverdraft = config_t::kIsSmall ? 0 : std::size_t{4} << 20;

std::size_t charge(const entry_t& entry) noexcept {
  return entry.value->footprint() + sizeof(entry_t);
}

// Only the lock's holder writes, so no read-modify-write is needed.
void add(std::atomic<std::size_t>& counter, std::size_t amount) noexcept {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

}  // namespace

backlog_t::~backlog_t() { clear(); }

void backlog_t::clear() noexcept {
  while (!empty()) pop().release();
  settle();
}

inline void backlog_t::refund_origin() noexcept {
  if (!config_t::kIsSmall && prepaid_ != 0) prepaid_origin_->release(std::exchange(prepaid_, 0));
}

// A run of values from one vertex pays for its path's references together.
inline void backlog_t::retain_origin(const origin_t& origin) noexcept {
  if constexpr (config_t::kIsSmall) return origin.retain();
  constexpr std::size_t kPrepaid = 64;
  if (prepaid_origin_ != &origin || prepaid_ == 0) {
    refund_origin();
    prepaid_ = std::exchange(prepaid_origin_, &origin) == &origin && !empty() ? kPrepaid : 1;
    origin.retain(prepaid_);
  }
  --prepaid_;
}

TRACER_FLATTEN void backlog_t::offer(delivery_t& delivery, bool takes_reference) noexcept {
  const origin_t* origin = delivery.path();
  if (!origin) {
    if (takes_reference) delivery.value->release();
    lose(1 + delivery.lost);
    delivery.lagged = true;
    return;
  }
  if (!takes_reference) delivery.value->retain();
  retain_origin(*origin);
  const bool stale = !delivery.has(delivery_t::kSnapshot) && delivery.is_stale();
  if (!offer(entry_t::of(delivery, *origin), stale)) delivery.lagged = true;
}

// `mark` is given a copy, so that the usual entry's bits are put together in a register.
bool backlog_t::offer(entry_t entry, bool stale) noexcept {
  entry.lost += take_unreported();
  if (config_t::kRoutes) entry.flags |= std::exchange(unreported_flags_, 0);
  if (mode_ == mode_t::latest) {
    mark(entry_t(entry), stale);
    return true;
  }
  // However many writers insist, the node's memory stays bounded.
  const bool must_queue =
      entry.has(delivery_t::kMustQueue) &&
      pool_.reserved.load(std::memory_order_relaxed) / 2 <= std::max(pool_.limit, kLeastOverdraft);
  const bool superseded = stale && !must_queue && marks_by_path_.find(entry.origin->key());
  if (!superseded && (marks_.empty() || promote_marks(must_queue)) &&
      (must_queue || fits(entry.value->footprint())) && enqueue(entry)) {
    ++size_;
    return true;
  }
  mark(entry_t(entry), stale);
  return false;
}

bool backlog_t::enqueue(const entry_t& entry) noexcept {
  if (!queue_.push_back(entry)) return false;
  add(queued_, 1);
  add(bytes_, charge(entry));
  if (bytes() > std::max(reserved_, kUnreserved)) {
    const std::size_t more = bytes() - reserved_ + kReserveStep;
    pool_.reserved.fetch_add(more, std::memory_order_relaxed);
    reserved_ += more;
  }
  return true;
}

// True once no mark is left ahead of a new value.
[[gnu::noinline]] bool backlog_t::promote_marks(bool must_queue) noexcept {
  while (const mark_t* oldest = marks_.front()) {
    if (!must_queue && !fits(oldest->entry.value->footprint())) return false;
    if (!enqueue(oldest->entry)) return false;
    (void)unmark_oldest();
  }
  return true;
}

[[gnu::noinline]] void backlog_t::mark(const entry_t& entry, bool stale) noexcept {
  if (mark_t* held = marks_by_path_.find(entry.origin->key())) {
    entry_t older = entry;
    if (!stale) std::swap(older, held->entry);
    const unsigned missed = mode_ == mode_t::every ? 1 : 0;
    missed_ += missed;
    held->entry.lost += older.lost + missed;
    held->entry.flags |= older.flags;
    older.release();
    return;
  }
  if (stale && mode_ == mode_t::latest) {
    lose(entry.lost);
    entry.release();
    return;
  }
  mark_t* fresh = stale ? nullptr : mem::create<mark_t>(pool_.source, entry);
  if (!fresh || !marks_by_path_.insert(pool_.source, *fresh)) {
    mem::destroy(pool_.source, fresh);
    drop(entry);
    return;
  }
  marks_.push_back(*fresh);
  ++size_;
}

// No later value need follow this one, so an earlier entry reports it where there is one.
void backlog_t::drop(const entry_t& entry) noexcept {
  ++missed_;
  if (config_t::kRoutes) unreported_flags_ |= entry.flags;
  if (queue_.empty()) {
    lose(1 + entry.lost);
  } else {
    queue_.back().lost += 1 + entry.lost;
  }
  entry.release();
}

entry_t backlog_t::unmark_oldest() noexcept {
  const mark_t* oldest = marks_.pop_front();
  const entry_t entry = oldest->entry;
  marks_by_path_.erase(pool_.source, *oldest);
  mem::destroy(pool_.source, oldest);
  return entry;
}

entry_t backlog_t::pop() noexcept {
  --size_;
  if (queue_.empty()) return unmark_oldest();
  const entry_t entry = queue_.pop_front();
  add(queued_, -std::size_t{1});
  add(bytes_, -charge(entry));
  return entry;
}

void backlog_t::settle() noexcept {
  if (empty()) refund_origin();
  const std::size_t spare = reserved_ - std::min(reserved_, bytes());
  bool wanted = std::exchange(room_wanted_, false);
  if (spare > 2 * kReserveStep || (spare != 0 && bytes() == 0)) {
    pool_.reserved.fetch_sub(spare);
    reserved_ -= spare;
    wanted |= pool_.room_wanted.load() && pool_.room_wanted.exchange(false);
  }
  if (wanted) pool_.on_room();
}

}  // namespace tr::graph
