#include "event/perf/recheck.h"

#include "event/process/snapshot.h"

/* At this many, all are doubted again, so that a long capture does not grow. */
enum {
	TRUSTED_LIMIT = 16384
};

/* Passes a snapshot on as if it had been taken just before a record. */
struct relay {
	struct record_sink sink;
	const struct record *next;
	bool has_maps;
};

void recheck_doubt_all(struct recheck *recheck)
{
	recheck_free(recheck);
	recheck->trusted = TABLE_OF_KEYS(uint32_t);
}

static bool take_doubt(struct recheck *recheck, uint32_t pid)
{
	uint32_t count = recheck->trusted.count;

	return recheck->trusted.item_size && table_intern(&recheck->trusted, &pid) >= count;
}

static bool relay_record(void *context, const struct record *record)
{
	struct relay *relay = context;
	struct record dated = *record;

	dated.time = relay->next->time;
	relay->has_maps |= record->type == RECORD_MMAP2;
	return relay->sink.take(relay->sink.context, &dated);
}

static void describe(uint32_t pid, struct relay *relay)
{
	struct record unknown = { .type = RECORD_MMAP2, .misc = MODE_USER, .pid = pid, .tid = pid };

	snapshot_process(pid, (struct record_sink){ relay_record, relay });
	if (relay->has_maps)
		return;
	/* It has exited or runs another program, and nothing can tell what it had mapped. */
	unknown.mapping = (struct mapping){ .size = BIT(63), .path = "[lost]" };
	relay_record(relay, &unknown);
}

void recheck_before(struct recheck *recheck, const struct record *record, struct record_sink sink)
{
	bool is_fork = record->type == RECORD_FORK;
	uint32_t pid = is_fork ? record->parent.pid : record->pid;

	if (record->type == RECORD_LOST || recheck->trusted.count >= TRUSTED_LIMIT)
		recheck_doubt_all(recheck);
	if ((is_fork || record->type == RECORD_SAMPLE) && pid && pid != NO_PID &&
	    take_doubt(recheck, pid))
		describe(pid, &(struct relay){ sink, record, false });
	if (is_fork || (record->type == RECORD_COMM && (record->misc & MISC_COMM_EXEC)))
		take_doubt(recheck, record->pid);
}

void recheck_free(struct recheck *recheck)
{
	table_free(&recheck->trusted);
}
