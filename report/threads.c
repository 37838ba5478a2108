#include "report/threads.h"

#include <string.h>

const struct fact_kind fact_kinds[FACT_COUNT] = {
	[FACT_TID] = { "tid", false },
	[FACT_PID] = { "pid", false },
	[FACT_COMM] = { "comm", true },
	[FACT_PROCESS] = { "process", true },
	[FACT_STATE] = { "thread_state", true },
	[FACT_CALL] = { "syscall", true },
	[FACT_KERNEL] = { "kernel_stack", true },
	[FACT_MUTEX] = { "mutex", true },
	[FACT_OWNER] = { "owner", false },
	[FACT_OWNER_GONE] = { "owner_exited", false },
	[FACT_SIGNAL] = { "signal", true },
	[FACT_CAUSE] = { "signal_cause", true },
	[FACT_ADDRESS] = { "fault_address", true },
	[FACT_SENDER] = { "sender", false },
	[FACT_OMITTED] = { "omitted_frames", false },
	[FACT_WHY_CUT] = { "why_cut", true },
};

bool threads_add(struct threads *threads, const uint32_t facts[FACT_COUNT],
		 const uint32_t *locations, uint32_t depth)
{
	struct thread *thread;
	uint32_t stack = 0;

	if (!threads->all.item_size)
		*threads = (struct threads){ TABLE_OF(struct thread, facts[FACT_PID]),
					     TABLE_OF_KEYS(struct link) };
	while (depth--) {
		stack = table_intern(&threads->links, &(struct link){ stack, locations[depth] }) +
			1;
		if (!stack)
			return false;
	}
	thread = table_get(&threads->all, facts);
	if (!thread)
		return false;
	memcpy(thread->facts, facts, sizeof(thread->facts));
	thread->stack = stack;
	return true;
}

struct thread *threads_owner(const struct threads *threads, const struct thread *thread)
{
	uint32_t index = table_find(&threads->all, &thread->facts[FACT_OWNER]);

	return thread->facts[FACT_OWNER] && !thread->facts[FACT_OWNER_GONE] && index != TABLE_NONE
		       ? threads_at(threads, index)
		       : NULL;
}

static bool find_alike(struct threads *threads)
{
	struct group {
		uint32_t facts[FACT_COUNT - FACT_STATE], stack;
		uint32_t last;
	};
	struct table groups = TABLE_OF(struct group, last);
	struct group key, *group = &key;

	for (uint32_t i = 0; group && i < threads->all.count; i++) {
		struct thread *thread = threads_at(threads, i);

		memcpy(key.facts, thread->facts + FACT_STATE, sizeof(key.facts));
		key.stack = thread->stack;
		group = table_get(&groups, &key);
		thread->follows_alike = group && group->last;
		if (thread->follows_alike)
			threads_at(threads, group->last - 1)->next_alike = i + 1;
		if (group)
			group->last = i + 1;
	}
	table_free(&groups);
	return group != NULL;
}

/* Each walk leaves its own mark, above every thread's number. One that meets it has gone round. */
static void find_cycles(struct threads *threads)
{
	uint32_t count = threads->all.count;

	for (uint32_t i = 0; i < count; i++) {
		struct thread *thread = threads_at(threads, i);
		uint32_t mark = count + 1 + i, leader;

		for (; thread && !thread->cycle; thread = threads_owner(threads, thread))
			thread->cycle = mark;
		leader = thread ? (uint32_t)(thread - threads_at(threads, 0)) + 1 : 0;
		for (; thread && thread->cycle == mark; thread = threads_owner(threads, thread))
			thread->cycle = leader;
	}
	for (uint32_t i = 0; i < count; i++)
		if (threads_at(threads, i)->cycle > count)
			threads_at(threads, i)->cycle = 0;
}

bool threads_relate(struct threads *threads)
{
	find_cycles(threads);
	return find_alike(threads);
}

void threads_free(struct threads *threads)
{
	table_free(&threads->all);
	table_free(&threads->links);
}
