/*
 * Among lost records there may be an exec or a mapping, after which a process's old maps would
 * give wrong names. So after a loss, each process is described anew before it is next needed.
 */
#ifndef EVENT_PERF_RECHECK_H
#define EVENT_PERF_RECHECK_H

#include "base/table.h"
#include "event/record.h"

/* A zeroed struct doubts nothing. */
struct recheck {
	struct table trusted; /* the processes that have been described since the last loss */
};

/* Records may have been lost from here on. */
void recheck_doubt_all(struct recheck *recheck);

/* Call it with each record. SINK gets any that must go before it. */
void recheck_before(struct recheck *recheck, const struct record *record, struct record_sink sink);

void recheck_free(struct recheck *recheck);

#endif
