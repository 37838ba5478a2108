/* Counts the samples of a capture into a profile, within a budget of memory. */
#ifndef REPORT_COLLECT_H
#define REPORT_COLLECT_H

#include "elf/kernel/copy.h"
#include "elf/kernel/irq_symbols.h"
#include "report/aggregator.h"
#include "report/coverage.h"
#include "report/view/view.h"
#include "report/waits.h"
#include "report/window.h"

struct collector {
	const struct view *view;
	struct session session;
	struct profile profile;
	struct stack *stack;
	struct aggregator aggregator;
	struct window window;
	struct coverage coverage;
	struct irq_symbols irq_symbols;
	struct kallsyms_copy kallsyms_copy;
	struct waits waits;
	struct latency *latency; /* NULL without --latency */
	uint64_t budget;
	uint64_t latest; /* the time that the capture has reached */
	bool imported; /* the profile was read whole, not counted */
};

/* BUDGET is for everything but the rings. collector_free() is due even on failure. */
bool collector_init(struct collector *collector, struct recording *recording,
		    const struct view *view, const struct search_paths *paths, uint64_t budget);
void collector_free(struct collector *collector);

struct record_sink collector_sink(struct collector *collector);

/* Completes the profile and names what the view will show. False without memory. */
bool collector_finish(struct collector *collector);

/* Empties the profile for the next window of a live capture. False without memory. */
bool collector_restart(struct collector *collector);

/* The same, but it also forgets the files and names that no running task has. */
bool collector_renew(struct collector *collector);

#endif
