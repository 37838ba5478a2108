#include "event/recheck.h"

#include <string.h>

#include "event/snapshot.h"

/* Passes a snapshot on as if it had been taken just before a record. */
struct relay {
	struct record_sink sink;
	const struct record *next;
	bool has_maps;
};

void recheck_doubt_all(struct recheck *recheck)
{
	memset(recheck->doubted, 0xff, sizeof(recheck->doubted));
}

static bool take_doubt(struct recheck *recheck, uint32_t pid)
{
	uint8_t *byte = &recheck->doubted[pid % RECHECK_PIDS / 8], bit = 1U << pid % 8;
	bool doubted = *byte & bit;

	*byte &= ~bit;
	return doubted;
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
	/* It has exited, and nothing can tell what it had mapped. */
	unknown.mapping = (struct mapping){ .size = BIT(63), .path = "[lost]" };
	relay_record(relay, &unknown);
}

void recheck_before(struct recheck *recheck, const struct record *record, struct record_sink sink)
{
	bool is_fork = record->type == RECORD_FORK;
	uint32_t pid = is_fork ? record->parent.pid : record->pid;

	if (record->type == RECORD_LOST)
		recheck_doubt_all(recheck);
	if ((is_fork || record->type == RECORD_SAMPLE) && pid && pid != NO_PID &&
	    take_doubt(recheck, pid))
		describe(pid, &(struct relay){ sink, record, false });
	if (is_fork || (record->type == RECORD_COMM && (record->misc & MISC_COMM_EXEC)))
		take_doubt(recheck, record->pid);
}
