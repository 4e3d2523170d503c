#include <tracer/hw/register.hpp>

// A seqlock's bytes are stored with release and loaded with acquire. A reader that sees any new
// byte therefore sees the odd sequence before it, with no fence.
namespace tr::hw {
namespace {

// A reader that has interrupted the writer would wait in vain.
constexpr int kTries = config_t::kSpinWaitSafe ? 10'000 : 16;
constexpr int kTriesWithoutPause = 8;

template <class Visit>
void with_word(std::size_t width, Visit visit) noexcept {
  if (width == 1) return visit(std::uint8_t{});
  if (width == 2) return visit(std::uint16_t{});
  if (width == 4) return visit(std::uint32_t{});
  visit(std::uintptr_t{});
}

void copy_out(const mapped_t& from, mut_bytes_t to) noexcept {
  with_word(from.width, [&]<class Word>(Word) {
    const auto* word = static_cast<const volatile Word*>(from.address);
    for (std::byte* at = to.data(); at != to.data() + to.size(); ++word) {
      at = wire::store<Word>(at, __atomic_load_n(word, __ATOMIC_ACQUIRE));
    }
  });
}

bool copy_between_writes(const mapped_t& from, mut_bytes_t to) noexcept {
  for (int tries = 0; tries < kTries; ++tries) {
    const std::uint32_t before = __atomic_load_n(from.sequence, __ATOMIC_ACQUIRE);
    if (before % 2 == 0) {
      copy_out(from, to);
      if (__atomic_load_n(from.sequence, __ATOMIC_RELAXED) == before) return true;
    }
    if (tries >= kTriesWithoutPause) config_t::pause();
  }
  return false;
}

}  // namespace

std::size_t mapped_t::widest_access(const volatile void* address, std::size_t size) noexcept {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(address) | size | sizeof(void*);
  return bits & (~bits + 1);
}

result_t<graph::value_ref_t> mapped_t::read(mem::block_source_t& source) const noexcept {
  const bytes_t bytes(static_cast<const std::byte*>(const_cast<const void*>(address)), size);
  graph::value_t* value = binding == binding_t::live ? graph::value_t::link(source, bytes, {})
                                                     : graph::value_t::allocate(source, size);
  if (!value) return std::unexpected(status_t::backpressure);
  auto owned = graph::value_ref_t::adopt(value);
  if (binding == binding_t::snapshot) copy_out(*this, value->fill());
  if (binding == binding_t::seqlock && !copy_between_writes(*this, value->fill())) {
    return std::unexpected(status_t::timeout);
  }
  return owned;
}

void seqlock_write(volatile std::uint32_t& sequence, volatile void* address,
                   bytes_t bytes) noexcept {
  const std::uint32_t writing = __atomic_load_n(&sequence, __ATOMIC_RELAXED) | 1;
  __atomic_store_n(&sequence, writing, __ATOMIC_RELAXED);
  with_word(mapped_t::widest_access(address, bytes.size()), [&]<class Word>(Word) {
    auto* word = static_cast<volatile Word*>(address);
    for (std::size_t at = 0; at != bytes.size(); at += sizeof(Word)) {
      __atomic_store_n(word++, wire::load<Word>(&bytes[at]), __ATOMIC_RELEASE);
    }
  });
  __atomic_store_n(&sequence, writing + 1, __ATOMIC_RELEASE);
}

}  // namespace tr::hw
