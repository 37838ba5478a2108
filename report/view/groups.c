#include "report/view/groups.h"

#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "base/text.h"

enum {
	BRIEF_PART = 200, /* of the capture: a group with less time explains nothing */
	IDLE_PART = 50 /* a thread idles if all but this part of its time is plain waiting */
};

/* One thread. Where threads have no numbers, all of one name that start in one function. */
struct member {
	uint32_t comm, tid;
	struct label known_by;
	uint32_t group;
	struct label root;
	uint64_t root_weight; /* of the stack that `root` is from */
	uint64_t spent[SPENT_COUNT], total;
};

static struct member key_of(const struct trail *trail)
{
	struct member key = { .comm = trail->context->comm, .tid = trail->context->tid };

	if (key.tid == UINT32_MAX)
		key.known_by = trail->root;
	return key;
}

enum spent trail_spent(const struct trail *trail)
{
	if (trail->context->activity == ACTIVITY_OFF_CPU)
		return trail->is_stalled ? SPENT_STALLED : SPENT_WAITING;
	return trail->context->activity == ACTIVITY_PREEMPTED ? SPENT_PREEMPTED : SPENT_RUNNING;
}

static bool add_count(struct thread_groups *groups, const struct trails *trails,
		      const struct count *count)
{
	struct trail trail = trail_of(trails, count);
	struct member key = key_of(&trail), *member;

	if (count->is_correction || trail.is_idle || trail.context->event)
		return true;
	member = table_get(&groups->members, &key);
	if (!member)
		return false;
	member->spent[trail_spent(&trail)] += count->weight;
	member->total += count->weight;
	if (trail.root.kind != LABEL_OBJECT && count->weight > member->root_weight) {
		member->root = trail.root;
		member->root_weight = count->weight;
	}
	return true;
}

static bool join_group(struct thread_groups *groups, const struct profile *profile,
		       struct member *member)
{
	const char *name = profile_string(profile, member->comm);
	struct thread_group *group,
		key = { .root = member->root,
			.is_idle = member->total - member->spent[SPENT_WAITING] <
				   member->total / IDLE_PART };
	size_t length = strnlen(name, sizeof(key.stem) - 1);

	while (length && strchr("0123456789", name[length - 1]))
		length--;
	memcpy(key.stem, name, length);
	member->group = table_intern(&groups->groups, &key);
	if (member->group == TABLE_NONE)
		return false;
	group = thread_group_at(groups, member->group);
	group->comm = !group->total || group->comm == member->comm ? member->comm : 0;
	group->threads += member->tid != UINT32_MAX;
	group->total += member->total;
	for (enum spent spent = 0; spent < SPENT_COUNT; spent++)
		group->spent[spent] += member->spent[spent];
	return true;
}

static int busiest_first(const void *left, const void *right, const void *context)
{
	const struct thread_group *a = thread_group_at(context, *(const uint32_t *)left);
	const struct thread_group *b = thread_group_at(context, *(const uint32_t *)right);
	uint64_t brief = ((const struct thread_groups *)context)->brief;
	int order = COMPARE(a->total < brief, b->total < brief);

	if (!order)
		order = COMPARE(a->is_idle, b->is_idle);
	if (!order)
		order = COMPARE(b->total - b->spent[SPENT_WAITING],
				a->total - a->spent[SPENT_WAITING]);
	return order ? order : strcmp(a->stem, b->stem);
}

bool thread_groups_build(struct thread_groups *groups, const struct trails *trails)
{
	const struct profile *profile = trails->profile;

	*groups = (struct thread_groups){ TABLE_OF(struct member, group),
					  TABLE_OF(struct thread_group, comm), NULL,
					  profile->duration / BRIEF_PART };
	for (uint32_t i = 0; i < profile->counts.count; i++)
		if (!add_count(groups, trails, profile_count_at(profile, i)))
			return false;
	for (uint32_t i = 0; i < groups->members.count; i++)
		if (!join_group(groups, profile, table_at(&groups->members, i)))
			return false;
	groups->order = calloc((size_t)groups->groups.count + 1, sizeof(*groups->order));
	if (!groups->order)
		return false;
	for (uint32_t i = 0; i < groups->groups.count; i++)
		groups->order[i] = i;
	sort(groups->order, groups->groups.count, sizeof(*groups->order), busiest_first, groups);
	return true;
}

void thread_groups_free(struct thread_groups *groups)
{
	table_free(&groups->members);
	table_free(&groups->groups);
	free(groups->order);
}

uint32_t thread_groups_find(const struct thread_groups *groups, const struct trail *trail)
{
	struct member key = key_of(trail);
	uint32_t index = table_find(&groups->members, &key);

	if (index == TABLE_NONE || trail->context->event)
		return TABLE_NONE;
	return ((const struct member *)table_at(&groups->members, index))->group;
}
