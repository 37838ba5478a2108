#include "event/perf/counters.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

struct open_counter {
	int fd;
	uint32_t event;
	uint64_t last[3]; /* the count, and the times enabled and running */
};

struct opening {
	struct counters *counters;
	const struct abilities *abilities;
	const struct scope *scope;
	struct event_attr attr;
	uint32_t event;
	bool found_target;
};

static bool is_unsupported(int cause)
{
	return cause == ENOENT || cause == ENODEV || cause == ENXIO || cause == EINVAL ||
	       cause == EOPNOTSUPP || cause == KERNEL_ENOTSUPP;
}

/* Gives the errno of a failure that must end the run, or 0. */
static int open_one(struct opening *opening, int32_t tid, int32_t cpu)
{
	struct open_counter counter = { abilities_open(opening->abilities, opening->attr, tid, cpu),
					opening->event,
					{ 0 } };
	int cause = -counter.fd;

	opening->found_target |= cause != ESRCH;
	if (counter.fd < 0)
		return is_unsupported(cause) || scope_can_do_without(opening->scope, cause) ? 0
											    : cause;
	if (array_append(&opening->counters->open, &counter, 1, sizeof(counter)))
		return 0;
	close(counter.fd);
	return ENOMEM;
}

static int open_on_cpu(struct opening *opening, int32_t cpu)
{
	const struct scope_thread *threads = opening->scope->threads.items;
	int cause = opening->scope->whole_cpus ? open_one(opening, -1, cpu) : 0;

	for (uint32_t i = 0; !cause && i < opening->scope->threads.count; i++)
		if (threads[i].measured)
			cause = open_one(opening, (int32_t)threads[i].tid, cpu);
	return cause;
}

static int open_event(struct opening *opening)
{
	char online[CPU_LIST_SIZE];
	const char *rest = online;
	uint64_t first, last;
	int cause = 0;

	if (!opening->scope->whole_cpus && !opening->scope->cpus)
		return open_on_cpu(opening, -1);
	cpus_read("online", online);
	while (ranges_next(&rest, &first, &last))
		for (uint32_t cpu = (uint32_t)first; !cause && cpu <= MIN(last, CPU_LIMIT); cpu++)
			if (scope_measures_cpu(opening->scope, cpu))
				cause = open_on_cpu(opening, (int32_t)cpu);
	return cause;
}

bool counters_open(struct counters *counters, const struct abilities *abilities,
		   const struct scope *scope, const struct recording *recording, bool at_exec,
		   struct error *error)
{
	struct opening opening = { .counters = counters, .abilities = abilities, .scope = scope };

	counters->unscaled = scope->cpus && !scope->whole_cpus;
	if (!scope->from_exec)
		abilities_allow_descriptors();
	for (; opening.event < recording->events.count; opening.event++) {
		const struct event *event = recording_event(recording, opening.event);
		int cause;

		opening.attr = event->attr;
		opening.attr.period = 0;
		opening.attr.read_format = READ_TIME_ENABLED | READ_TIME_RUNNING;
		opening.attr.flags = (event->attr.flags & ~ATTR_FREQ) | ATTR_DISABLED |
				     (at_exec ? ATTR_ENABLE_ON_EXEC : 0) |
				     (scope->inherit && !scope->whole_cpus ? ATTR_INHERIT : 0);
		cause = open_event(&opening);
		if (cause)
			return abilities_explain_scope(abilities, scope, event->name, cause, error);
	}
	return opening.found_target || abilities_explain_scope(abilities, scope, "", ESRCH, error);
}

void counters_enable(const struct counters *counters)
{
	for (uint32_t i = 0; i < counters->open.count; i++)
		ioctl(((const struct open_counter *)counters->open.items)[i].fd, IOCTL_ENABLE, 0);
}

void counters_read(struct counters *counters, struct reading *readings, uint32_t count)
{
	memset(readings, 0, count * sizeof(*readings));
	for (uint32_t i = 0; i < counters->open.count; i++) {
		struct open_counter *counter = (struct open_counter *)counters->open.items + i;
		struct reading *reading = &readings[counter->event];
		uint64_t now[3], counted, enabled, running;

		reading->supported = true;
		if (read(counter->fd, now, sizeof(now)) != sizeof(now))
			continue;
		counted = now[0] - counter->last[0];
		running = now[2] - counter->last[2];
		enabled = counters->unscaled ? running : now[1] - counter->last[1];
		memcpy(counter->last, now, sizeof(now));
		if (running && running < enabled)
			counted = (uint64_t)((double)counted * (double)enabled / (double)running);
		reading->count += counted;
		reading->enabled += enabled;
		reading->running += running;
	}
}

void counters_close(struct counters *counters)
{
	for (uint32_t i = 0; i < counters->open.count; i++)
		close(((const struct open_counter *)counters->open.items)[i].fd);
	array_free(&counters->open);
}
