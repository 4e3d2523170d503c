/* Reads, writes and awaits under a mount, and the promises made about their answers. */
#pragma once

#include "ledger.h"

void reset_requests(void);
/* Only an await's `timeout` may be NEVER. Returns where its status will be, which until it ends is
 * TRACER_WOULD_BLOCK. */
const tracer_status_t* ask(const route_t* route, operation_t operation, int vertex,
                           int64_t timeout);

/* Once the network has settled, after a write to every vertex. */
void check_requests_were_answered(void);
/* Once every node has halted. */
void check_requests_have_ended(void);
