#include "event/trace/sched.h"

#include <string.h>

#include "base/text.h"

/* In prev_state. The bit for a preempted thread lies above these, and has moved several times. */
enum {
	SLEEPING_STATES = 0xff,
	OLD_PARKED_STATE = 0x200 /* from Linux 3.9 to 4.13 */
};

/* From the end of a line such as "field:pid_t pid; offset:24; size:4;", with tabs. */
static struct sched_field find_field(const char *format, const char *name)
{
	uint64_t offset, size;
	char key[32];

	text_format(key, sizeof(key), " %s;\toffset:", name);
	format = strstr(format, key);
	if (format && skip_prefix(&format, key) && scan_decimal(&format, &offset) &&
	    skip_prefix(&format, ";\tsize:") && scan_decimal(&format, &size) &&
	    offset <= UINT16_MAX && (size == 4 || size == 8))
		return (struct sched_field){ (uint16_t)offset, (uint16_t)size };
	return (struct sched_field){ 0 };
}

static bool read_fields(struct sched_layout *layout, const struct recording *recording,
			const struct record *record, uint32_t *values)
{
	const char *names =
		record->event == SWITCH_EVENT ? "prev_pid,next_pid,prev_state" : "pid,target_cpu";
	const char *format = recording_event(recording, record->event)->format;
	struct sched_field *fields = layout->fields[record->event - SWITCH_EVENT];
	struct reader in = reader_of(record->sample.raw, recording->big_endian);
	uint32_t count = record->event == SWITCH_EVENT ? 3 : 2;
	char name[16];

	for (uint32_t i = 0;
	     format && !fields[count - 1].size && list_next(&names, name, sizeof(name)); i++)
		fields[i] = find_field(format, name);
	for (uint32_t i = 0; i < count; i++) {
		if (!fields[i].size)
			return false;
		reader_seek(&in, fields[i].offset);
		values[i] = (uint32_t)read_sized(&in, fields[i].size);
	}
	return reader_ok(&in);
}

static bool is_preempted(const struct recording *recording, uint32_t state)
{
	/* Before it meant parked, this was the bit for preemption, which the print fmt shows. */
	if (state == OLD_PARKED_STATE)
		return strstr(recording_event(recording, SWITCH_EVENT)->format, "& 512 ? \"+\"");
	return !(state & SLEEPING_STATES);
}

bool sched_decode(struct sched_layout *layout, const struct recording *recording,
		  const struct record *record, struct sched_change *change)
{
	uint32_t values[SCHED_FIELD_LIMIT] = { 0 };

	*change = (struct sched_change){ NO_PID, NO_PID, NO_PID, NO_CPU, false };
	if (record->type == RECORD_SWITCH_CPU_WIDE) {
		*(record->misc & MISC_SWITCH_OUT ? &change->leaving : &change->arriving) =
			record->tid;
		change->is_preempted = record->misc & MISC_SWITCH_PREEMPTED;
		return true;
	}
	if (record->event - SWITCH_EVENT >= SCHED_EVENT_COUNT ||
	    !read_fields(layout, recording, record, values))
		return false;
	if (record->event == SWITCH_EVENT) {
		change->leaving = values[0];
		change->arriving = values[1];
		change->is_preempted = is_preempted(recording, values[2]);
	} else {
		change->woken = values[0];
		change->woken_cpu = values[1];
	}
	return true;
}
