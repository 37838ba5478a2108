#include "report/format/pprof/delays.h"

enum {
	BYTES_PER_THREAD =
		128 /* of a limit on the file's size, so that they take about a quarter */
};

static void write_delay(struct writer *writer, const struct delay *delay, enum pprof_field field)
{
	const uint64_t numbers[] = { delay->pid,	  delay->tid,	delay->cpu,
				     delay->length,	  delay->at,	delay->was_preempted,
				     delay->is_open,	  delay->count, delay->median,
				     delay->percentile_99 };

	put_string(writer, DELAY_COMM, delay->comm);
	for (uint32_t i = 0; i < ARRAY_SIZE(numbers); i++)
		put(writer, DELAY_PID + i, numbers[i]);
	pprof_emit(writer, field);
}

void pprof_write_delays(struct writer *writer)
{
	const struct delays *delays = &writer->profile->delays;

	if (!delays->coverage)
		return;
	put(writer, DELAYS_COVERAGE, delays->coverage);
	put(writer, DELAYS_GAPS, delays->gaps);
	pprof_emit(writer, PROFILE_DELAYS);
	for (uint32_t i = 0; i < delays->worst.count; i++)
		write_delay(writer, delay_at(&delays->worst, i), PROFILE_DELAY);
	for (uint32_t i = 0; i < MIN(delays->threads.count, writer->limit / BYTES_PER_THREAD); i++)
		write_delay(writer, delay_at(&delays->threads, i), PROFILE_DELAY_THREAD);
}

bool pprof_read_delays(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers numbers = proto_read_numbers(field->contents);
	struct delays *delays = &reading->profile->delays;

	if (reading->version) {
		delays->coverage =
			(enum delay_coverage)MIN(numbers.low[DELAYS_COVERAGE], DELAYS_ALL);
		delays->gaps = numbers.low[DELAYS_GAPS];
	}
	return true;
}

bool pprof_read_delay(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers numbers = proto_read_numbers(field->contents);
	struct delays *delays = &reading->profile->delays;
	bool is_thread = field->number == PROFILE_DELAY_THREAD;
	struct delay delay = { .length = numbers.low[DELAY_LENGTH],
			       .at = numbers.low[DELAY_AT],
			       .count = numbers.low[DELAY_COUNT],
			       .median = numbers.low[DELAY_MEDIAN],
			       .percentile_99 = numbers.low[DELAY_PERCENTILE_99],
			       .comm = string_at(reading, numbers.low[DELAY_COMM]),
			       .pid = (uint32_t)numbers.low[DELAY_PID],
			       .tid = (uint32_t)numbers.low[DELAY_TID],
			       .cpu = (uint32_t)numbers.low[DELAY_CPU],
			       .was_preempted = numbers.low[DELAY_WAS_PREEMPTED],
			       .is_open = numbers.low[DELAY_IS_OPEN] };
	struct context context = {
		.comm = delay.comm, .pid = delay.pid, .tid = delay.tid, .cpu = delay.cpu
	};

	if (!delays->coverage || (!is_thread && reading->delay_count == WORST_DELAYS))
		return true;
	reading->delay_count += !is_thread;
	if (!view_admits(reading->view, reading->profile, &context))
		return true;
	if (!is_thread)
		reading->delay_numbers[reading->delay_count] = (uint8_t)(delays->worst.count + 1);
	return have_memory(reading, array_append(is_thread ? &delays->threads : &delays->worst,
						 &delay, 1, sizeof(delay)));
}
