/* The board edition neither makes nor reads a capture with --latency. */
#include "report/latency/latency.h"

bool latency_takes(struct collector *collector, const struct record *record)
{
	(void)collector;
	(void)record;
	return false;
}

void latency_sample(struct collector *collector, const struct record *record,
		    enum activity activity)
{
	(void)collector;
	(void)record;
	(void)activity;
}

bool latency_finish(struct collector *collector)
{
	(void)collector;
	return false;
}

void latency_restart(struct latency *latency, bool forgotten)
{
	(void)latency;
	(void)forgotten;
}

void latency_free(struct latency *latency)
{
	(void)latency;
}
