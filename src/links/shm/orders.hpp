#pragma once

#include <atomic>

// The ordering of each access that two members rely on. .ci/models reads this file, checks the
// models in tests/shm with it, and checks that each ordering is the weakest that will do.
namespace tr::links::shm::order {

// A record's bytes come before its word. The writer sees the reader asleep, or the reader sees it.
inline constexpr auto kShow = std::memory_order_seq_cst;
inline constexpr auto kPeek = std::memory_order_acquire;
inline constexpr auto kSeeSleep = std::memory_order_seq_cst;
inline constexpr auto kSleep = std::memory_order_seq_cst;
inline constexpr auto kLookAgain = std::memory_order_seq_cst;

// Bytes are read before their room is freed. The reader sees the writer wait, or the writer sees
// it.
inline constexpr auto kFree = std::memory_order_seq_cst;
inline constexpr auto kSeeWait = std::memory_order_seq_cst;
inline constexpr auto kWait = std::memory_order_seq_cst;
inline constexpr auto kSeeRoom = std::memory_order_seq_cst;

// The same for a loan and its ticket.
inline constexpr auto kReturn = std::memory_order_seq_cst;
inline constexpr auto kSeeAwait = std::memory_order_seq_cst;
inline constexpr auto kAwait = std::memory_order_seq_cst;
inline constexpr auto kCollect = std::memory_order_seq_cst;

}  // namespace tr::links::shm::order
