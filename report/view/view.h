/* What the user wants to see of a profile, and what that asks of counting and naming. */
#ifndef REPORT_VIEW_VIEW_H
#define REPORT_VIEW_VIEW_H

#include "base/terminal.h"
#include "report/profile.h"
#include "report/view/format.h"
#include "report/view/keys.h"

/* Percentages are held as millionths of the whole. */
enum {
	PERCENT = 10000,
	DEFAULT_TREE_THRESHOLD = PERCENT / 2
};

/* For an option whose default depends on the profile. */
enum choice {
	UNSAID,
	NO,
	YES
};

enum tree_shape {
	TREE_UNSAID,
	TREE_GRAPH,
	TREE_FRACTAL,
	TREE_FLAT,
	TREE_NONE
};

enum tree_key {
	TREE_BY_FUNCTION,
	TREE_BY_ADDRESS,
	TREE_BY_SRCLINE
};

struct tree_options {
	enum tree_shape shape;
	enum tree_key key;
	enum choice caller_first;
	uint64_t threshold;
};

enum range_kind {
	RANGE_ALL,
	RANGE_STAMPS, /* as `script` prints them; if too early for that, as the next kind */
	RANGE_SECONDS, /* from the first sample */
	RANGE_PERCENT,
};

/* In nanoseconds, or millionths of the capture. `to` is UINT64_MAX if it was left open. */
struct time_range {
	enum range_kind kind;
	uint64_t from, to;
};

struct view {
	const struct format *format;
	struct sort_keys keys;
	struct tree_options tree;
	enum choice children;
	bool show_samples;
	bool inlines;
	bool serial; /* wrap the pprof file in a frame */
	uint64_t max_bytes; /* of that file or frame; 0 for any number */
	bool full_paths; /* of source files */
	bool quiet; /* no headers */
	bool brief; /* only the top rows */
	bool summary; /* one screen in place of the table, if the profile suits that */
	struct terminal_size terminal; /* zeros unless a person reads the result on one */
	uint32_t row_limit; /* of `top` */
	uint64_t percent_limit;
	struct time_range time;
	const char *separator;
	const char *comms, *dsos, *symbols, *pids, *tids, *cpus; /* lists to keep; NULL for all */
};

HOT_INLINE bool view_has(const struct view *view, enum key key)
{
	return view->keys.set >> key & 1;
}

/* True if the result is rows by the sort keys, not stacks. */
HOT_INLINE bool view_is_table(const struct view *view)
{
	return view->format->is_table;
}

uint32_t view_detail(const struct view *view, bool has_stacks);
bool view_needs_stacks(const struct view *view);

/* True if two addresses of one function can look different. */
bool view_needs_addresses(const struct view *view);

/* True if they look different even where their frames are the same. */
bool view_shows_addresses(const struct view *view);

bool view_is_by_process(const struct view *view);

/* True if a context needs the name of its process beside that of its thread. */
bool view_needs_process(const struct view *view);

/* True if one result can follow another in the same output. */
bool view_can_repeat(const struct view *view);

/* True if the result is text in the layout of `perf report`. */
bool view_is_text(const struct view *view);
bool view_has_children(const struct view *view, const struct profile *profile);
bool view_has_trees(const struct view *view, const struct profile *profile);

/* True if the result is a summary: that needs time off the CPU, or the stacks of one event. */
bool view_has_summary(const struct view *view, const struct profile *profile);

/* Puts the key for contexts first, if the profile has time off the CPU and the key is missing. */
void view_add_activity(struct view *view, const struct profile *profile);

/* True if the filters on tasks and CPUs let CONTEXT through. */
bool view_admits(const struct view *view, const struct profile *profile,
		 const struct context *context);

/* Clears the fields that the view does not show of a capture, which may have time off the CPU. */
void view_narrow(const struct view *view, bool has_waits, struct context *context);

/* True if the filters on objects and symbols let STEP through. */
bool view_admits_step(const struct view *view, const struct profile *profile, struct step step);

/* The same for a stack: by any step, but without children by the innermost alone. */
bool view_admits_stack(const struct view *view, const struct profile *profile,
		       const struct step *steps, uint32_t depth);

/* True if the filters on objects and symbols let any sample through. */
bool view_admits_any(const struct view *view, const struct profile *profile);

/* The event that a format with room for only one shows: the first that has samples. */
uint32_t view_main_event(const struct profile *profile);

/* The least weight that is at least MILLIONTHS of TOTAL. */
uint64_t least_weight(uint64_t total, uint64_t millionths);

/* 0 if WHOLE is. */
double percent_of(uint64_t part, uint64_t whole);

#endif
