#include "event/perf/pace.h"

#include "base/clock.h"

/* Long enough for a governor to raise the clock, and for a busy system to leave us one trial. */
#define LONGEST_MEASUREMENT (20 * NS_PER_MS)

/* Instructions for a sample, the kernel's and ours, as counted on armv7 under 30 frames. */
enum {
	COST_WITHOUT_STACK = 7500,
	COST_WITH_CHAIN = 12000,
	COST_WITH_COPY = 25000
};

enum {
	SHARE_PERMILLE = 40, /* of the CPU, for samples; the rest of the 5% is for waking up */
	RATE_STEP = 50, /* so that a board gets the same rate each time */
	FEWEST_TRIALS = 10,
	TRIAL_TURNS = 25000,
	INSTRUCTIONS_PER_TURN = 6
};

uint32_t pace_rate(uint32_t speed, enum call_graph call_graph, uint32_t events)
{
	bool copies = call_graph == CALL_GRAPH_BEST || call_graph == CALL_GRAPH_DWARF;
	uint32_t cost = copies ? COST_WITH_COPY : call_graph ? COST_WITH_CHAIN : COST_WITHOUT_STACK;
	uint64_t rate = (uint64_t)speed * SHARE_PERMILLE * 1000 / cost / events;

	/* One short of a round number keeps out of step with a program's timers. */
	return (uint32_t)MIN(MAX(rate - rate % RATE_STEP, LOWEST_DEFAULT_RATE + 1),
			     DEFAULT_RATE + 1) -
	       1;
}

/*
 * The steps of a turn do not wait for each other, so a large core, which takes several at once,
 * counts as fast even at its lowest clock.
 */
static void run_trial(void)
{
	uint32_t a = 0, b = 0, c = 0, d = 0, turn = TRIAL_TURNS;

	do {
		a += turn;
		b ^= turn;
		c -= turn;
		d |= turn;
		__asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d) : : "memory");
	} while (--turn);
}

/* Other work can only make a trial slower, so the best one counts. */
uint32_t pace_measure_rate(enum call_graph call_graph, uint32_t events)
{
	uint64_t spent = 0, best = UINT64_MAX;
	uint32_t rate;

	do {
		uint64_t began = clock_ns(CLOCK_MONOTONIC), took;

		run_trial();
		took = clock_ns(CLOCK_MONOTONIC) - began + 1;
		best = MIN(best, took);
		/* A trial that was kept from the CPU does not use up the time for the others. */
		spent += MIN(best, LONGEST_MEASUREMENT / FEWEST_TRIALS);
		rate = pace_rate((uint32_t)(NS_PER_US * TRIAL_TURNS * INSTRUCTIONS_PER_TURN / best),
				 call_graph, events);
	} while (rate < DEFAULT_RATE && spent < LONGEST_MEASUREMENT);
	return rate;
}
