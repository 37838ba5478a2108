/* A capture from the running kernel, from starting the command to the last record. */
#ifndef EVENT_LIVE_H
#define EVENT_LIVE_H

#include "event/perf/merge.h"
#include "event/process/snapshot.h"
#include "event/process/workload.h"

struct live_request {
	const struct target *target;
	const struct sample_options *sampling;
	uint64_t ring_budget; /* for all rings together, unless the user chose a size */
	bool shows_progress;
	bool divert_output; /* of the command, to stderr */
	open_call *open; /* NULL for the running kernel's */
};

struct live {
	struct live_request request;
	struct recording recording;
	struct abilities abilities;
	struct workload workload;
	struct scope scope;
	struct cpu_events events;
	struct merge merge;
	struct module_list modules;
	struct recheck recheck;
	struct record_sink sink;
	uint32_t own_pid;
	uint64_t delivered_until; /* the time of the latest record handed over */
	uint64_t started, ended;
	uint64_t round_began; /* a round hands over all that happened before this */
	uint64_t fired; /* a bit for each event, modulo 64, that gave a sample */
	bool stopped; /* the sink has had enough */
};

/* Forks the command, held, and opens the events. live_close() is due even on failure. */
bool live_open(struct live *live, const struct live_request *request, struct error *error);

/* Describes what already runs to SINK, then lets the command go and starts sampling. */
bool live_start(struct live *live, struct record_sink sink, struct error *error);

/* Delivers records in order of time, with a RECORD_ROUND after each batch, until the end. */
void live_run(struct live *live);

/* The memory that the rings take. */
uint64_t live_ring_bytes(const struct live *live);

/* Ends the command if it still runs. `workload.status` is then final. */
void live_close(struct live *live);

#endif
