#include "event/recording.h"

#include "base/clock.h"
#include "event/names.h"

void recording_init(struct recording *recording)
{
	*recording = (struct recording){
		.ids = TABLE_OF(struct event_id, event),
		.files = TABLE_OF(struct recorded_file, mode),
		.big_endian = HOST_BIG_ENDIAN,
	};
}

void recording_free(struct recording *recording)
{
	array_free(&recording->events);
	table_free(&recording->ids);
	table_free(&recording->files);
	strings_free(&recording->paths);
	arena_free(&recording->arena);
}

struct event *recording_add_event(struct recording *recording, const struct event_attr *attr)
{
	char text[EVENT_NAME_LIMIT];
	const char *name = arena_string(&recording->arena, event_describe(attr, text));
	const struct event_attr *first;
	struct event *event = NULL;

	if (name && recording->events.count < EVENT_LIMIT)
		event = array_push(&recording->events, sizeof(*event));
	if (!event)
		return NULL;
	*event = (struct event){ .attr = *attr, .name = name };
	first = &recording_event(recording, 0)->attr;
	recording->times_alike =
		(recording->times_alike || first == &event->attr) &&
		!((attr->sample_type ^ first->sample_type) & (SAMPLE_IP | TRAILER_FIELDS)) &&
		!((attr->flags ^ first->flags) & ATTR_SAMPLE_ID_ALL);
	return event;
}

bool recording_has_frame_pointer_chains(const struct recording *recording)
{
	for (uint32_t i = 0; i < recording->events.count; i++) {
		const struct event_attr *attr = &recording_event(recording, i)->attr;

		if ((attr->sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)) ==
			    SAMPLE_CALLCHAIN &&
		    attr->max_stack != UNWOUND_STACK_LIMIT)
			return true;
	}
	return false;
}

bool recording_is_monotonic(const struct recording *recording)
{
	return (recording_event(recording, 0)->attr.flags & ATTR_USE_CLOCKID) != 0;
}

bool recording_add_id(struct recording *recording, uint64_t id, uint32_t event)
{
	struct event_id *entry = table_get(&recording->ids, &id);

	if (entry)
		entry->event = event;
	return entry != NULL;
}

uint32_t recording_find_id(const struct recording *recording, uint64_t id)
{
	uint32_t index = table_find(&recording->ids, &id);

	if (index == TABLE_NONE)
		return TABLE_NONE;
	return ((const struct event_id *)table_at(&recording->ids, index))->event;
}

uint64_t recording_first_id(const struct recording *recording, uint32_t event)
{
	const struct event_id *ids = recording->ids.items;

	for (uint32_t i = 0; i < recording->ids.count; i++)
		if (ids[i].event == event)
			return ids[i].id;
	return 0;
}

bool recording_add_file(struct recording *recording, const char *path, enum cpu_mode mode,
			const struct build_id *build_id)
{
	uint32_t key = strings_add(&recording->paths, path);
	struct recorded_file *file = key ? table_get(&recording->files, &key) : NULL;

	if (file)
		*file = (struct recorded_file){ key, mode, *build_id };
	return file || !*path;
}

struct build_id recording_build_id(struct recording *recording, const char *path)
{
	uint32_t key = recording->files.count ? strings_add(&recording->paths, path) : 0;
	uint32_t index = table_find(&recording->files, &key);

	if (index == TABLE_NONE)
		return (struct build_id){ 0 };
	return ((const struct recorded_file *)table_at(&recording->files, index))->build_id;
}

/* Big-endian compilers fill bit fields from the top, but keep the order inside a field. */
static uint64_t mirror_flags(uint64_t flags)
{
	uint64_t mirrored = 0;

	for (uint32_t i = 0; i < 64; i++)
		mirrored |= (flags >> i & 1) << (63 - i);
	return mirrored;
}

static uint64_t swap_precise_bits(uint64_t flags)
{
	uint64_t precise = flags >> ATTR_PRECISE_SHIFT & 3;

	return precise == 1 || precise == 2 ? flags ^ 3ULL << ATTR_PRECISE_SHIFT : flags;
}

struct event_attr attr_read(struct reader in)
{
	struct event_attr attr = { .type = read_u32(&in), .size = sizeof(attr) };

	/* Fields that an older, shorter attribute lacks read as zero. */
	read_u32(&in);
	attr.config = read_u64(&in);
	attr.period = read_u64(&in);
	attr.sample_type = read_u64(&in);
	attr.read_format = read_u64(&in);
	attr.flags = read_u64(&in);
	if (in.swap != HOST_BIG_ENDIAN)
		attr.flags = swap_precise_bits(mirror_flags(attr.flags));
	attr.wakeup = read_u32(&in);
	attr.breakpoint_type = read_u32(&in);
	attr.config1 = read_u64(&in);
	attr.config2 = read_u64(&in);
	attr.branch_sample_type = read_u64(&in);
	attr.user_registers = read_u64(&in);
	attr.user_stack_size = read_u32(&in);
	attr.clock = (int32_t)read_u32(&in);
	attr.interrupt_registers = read_u64(&in);
	attr.aux_watermark = read_u32(&in);
	attr.max_stack = read_u16(&in);
	return attr;
}

struct event_attr attr_for_host(const struct event_attr *attr)
{
	struct event_attr host = *attr;

	host.size = sizeof(host);
	if (HOST_BIG_ENDIAN)
		host.flags = mirror_flags(swap_precise_bits(host.flags));
	return host;
}

/* A clock has no use for config1 and config2, so a file of ours says in them how it was made. */
#define NOTE_POLLED 1
#define NOTE_LATENCY_SHIFT 1 /* two bits */

void recording_take_notes(struct recording *recording, struct event_attr *attr)
{
	if (!attr_is_clock(attr) || attr->config2 >> 32 != NOTES_MARK >> 32)
		return;
	recording->polled = attr->config2 & NOTE_POLLED;
	recording->latency = attr->config2 >> NOTE_LATENCY_SHIFT & 3;
	recording->count_unit = (uint32_t)attr->config1;
	attr->config1 = attr->config2 = 0;
}

struct event_attr attr_for_file(const struct recording *recording, uint32_t event)
{
	struct event_attr attr = recording_event(recording, event)->attr;

	if (!event && (recording->count_unit || recording->latency)) {
		attr.config1 = recording->count_unit;
		attr.config2 = NOTES_MARK | (recording->polled ? NOTE_POLLED : 0) |
			       recording->latency << NOTE_LATENCY_SHIFT;
	}
	if (recording->stores_chains) {
		attr.sample_type &= ~(SAMPLE_REGS_USER | SAMPLE_STACK_USER);
		attr.flags &= ~ATTR_EXCLUDE_CALLCHAIN_USER;
		attr.user_registers = attr.user_stack_size = 0;
		attr.max_stack = UNWOUND_STACK_LIMIT;
	}
	return attr_for_host(&attr);
}

struct event_attr attr_for_switches(void)
{
	return (struct event_attr){ .type = TYPE_SOFTWARE,
				    .config = SOFTWARE_CONTEXT_SWITCHES,
				    .period = 1,
				    .flags = ATTR_CONTEXT_SWITCH };
}

uint64_t attr_period(const struct event_attr *attr)
{
	uint64_t period = MAX(attr->period, 1);

	if (attr->flags & ATTR_FREQ)
		return attr_is_clock(attr) ? MAX(NS_PER_SECOND / period, 1) : 1;
	return period;
}

bool attr_is_clock(const struct event_attr *attr)
{
	return attr->type == TYPE_SOFTWARE && attr->config <= SOFTWARE_TASK_CLOCK;
}
