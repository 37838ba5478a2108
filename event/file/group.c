#include "event/file/group.h"

static const struct event_attr *attr_of(const struct group *group)
{
	return &recording_event(group->recording, group->leader->event)->attr;
}

static void skip_times(struct reader *in, uint64_t format)
{
	reader_skip(in,
		    (format & READ_TIME_ENABLED ? 8 : 0) + (format & READ_TIME_RUNNING ? 8 : 0));
}

bool group_start(struct group *group, const struct recording *recording,
		 const struct record *record, struct table *counts)
{
	uint64_t format;

	if (record->type != RECORD_SAMPLE || !record->sample.counts.size)
		return false;
	*group = (struct group){ recording, record, counts,
				 reader_of(record->sample.counts, recording->big_endian), false };
	format = attr_of(group)->read_format;
	if (format & READ_GROUP) {
		read_u64(&group->in);
		skip_times(&group->in, format);
	}
	return format & READ_ID;
}

static struct group_count read_count(struct group *group)
{
	const struct event_attr *attr = attr_of(group);
	struct group_count count = { .tid = attr->flags & ATTR_INHERIT ? group->leader->tid : 0,
				     .value = read_u64(&group->in) };

	if (!(attr->read_format & READ_GROUP))
		skip_times(&group->in, attr->read_format);
	count.id = read_u64(&group->in);
	if (attr->read_format & READ_LOST)
		read_u64(&group->in);
	return count;
}

bool group_next(struct group *group, struct record *member)
{
	while (reader_left(&group->in)) {
		struct group_count now = read_count(group), *last;
		uint32_t event = recording_find_id(group->recording, now.id);
		uint64_t growth;

		if (event == TABLE_NONE)
			continue;
		last = table_get(group->counts, &now);
		group->out_of_memory = !last;
		if (!last)
			return false;
		/* A count that has fallen is that of a new thread with an old number. */
		growth = now.value - (now.value < last->value ? 0 : last->value);
		last->value = now.value;
		if (!growth)
			continue;
		*member = *group->leader;
		member->bytes = (struct span){ 0 };
		member->event = event;
		member->id = now.id;
		member->sample.period = growth;
		if (event != group->leader->event)
			member->sample.raw = (struct span){ 0 };
		return true;
	}
	return false;
}
