/*
 * --keep: the last windows, in memory and in a file that outlasts a reset. A child process writes
 * each version, so that sampling never waits for the disk. What comes meanwhile goes into the next.
 */
#ifndef CMD_COMMON_KEEPER_H
#define CMD_COMMON_KEEPER_H

#include "base/bytes.h"
#include "base/destination.h"
#include "base/error.h"
#include "event/process/loans.h"

/* The fields up to `priority` are the caller's to set; the others start as zero. */
struct keeper {
	const char *path;
	uint64_t most_windows, most_bytes;
	uint64_t interval; /* for telling of the wear; 0 not to */
	uint32_t priority; /* to lend to what a write waits for; 0 for none */
	struct destination destination;
	struct bytes text; /* of the windows, oldest first; the caller appends to it */
	struct array sizes; /* uint32_t, one a window */
	uint32_t counted; /* their sum */
	int32_t writer; /* the child, or 0 */
	int *outcome; /* its errno, in memory that it shares: others here wait for any child */
	int cause; /* of the last write's failure, or 0 */
	bool is_due; /* a window has come since the last write began */
	bool sets_aside; /* the file is still an earlier run's */
	bool told_of_memory;
	struct loans loans;
	uint64_t looked_at;
	uint32_t looks_on_loan; /* since a write last did without */
};

/* Changes nothing on the disk. If it succeeds, keeper_close() is due. */
bool keeper_open(struct keeper *keeper, struct error *error);

/* Takes what has been appended to `text` as a window. False if memory ran out. */
bool keeper_add(struct keeper *keeper);

/* Sees to the writing, and never waits. Call it about ten times a second. */
void keeper_tend(struct keeper *keeper);

/* Call this before giving up our priority, while we can still take the loans back. */
void keeper_stop_lending(struct keeper *keeper);

/* Waits until the last window is on the disk. Gives OK, unless that has failed. */
bool keeper_close(struct keeper *keeper, bool ok, struct error *error);

#endif
