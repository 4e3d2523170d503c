/* The network and its applications together. A run lays nodes and links out, starts them, does
 * what it likes, and finishes. */
#pragma once

#include "publishers.h"
#include "requests.h"
#include "subscribers.h"

void create_world(uint64_t seed, bool traces);
void start_world(void);
void pass(int64_t duration);
void restart(node_t* node, int64_t unnoticed_for);
/* Heals the network, checks what must hold in the end, and halts every node. */
void finish_world(void);

/* A whole run that the seed makes up. */
void play_seed(uint64_t seed, bool traces);
