#include "event/perf/recheck.h"

#include "event/process/snapshot.h"

/* At this many, all are doubted again, so that a long capture does not grow. */
enum {
	SEEN_LIMIT = 16384
};

enum standing {
	DOUBTED,
	DUE, /* its maps are forgotten */
	TRUSTED
};

struct seen {
	uint32_t pid, standing;
};

/* Passes a snapshot on as if it had been taken at some time. */
struct relay {
	struct record_sink sink;
	uint64_t time;
	bool has_maps;
};

void recheck_doubt_all(struct recheck *recheck)
{
	recheck_free(recheck);
	recheck->seen = TABLE_OF(struct seen, standing);
}

static void set_standing(struct recheck *recheck, uint32_t pid, enum standing standing)
{
	struct seen *seen = table_get(&recheck->seen, &pid);

	if (seen)
		seen->standing = standing;
	recheck->has_due |= standing == DUE;
}

static enum standing standing_of(struct recheck *recheck, uint32_t pid)
{
	const struct seen *seen = table_get(&recheck->seen, &pid);

	return seen ? seen->standing : DOUBTED;
}

uint32_t recheck_note(struct recheck *recheck, const struct record *record)
{
	bool is_fork = record->type == RECORD_FORK;
	uint32_t pid = is_fork ? record->parent.pid : record->pid;
	enum standing standing;

	if (!recheck->seen.item_size || !pid || pid == NO_PID)
		return 0;
	if (recheck->seen.count >= SEEN_LIMIT)
		recheck_doubt_all(recheck);
	if (record->type == RECORD_COMM && (record->misc & MISC_COMM_EXEC))
		set_standing(recheck, pid, TRUSTED);
	if (!is_fork && record->type != RECORD_SAMPLE)
		return 0;
	standing = standing_of(recheck, pid);
	/* A child gets its parent's maps, and any doubt about them. */
	if (is_fork)
		set_standing(recheck, record->pid, standing);
	return standing == DOUBTED ? pid : 0;
}

static bool relay_record(void *context, const struct record *record)
{
	struct relay *relay = context;
	struct record dated = *record;

	dated.time = relay->time;
	relay->has_maps |= record->type == RECORD_MMAP2;
	return relay->sink.take(relay->sink.context, &dated);
}

void recheck_describe(struct recheck *recheck, uint32_t pid, uint64_t time, bool up_to_date)
{
	struct record unknown = { .type = RECORD_MMAP2, .misc = MODE_USER, .pid = pid, .tid = pid };
	struct relay relay = { recheck->sink, time, false };
	bool is_forgotten = standing_of(recheck, pid) == DUE;

	set_standing(recheck, pid, up_to_date ? TRUSTED : DUE);
	if (up_to_date)
		snapshot_process(pid, (struct record_sink){ relay_record, &relay });
	if (relay.has_maps || is_forgotten)
		return;
	unknown.mapping = (struct mapping){ .size = BIT(63), .path = "[lost]" };
	relay_record(&relay, &unknown);
}

void recheck_catch_up(struct recheck *recheck, uint64_t time)
{
	for (uint32_t i = 0; i < recheck->seen.count; i++) {
		const struct seen *seen = table_at(&recheck->seen, i);

		if (seen->standing == DUE)
			recheck_describe(recheck, seen->pid, time, true);
	}
	recheck->has_due = false;
}

void recheck_free(struct recheck *recheck)
{
	table_free(&recheck->seen);
}
