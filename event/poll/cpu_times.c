#include "event/poll/cpu_times.h"

#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "event/poll/tell.h"

enum column {
	COLUMN_USER,
	COLUMN_NICE,
	COLUMN_SYSTEM,
	COLUMN_IDLE,
	COLUMN_IO_WAIT,
	COLUMN_IRQ,
	COLUMN_SOFTIRQ,
	COLUMN_COUNT
};

enum {
	MEMORY = 8, /* in readings, of the recent sums */
	NOISE_US = 5 * STAT_TICK_US /* between ticks of the CPUs and exact times of threads */
};

struct cpu_ticks {
	uint64_t columns[COLUMN_COUNT];
	bool is_known;
};

/* Gives the time that each column of a line such as "cpu0 5 0 3 ..." has gained. */
static bool read_gains(struct poller *poller, const char *line, uint32_t *cpu,
		       uint64_t gains[COLUMN_COUNT])
{
	struct array *all = &poller->cpu_times.cpus;
	uint64_t number, now[COLUMN_COUNT] = { 0 };
	struct cpu_ticks *before;
	bool was_known;

	if (!scan_decimal(&line, &number) || number >= CPU_LIMIT ||
	    !scope_measures_cpu(poller->base.scope, (uint32_t)number))
		return false;
	while (all->count <= number)
		if (!array_push(all, sizeof(*before)))
			return false;
	*cpu = (uint32_t)number;
	before = (struct cpu_ticks *)all->items + number;
	for (uint32_t i = 0; i < COLUMN_COUNT && skip_prefix(&line, " "); i++)
		scan_decimal(&line, &now[i]);
	/* The kernel moves time back and forth between these two. */
	now[COLUMN_IDLE] += now[COLUMN_IO_WAIT];
	for (uint32_t i = 0; i < COLUMN_COUNT; i++) {
		gains[i] = (now[i] - MIN(before->columns[i], now[i])) * STAT_TICK_US;
		before->columns[i] = MAX(before->columns[i], now[i]);
	}
	was_known = before->is_known;
	before->is_known = true;
	return was_known && poller->is_counting;
}

/* A thread is charged for the interrupts that it suffers, which must not be counted twice. */
static void estimate_overlap(struct cpu_times *times, uint64_t system, uint64_t interrupts)
{
	uint64_t overlap;

	times->recent_in_threads += times->in_threads - times->recent_in_threads / MEMORY;
	times->recent_system += system - times->recent_system / MEMORY;
	times->recent_interrupts += interrupts - times->recent_interrupts / MEMORY;
	times->in_threads = 0;
	overlap = times->recent_in_threads - MIN(times->recent_system, times->recent_in_threads);
	overlap = MIN(overlap, times->recent_interrupts);
	times->not_interrupts =
		CERTAIN - (uint32_t)(overlap * CERTAIN / MAX(times->recent_in_threads, 1));
}

void cpu_times_update(struct poller *poller)
{
	struct cpu_times *times = &poller->cpu_times;
	uint64_t gains[COLUMN_COUNT], busy = 0, system = 0, interrupts = 0, most = 0;
	struct owner owner = { NO_PID, NO_PID, 0 }, busiest = owner;
	struct lines lines;

	lines_init(&lines, file_open("/proc/stat", 0));
	if (lines.fd < 0)
		return;
	for (const char *line; (line = lines_next(&lines)) && skip_prefix(&line, "cpu");) {
		if (!read_gains(poller, line, &owner.cpu, gains))
			continue;
		tell_remark(poller, (struct owner){ 0, 0, owner.cpu }, REMARK_IDLE, DOING_KERNEL,
			    gains[COLUMN_IDLE]);
		tell_remark(poller, owner, REMARK_IRQ, DOING_KERNEL, gains[COLUMN_IRQ]);
		tell_remark(poller, owner, REMARK_SOFTIRQ, DOING_KERNEL, gains[COLUMN_SOFTIRQ]);
		gains[COLUMN_USER] += gains[COLUMN_NICE] + gains[COLUMN_SYSTEM];
		busiest = gains[COLUMN_USER] >= most ? owner : busiest;
		most = MAX(most, gains[COLUMN_USER]);
		busy += gains[COLUMN_USER];
		system += gains[COLUMN_SYSTEM];
		interrupts += gains[COLUMN_IRQ] + gains[COLUMN_SOFTIRQ];
	}
	close(lines.fd);
	estimate_overlap(times, system, interrupts);
	times->unexplained += (int64_t)busy;
	if (busy && times->unexplained > NOISE_US) {
		tell_mixed(poller, busiest, REMARK_UNSEEN, (uint64_t)times->unexplained - NOISE_US,
			   (uint32_t)(system * CERTAIN / busy));
		times->unexplained = NOISE_US;
	}
}
