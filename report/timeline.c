#include "report/timeline.h"

#include <string.h>

#include "base/text.h"
#include "event/process/procfs.h"

/* One program's time in one process. What a child did before its first exec counts towards it. */
struct life {
	uint64_t start, end; /* 0 while it runs */
	uint32_t pid, parent;
	bool has_own_program;
	char comm[COMM_SIZE];
};

static struct life *find_running(const struct timeline *timeline, uint32_t pid)
{
	struct life *lives = timeline->lives.items;

	for (uint32_t i = timeline->lives.count; i--;)
		if (lives[i].pid == pid)
			return lives[i].end ? NULL : &lives[i];
	return NULL;
}

static void drop_shortest(struct timeline *timeline)
{
	struct life *lives = timeline->lives.items;
	uint32_t shortest = --timeline->lives.count;
	uint64_t least = UINT64_MAX;

	for (uint32_t i = 0; i < TIMELINE_LIMIT; i++)
		if (lives[i].end && lives[i].end - lives[i].start < least) {
			least = lives[i].end - lives[i].start;
			shortest = i;
		}
	memmove(lives + shortest, lives + shortest + 1,
		(timeline->lives.count - shortest) * sizeof(*lives));
	timeline->left_out++;
}

static void begin_life(struct timeline *timeline, struct life life, const char *comm)
{
	text_format(life.comm, sizeof(life.comm), "%s", comm);
	if (timeline->lives.count == TIMELINE_LIMIT)
		drop_shortest(timeline);
	timeline->left_out += !array_append(&timeline->lives, &life, 1, sizeof(life));
}

static void on_comm(struct timeline *timeline, const struct record *record)
{
	struct life *life = find_running(timeline, record->pid);
	bool is_exec = record->misc & MISC_COMM_EXEC;

	if (life && !(is_exec && life->has_own_program)) {
		text_format(life->comm, sizeof(life->comm), "%s", record->comm);
		life->has_own_program |= is_exec;
	} else if (life || record->pid == 1) {
		if (life)
			life->end = record->time;
		begin_life(timeline,
			   (struct life){ record->time, 0, record->pid, life ? life->parent : 0,
					  .has_own_program = true },
			   record->comm);
	}
}

static void note(struct timeline *timeline, const struct record *record)
{
	struct life *life;

	if (record->type == RECORD_COMM) {
		on_comm(timeline, record);
	} else if (record->type == RECORD_FORK) {
		life = find_running(timeline, record->parent.pid);
		begin_life(
			timeline,
			(struct life){ record->time, 0, record->pid, .parent = record->parent.pid },
			life ? life->comm : "?");
	} else if (record->type == RECORD_EXIT && (life = find_running(timeline, record->pid))) {
		life->end = record->time;
	}
}

static bool take_record(void *context, const struct record *record)
{
	struct timeline *timeline = context;

	if (record->time && record->pid == record->tid)
		note(timeline, record);
	return timeline->next.take(timeline->next.context, record);
}

struct record_sink timeline_sink(struct timeline *timeline, struct record_sink next)
{
	timeline->next = next;
	return (struct record_sink){ take_record, timeline };
}

void timeline_write(const struct timeline *timeline, struct out *out)
{
	const struct life *lives = timeline->lives.items;

	out_string(out, "#\n# Processes, in seconds since the kernel started\n"
			"#    Start       End     Pid  Parent  Command\n");
	for (uint32_t i = 0; i < timeline->lives.count; i++) {
		out_printf(out, "# %8.3f", (double)lives[i].start / NS_PER_SECOND);
		out_printf(out, lives[i].end ? " %9.3f" : "         -",
			   (double)lives[i].end / NS_PER_SECOND);
		out_printf(out, " %7u %7u  ", lives[i].pid, lives[i].parent);
		out_name(out, lives[i].comm);
		out_char(out, '\n');
	}
	if (timeline->left_out)
		out_printf(out, "# %u more, the shortest-lived, are left out\n",
			   timeline->left_out);
}

void timeline_free(struct timeline *timeline)
{
	array_free(&timeline->lives);
}
