/* The rate that this CPU can afford, for when the user names none. */
#ifndef EVENT_PERF_PACE_H
#define EVENT_PERF_PACE_H

#include "event/source.h"

enum {
	LOWEST_DEFAULT_RATE = 99
};

/*
 * The rate at which each of EVENTS may sample, from LOWEST_DEFAULT_RATE to DEFAULT_RATE, so that a
 * CPU of SPEED instructions a microsecond is slowed by no more than 5%.
 */
uint32_t pace_rate(uint32_t speed, enum call_graph call_graph, uint32_t events);

/* The same for this CPU. It takes some microseconds where that is fast, and else 20 ms. */
uint32_t pace_measure_rate(enum call_graph call_graph, uint32_t events);

#endif
