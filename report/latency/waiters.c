#include "report/latency/waiters.h"

#include <stdlib.h>

#include "base/sort.h"
#include "event/record.h"

static int compare_tid(const void *key, const struct tree_node *node)
{
	return COMPARE(*(const uint64_t *)key,
		       CONST_CONTAINER_OF(node, struct waiter, node)->who.tid);
}

struct waiter *waiters_from(const struct waiters *waiters, uint64_t tid)
{
	return (struct waiter *)tree_first_from(waiters->by_tid, &tid, compare_tid);
}

struct waiter *waiters_find(const struct waiters *waiters, uint32_t tid)
{
	return (struct waiter *)tree_find(waiters->by_tid, &(uint64_t){ tid }, compare_tid);
}

struct waiter *waiters_get(struct waiters *waiters, uint32_t tid)
{
	struct waiter *waiter = waiters_find(waiters, tid);

	if (waiter || !(waiter = calloc(1, sizeof(*waiter))))
		return waiter;
	waiter->who.tid = tid;
	tree_insert(&waiters->by_tid, &waiter->node, &(uint64_t){ tid }, compare_tid);
	return waiter;
}

/* Adds COUNT waits, of which this is the LONGEST. False without memory. */
static bool add_to_tally(struct waiter *waiter, const struct delay *longest, uint64_t count)
{
	if (!waiter->histogram && !(waiter->histogram = calloc(1, sizeof(*waiter->histogram))))
		return false;
	count += waiter->longest.count;
	if (longest->length >= waiter->longest.length)
		waiter->longest = *longest;
	waiter->longest.count = count;
	return true;
}

void waiters_count(struct waiters *waiters, struct waiter *waiter)
{
	bool is_first = !waiter->histogram && waiters->histograms_left;
	struct waiter *owner = waiter->histogram || is_first ? waiter : &waiters->others;

	if (!add_to_tally(owner, &waiter->wait, 1))
		return;
	waiters->histograms_left -= is_first;
	histogram_add(owner->histogram, waiter->wait.length);
}

struct waiter *waiters_exit(struct waiters *waiters, struct waiter *waiter)
{
	struct waiter **least = waiters->exited, *old;

	if (waiter->has_exited)
		return NULL;
	for (struct waiter **at = least; *least && at < waiters->exited + EXITED_WAITERS; at++)
		if (!*at || (*at)->longest.length < (*least)->longest.length)
			least = at;
	old = *least;
	*least = waiter;
	waiter->has_exited = true;
	return old;
}

static void empty_tally(struct waiters *waiters, struct waiter *waiter)
{
	waiters->histograms_left += waiter->histogram && waiter != &waiters->others;
	free(waiter->histogram);
	waiter->histogram = NULL;
	waiter->longest = (struct delay){ 0 };
}

void waiters_remove(struct waiters *waiters, struct waiter *waiter)
{
	if (waiter->histogram &&
	    add_to_tally(&waiters->others, &waiter->longest, waiter->longest.count))
		histogram_merge(waiters->others.histogram, waiter->histogram);
	for (uint32_t i = 0; i < EXITED_WAITERS; i++)
		if (waiters->exited[i] == waiter)
			waiters->exited[i] = NULL;
	empty_tally(waiters, waiter);
	tree_remove(&waiters->by_tid, &(uint64_t){ waiter->who.tid }, compare_tid);
	free(waiter);
}

static bool report(const struct waiter *waiter, const struct runner *who, struct profile *profile)
{
	struct delay row = waiter->longest;

	if (!waiter->histogram)
		return true;
	row.comm = strings_add(&profile->strings, who->comm);
	row.pid = who->pid;
	row.tid = who->tid;
	row.median = histogram_percentile(waiter->histogram, 50, row.length);
	row.percentile_99 = histogram_percentile(waiter->histogram, 99, row.length);
	return array_append(&profile->delays.threads, &row, 1, sizeof(row));
}

static int longest_first(const void *left, const void *right, const void *context)
{
	const struct delay *a = left, *b = right;

	(void)context;
	return a->length != b->length ? COMPARE(b->length, a->length) : COMPARE(a->tid, b->tid);
}

bool waiters_report(const struct waiters *waiters, struct profile *profile)
{
	static const struct runner others = { NO_PID, NO_PID, "[others]" };
	struct array *rows = &profile->delays.threads;
	bool ok = report(&waiters->others, &others, profile);

	for (const struct waiter *waiter = waiters_from(waiters, 0); ok && waiter;
	     waiter = waiters_from(waiters, waiter->who.tid + 1ULL))
		ok = report(waiter, &waiter->who, profile);
	sort(rows->items, rows->count, sizeof(struct delay), longest_first, NULL);
	return ok;
}

void waiters_restart(struct waiters *waiters)
{
	empty_tally(waiters, &waiters->others);
	for (struct waiter *waiter = waiters_from(waiters, 0); waiter;
	     waiter = waiters_from(waiters, waiter->who.tid + 1ULL))
		empty_tally(waiters, waiter);
}

void waiters_free(struct waiters *waiters)
{
	waiters_restart(waiters);
	while (waiters->by_tid)
		waiters_remove(waiters, (struct waiter *)waiters->by_tid);
}
