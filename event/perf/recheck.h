/*
 * Among lost records there may be an exec or a mapping, after which a process's old maps would
 * give wrong names. So after such a loss, each process is described anew when it is next needed.
 * /proc tells only of the present: while the rings are behind that, the process maps "[lost]".
 */
#ifndef EVENT_PERF_RECHECK_H
#define EVENT_PERF_RECHECK_H

#include "base/table.h"
#include "event/record.h"

/* With just its sink set, it doubts nothing. */
struct recheck {
	struct record_sink sink; /* for what it makes */
	struct table seen; /* the processes that were needed since the last loss */
	bool has_due; /* some of them wait for recheck_catch_up() */
};

/* Records may have been lost from here on. */
void recheck_doubt_all(struct recheck *recheck);

/* Takes note of each record. Gives the process that must be described before it, or 0. */
uint32_t recheck_note(struct recheck *recheck, const struct record *record);

/* Describes that process as of TIME, or only forgets its maps unless the rings are UP_TO_DATE. */
void recheck_describe(struct recheck *recheck, uint32_t pid, uint64_t time, bool up_to_date);

/* Describes those whose maps were forgotten. Call it when the rings have just been emptied. */
void recheck_catch_up(struct recheck *recheck, uint64_t time);

void recheck_free(struct recheck *recheck);

#endif
