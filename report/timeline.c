#include "report/timeline.h"

#include <string.h>

#include "base/text.h"
#include "event/process/procfs.h"

/* One program's time in one process. What a child did before its first exec counts towards it. */
struct life {
	uint64_t start, end; /* 0 while it runs */
	uint32_t pid, parent;
	uint64_t cpu; /* the weight of its threads' samples */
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

/* A process is still sampled for a moment after its exit, while its memory is freed. */
static void add_sample(struct timeline *timeline, const struct record *record)
{
	struct life *lives = timeline->lives.items;
	uint32_t at = timeline->last_sampled;

	if (at >= timeline->lives.count || lives[at].pid != record->pid || lives[at].end)
		for (at = timeline->lives.count; at-- && lives[at].pid != record->pid;)
			;
	if (at >= timeline->lives.count)
		return;
	lives[at].cpu += record->sample.period;
	timeline->last_sampled = at;
}

static bool take_record(void *context, const struct record *record)
{
	struct timeline *timeline = context;

	timeline->now = MAX(timeline->now, record->time);
	if (record->type == RECORD_SAMPLE && record->pid && !record->event)
		add_sample(timeline, record);
	else if (record->time && record->pid == record->tid)
		note(timeline, record);
	return timeline->next.take(timeline->next.context, record);
}

struct record_sink timeline_sink(struct timeline *timeline, struct record_sink next)
{
	timeline->next = next;
	return (struct record_sink){ take_record, timeline };
}

/* A daemon goes on, and init lasts as long as all that it starts. */
static bool is_step(const struct life *life)
{
	return life->end && life->pid != 1;
}

/* What a life cost the boot: the time of a step, else only CPU time. */
static uint64_t cost_of(const struct timeline *timeline, const struct life *life)
{
	return is_step(life) ? life->end - life->start : timeline->has_cpu_times ? life->cpu : 0;
}

/* How many lives cost more than this one, counted up to LIMIT. */
static uint32_t rank_of(const struct timeline *timeline, const struct life *life, uint32_t limit)
{
	const struct life *lives = timeline->lives.items;
	uint64_t cost = cost_of(timeline, life);
	uint32_t rank = 0;

	for (uint32_t i = 0; i < timeline->lives.count && rank < limit; i++)
		rank += cost_of(timeline, &lives[i]) + (&lives[i] < life) > cost;
	return rank;
}

static void write_seconds(struct out *out, bool is_known, uint64_t time)
{
	out_printf(out, is_known ? " %8.3f" : "        -", (double)time / NS_PER_SECOND);
}

static void write_life(const struct timeline *timeline, const struct life *life, struct out *out)
{
	out_char(out, '#');
	write_seconds(out, true, life->start);
	write_seconds(out, life->end != 0, life->end);
	write_seconds(out, true, (life->end ? life->end : timeline->now) - life->start);
	write_seconds(out, timeline->has_cpu_times, life->cpu);
	out_printf(out, " %7u %7u  ", life->pid, life->parent);
	out_name(out, life->comm);
}

void timeline_write(const struct timeline *timeline, uint32_t count, struct out *out)
{
	const struct life *lives = timeline->lives.items, *longest = NULL;
	bool is_whole = count >= timeline->lives.count;

	for (uint32_t i = 0; i < timeline->lives.count; i++)
		if (is_step(&lives[i]) &&
		    (!longest || cost_of(timeline, &lives[i]) > cost_of(timeline, longest)))
			longest = &lives[i];
	out_printf(out,
		   is_whole ? "#\n# Processes" : "#\n# The %u longest of the %u processes above",
		   count, timeline->lives.count);
	out_string(out, ", in seconds since the kernel started\n"
			"#    Start      End Duration      CPU     Pid  Parent  Command\n");
	for (uint32_t i = 0; i < timeline->lives.count; i++) {
		if (!is_whole && rank_of(timeline, &lives[i], count) >= count)
			continue;
		write_life(timeline, &lives[i], out);
		out_string(out, &lives[i] == longest ? " *longest\n" : "\n");
	}
	if (timeline->left_out && is_whole)
		out_printf(out, "# %u more, the shortest-lived, are left out\n",
			   timeline->left_out);
}

void timeline_free(struct timeline *timeline)
{
	array_free(&timeline->lives);
}
