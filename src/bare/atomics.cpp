#include <cstdint>
#include <tracer/interrupts.hpp>
#include <utility>

// What g++ calls on a core with no atomic read-modify-write, such as a Cortex-M0 or an rv32imc.
// They are weak, so an RTOS's own take their place.
namespace {

template <class Word, class Change>
Word change(volatile void* address, Change next) noexcept {
  using tr::bare::interrupts_t;
  volatile Word& word = *static_cast<volatile Word*>(address);
  const interrupts_t::state_t state = interrupts_t::mask();
  const Word before = word;
  word = static_cast<Word>(next(before));
  interrupts_t::restore(state);
  return before;
}

}  // namespace

// The names are given to the assembler, since g++ reserves them for its built-ins.
#define TRACER_UPDATE(name, bytes, Word, result)                                             \
  [[gnu::weak]] Word name##_##bytes(volatile void*, Word) asm("__atomic_" #name "_" #bytes); \
  Word name##_##bytes(volatile void* address, Word operand) {                                \
    return change<Word>(address, [&]([[maybe_unused]] Word old) { return result; });         \
  }

#define TRACER_ATOMICS(bytes, Word)                                                           \
  TRACER_UPDATE(exchange, bytes, Word, operand)                                               \
  TRACER_UPDATE(fetch_add, bytes, Word, old + operand)                                        \
  TRACER_UPDATE(fetch_sub, bytes, Word, old - operand)                                        \
  TRACER_UPDATE(fetch_or, bytes, Word, old | operand)                                         \
  TRACER_UPDATE(fetch_and, bytes, Word, (old & operand))                                      \
  [[gnu::weak]] bool compare_exchange_##bytes(volatile void*, Word*,                          \
                                              Word) asm("__atomic_compare_exchange_" #bytes); \
  bool compare_exchange_##bytes(volatile void* address, Word* expected, Word desired) {       \
    const Word found =                                                                        \
        change<Word>(address, [&](Word old) { return old == *expected ? desired : old; });    \
    return std::exchange(*expected, found) == found;                                          \
  }

namespace tr::bare {

TRACER_ATOMICS(1, std::uint8_t)
TRACER_ATOMICS(4, std::uint32_t)

}  // namespace tr::bare
