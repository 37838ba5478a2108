/* A capture from the running kernel, from starting the command to the last record. */
#ifndef EVENT_LIVE_H
#define EVENT_LIVE_H

#include "event/process/workload.h"
#include "event/source.h"

struct live {
	struct capture_request request;
	struct recording recording;
	struct workload workload;
	struct scope scope;
	const struct sampler *sampler;
	struct sample_source *source; /* NULL while there is none */
	struct record_sink sink;
	uint64_t started, ended;
	uint64_t enabled_at; /* 0 until sampling is turned on */
	uint64_t round_began; /* a round hands over all that happened before this */
	bool enabled, is_realtime;
	bool stopped; /* the sink has had enough */
};

/* Forks the command, held, and opens the source. live_close() is due even on failure. */
bool live_open(struct live *live, const struct capture_request *request, struct error *error);

/* Describes what already runs to SINK, then lets the command go and starts sampling. */
bool live_start(struct live *live, struct record_sink sink, struct error *error);

/* Delivers records in order of time, with a RECORD_ROUND after each batch, until the end. */
void live_run(struct live *live);

/* The memory that the source's buffers take. */
uint64_t live_buffer_bytes(const struct live *live);

/* True while samples are being lost, and their number is not known yet. */
bool live_is_losing(const struct live *live);

/* Ends the command if it still runs. `workload.status` is then final. */
void live_close(struct live *live);

#endif
