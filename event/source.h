/*
 * What the loop of a live capture asks of a source of samples. Every source speaks in the records
 * of event/record.h, so nothing after it knows which one is at work.
 */
#ifndef EVENT_SOURCE_H
#define EVENT_SOURCE_H

#include "event/process/target.h"
#include "event/record.h"

enum {
	DEFAULT_RATE = 999,
	DEFAULT_STACK_COPY = 16 << 10,
	STACK_COPY_LIMIT = 65528,
	HIGHEST_PRIORITY = 99 /* of SCHED_FIFO */
};

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_BEST,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_KERNEL /* its part of the stack alone */
};

enum sampler_choice {
	SAMPLER_BEST, /* perf_event, or polling where that is missing or refused */
	SAMPLER_PERF,
	SAMPLER_POLL
};

/* As the command line gives it. Zero is the default for each. */
struct sample_options {
	const char *events; /* separated by commas */
	uint64_t rate, period;
	enum call_graph call_graph;
	enum sampler_choice sampler;
	uint64_t realtime; /* our own SCHED_FIFO priority */
	bool off_cpu, latency;
	bool is_watch; /* left running, so a slow CPU is to spend half as much on it */
	uint64_t stack_size; /* of the copy */
	uint64_t ring_size; /* bytes per CPU */
	bool data_maps; /* are wanted too: perf finds unwind tables only through them */
};

/* perf_event_open. Returns a descriptor, or a negative errno. */
typedef int open_call(const struct event_attr *attr, int32_t pid, int32_t cpu);

/* What is to be captured. */
struct capture_request {
	const struct target *target;
	const struct sample_options *sampling;
	uint64_t buffer_budget; /* for the source's buffers, unless the user chose a size */
	bool shows_progress;
	bool divert_output; /* of the command, to stderr */
	open_call *open; /* NULL for the running kernel's; tests put an old kernel's answers here */
};

/* The part of a source's state that the loop fills in. A source's own struct starts with it. */
struct sample_source {
	const struct capture_request *request;
	struct recording *recording;
	struct scope *scope;
	struct record_sink sink; /* false once it has had enough */
	const char
		*why; /* the usual source cannot be used; NULL unless this one stands in for it */
	uint64_t buffer_bytes; /* for the source to set: what it took of the budget */
	bool is_losing; /* the same: samples were dropped, and the next round is to say how many */
};

/* A kind of source. The calls come in the order in which they are listed. */
struct sampler {
	size_t state_size; /* that many zeroed bytes start with the struct sample_source */

	/* Adds the recording's events, and may narrow the scope. close() is due in any case. */
	bool (*open)(struct sample_source *source, struct error *error);

	/* Gives the sink the names and maps of what already runs. */
	void (*describe)(struct sample_source *source);

	void (*enable)(struct sample_source *source, bool on);

	/* Returns when there is much to deliver, a signal comes or TIMEOUT nanoseconds pass. */
	void (*wait)(struct sample_source *source, uint64_t timeout);

	/* Gives the sink records in order of time. Until the LAST call, the latest may wait. */
	void (*deliver)(struct sample_source *source, bool last);

	void (*close)(struct sample_source *source);
};

#endif
