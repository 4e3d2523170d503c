/* What a link's drivers and its medium do, for the network to call. */
#pragma once

#include "network.h"

void mount_end(end_t* end);
void unmount_end(end_t* end);

/* Puts on the wire what its ends have queued. */
void transmit(link_t* link);
int64_t next_event(const link_t* link);
void handle_event(link_t* link);
