/* Prints samples one after another, in the layout of `perf script`. */
#ifndef REPORT_SCRIPT_H
#define REPORT_SCRIPT_H

#include "base/out.h"
#include "report/stack.h"
#include "report/view/view.h"
#include "report/window.h"

enum field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	FIELD_IP = 1 << 7,
	FIELD_SYM = 1 << 8,
	FIELD_SYMOFF = 1 << 9,
	FIELD_DSO = 1 << 10,
	FIELD_SRCLINE = 1 << 11,
	FIELD_TRACE = 1 << 12,
	DEFAULT_FIELDS = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_PERIOD |
			 FIELD_EVENT | FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_TRACE
};

struct script_options {
	uint32_t fields;
	bool hide_stacks;
	bool nanoseconds;
};

/* Samples are held back in batches, so that each file is read once for many of them. */
struct script {
	const struct script_options *options;
	const struct view *view; /* for its filters, and how it shows lines */
	struct out *out;
	struct session session;
	struct profile profile; /* counts nothing, but remembers the names of locations */
	struct stack *stack;
	struct window window;
	struct array samples, places, raws; /* the last holds the data of tracepoints */
	uint32_t named; /* the locations before this one have been looked up */
	uint64_t batch_size, budget;
	uint64_t admitted; /* samples that the filters of tasks and time let through */
	bool sampled, printed; /* at least one sample was */
	bool failed; /* memory ran out */
};

/* script_free() is due even on failure. */
bool script_init(struct script *script, struct recording *recording,
		 const struct script_options *options, const struct view *view,
		 const struct search_paths *paths, uint64_t budget, struct out *out);
void script_free(struct script *script);

struct record_sink script_sink(struct script *script);

/* Prints what was held back. False if memory has run out. */
bool script_flush(struct script *script);

#endif
