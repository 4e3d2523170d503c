#pragma once

// What a `config_t` may name before the graph layer defines it.
namespace tr::graph {

class reclaim_qsbr_t;
class reclaim_local_t;
class reclaim_strict_t;

class split_slot_t;
class hazard_slot_t;
class guarded_slot_t;

}  // namespace tr::graph
