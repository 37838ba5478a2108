#include "cmd/common/capture.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/common/start.h"
#include "cmd/common/words.h"
#include "event/perf/schedule.h"

enum {
	RING_LIMIT = 1 << 30,
	RING_PART = 4 /* of the budget */
};

static const char *flag_threads(const char *text, void *field)
{
	return strchr(text, '-') || flag_ranges(text, field) ? "single numbers such as 412,415"
							     : NULL;
}

const struct flag target_flags[] = {
	FLAG('a', "all-cpus", NO_VALUE, flag_true, struct target, all),
	FLAG('C', "cpu", VALUE, flag_ranges, struct target, cpus),
	FLAG('p', "pid", VALUE, flag_list, struct target, pids),
	FLAG('t', "tid", VALUE, flag_threads, struct target, tids),
	FLAG('D', "delay", VALUE, flag_milliseconds, struct target, delay),
	FLAG(0, "duration", VALUE, flag_seconds, struct target, duration),
	{ 0 },
};

static const char *flag_best_stacks(const char *text, void *field)
{
	enum call_graph *method = field;

	(void)text;
	if (*method == CALL_GRAPH_NONE)
		*method = CALL_GRAPH_BEST;
	return NULL;
}

static const char *flag_off_cpu(const char *text, void *field)
{
	*(bool *)field = true;
	return flag_best_stacks(text,
				&CONTAINER_OF(field, struct sample_options, off_cpu)->call_graph);
}

const char *flag_latency(const char *text, void *field)
{
	struct sample_options *sampling = field;

	sampling->latency = true;
	return flag_best_stacks(text, &sampling->call_graph);
}

static const char *flag_call_graph(const char *text, void *field)
{
	struct sample_options *sampling = CONTAINER_OF(field, struct sample_options, call_graph);
	char word[16];
	int32_t method = list_next(&text, word, sizeof(word)) ? word_index("fp,dwarf", word) : -1;

	sampling->call_graph = CALL_GRAPH_FP + MAX(method, 0);
	if (method < 0 || (list_next(&text, word, sizeof(word)) &&
			   (!method || flag_size(word, &sampling->stack_size) || *text ||
			    !sampling->stack_size || sampling->stack_size > STACK_COPY_LIMIT)))
		return "fp, dwarf or dwarf,BYTES with at most 65528 bytes";
	return NULL;
}

/* Pages, or a size with a unit, rounded up to a power of two. */
static const char *flag_ring(const char *text, void *field)
{
	uint64_t wanted, *size = field;

	if (parse_decimal(text, &wanted))
		wanted = MIN(wanted, RING_LIMIT) * (uint64_t)getpagesize();
	else if (flag_size(text, &wanted))
		wanted = 0;
	if (!wanted || wanted > RING_LIMIT)
		return "a number of pages, or a size such as 512K, up to 1G";
	for (*size = 1; *size < wanted;)
		*size *= 2;
	return NULL;
}

static const char *flag_sampler(const char *text, void *field)
{
	static const struct word samplers[] = { { "perf", SAMPLER_PERF },
						{ "poll", SAMPLER_POLL },
						{ 0 } };
	const struct word *word = word_find(samplers, text);

	if (word)
		*(enum sampler_choice *)field = word->value;
	return word ? NULL : "perf or poll";
}

static const char *flag_priority(const char *text, void *field)
{
	return flag_positive(text, field) || *(uint64_t *)field > HIGHEST_PRIORITY
		       ? "a priority from 1 to 99"
		       : NULL;
}

const struct flag sampling_flags[] = {
	FLAG('e', "event", VALUE, flag_list, struct sample_options, events),
	FLAG('F', "freq", VALUE, flag_positive, struct sample_options, rate),
	FLAG('c', "count", VALUE, flag_positive, struct sample_options, period),
	FLAG('g', "", NO_VALUE, flag_best_stacks, struct sample_options, call_graph),
	FLAG(0, "call-graph", VALUE, flag_call_graph, struct sample_options, call_graph),
	FLAG(0, "off-cpu", NO_VALUE, flag_off_cpu, struct sample_options, off_cpu),
	FLAG('m', "mmap-pages", VALUE, flag_ring, struct sample_options, ring_size),
	FLAG(0, "sampler", VALUE, flag_sampler, struct sample_options, sampler),
	FLAG('r', "realtime", VALUE, flag_priority, struct sample_options, realtime),
	{ 0 },
};

void target_settle(const struct command *command, struct target *target, char **words)
{
	target->command = *words ? words : NULL;
	target->boot = start_boot();
	if (target->all + !!target->pids + !!target->tids > 1)
		usage_error(command, "-a, -p and -t each choose what to measure; give one");
	if (!target->command && !target->all && !target->cpus && !target->pids && !target->tids)
		usage_error(command, "nothing to measure; give a command, -p PID or -a");
}

struct capture_request capture_describe(const struct command *command, const struct target *target,
					const struct sample_options *sampling, uint64_t budget)
{
	const char *conflict = sampling->latency ? schedule_conflict(target, sampling) : NULL;

	if (conflict)
		usage_error(command, "%s", conflict);
	if (sampling->off_cpu && target->cpus)
		usage_error(command, "--off-cpu follows threads from CPU to CPU; leave -C out");
	if (sampling->rate && sampling->period)
		usage_error(command, "-F and -c both set how often to sample; give one");
	return (struct capture_request){ target, sampling, .buffer_budget = budget / RING_PART,
					 .shows_progress = true };
}

uint64_t capture_budget_left(const struct live *live, uint64_t budget)
{
	return budget - MIN(live_buffer_bytes(live), budget / 2);
}

int capture_status(const struct target *target, const struct workload *workload,
		   const struct error *error)
{
	if (!error)
		return workload->status;
	command_failed(error);
	if (!target->command)
		return STATUS_FAILED;
	return workload->failed ? workload->status : STATUS_FAILED_WITH_COMMAND;
}
