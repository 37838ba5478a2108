#include "report/coverage.h"

void coverage_note(struct coverage *coverage, const struct recording *recording,
		   const struct record *record)
{
	bool is_sample = record->type == RECORD_SAMPLE;

	if (!record->time)
		return;
	if (!coverage->first && (recording_event(recording, 0)->attr.flags & ATTR_ENABLE_ON_EXEC))
		coverage->command = record->pid;
	if (!coverage->first && (is_sample || coverage->command))
		coverage->first = record->time;
	coverage->last = MAX(coverage->last, record->time);
	/* Only a capture of whole CPUs has the idle task, and one of waits has no quiet time. */
	if (coverage->command)
		coverage->is_whole |=
			record->type == RECORD_EXIT && record->tid == coverage->command;
	else if (is_sample)
		coverage->is_whole |= recording->off_cpu ||
				      (!record->pid && (record->misc & MODE_MASK) == MODE_KERNEL);
}

uint64_t coverage_duration(const struct coverage *coverage, const struct recording *recording)
{
	if (recording->duration || !coverage->is_whole)
		return recording->duration;
	return coverage->last - coverage->first;
}
