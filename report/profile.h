/*
 * A counted profile. While sampling it holds only numbers: each stack is a path in a prefix tree
 * of (object, offset) locations. Names are attached to the locations when a result is due.
 */
#ifndef REPORT_PROFILE_H
#define REPORT_PROFILE_H

#include "base/array.h"
#include "base/dso_identity.h"
#include "base/strings.h"
#include "report/delays.h"
#include "report/threads.h"

enum {
	STACK_LIMIT = 1024, /* frames of one sample; a deeper stack is marked as cut */
	STEP_LIMIT = 4096 /* the same with inlined calls */
};

/* How much a location stands for. All but the first come of saving memory. */
enum grain {
	GRAIN_ADDRESS, /* of a caller, the last byte of its call */
	GRAIN_FUNCTION, /* anywhere in the function that starts at the offset */
	GRAIN_OBJECT, /* anywhere in the object */
	GRAIN_MARKER, /* no code, but a remark on the stack */
};

struct location {
	uint64_t offset;
	uint32_t object : 30, grain : 2;
	uint32_t frame; /* the innermost; 0 while its function is unknown */
};

/* The locations that every profile starts with. */
enum marker {
	MARKER_PRUNED, /* names what was too rare to keep */
	MARKER_CUT, /* the root of a stack that ended early */
	MARKER_COUNT
};

/* What a thread or CPU was doing. Where the view does not ask, all time on a CPU is the first. */
enum activity {
	ACTIVITY_ON_CPU,
	ACTIVITY_USER,
	ACTIVITY_KERNEL,
	ACTIVITY_SOFTIRQ,
	ACTIVITY_IRQ,
	ACTIVITY_IDLE,
	ACTIVITY_OFF_CPU,
	ACTIVITY_PREEMPTED, /* off the CPU, though ready to run */
	ACTIVITY_COUNT
};

const char *activity_name(enum activity activity);

HOT_INLINE bool activity_is_off_cpu(enum activity activity)
{
	return activity >= ACTIVITY_OFF_CPU;
}

/* Whose samples they are. Fields that the view has no use for are left 0. */
struct context {
	uint32_t event;
	uint32_t comm; /* a string */
	uint32_t pid, tid, cpu;
	uint32_t process; /* a string: the first thread's name, if that differs from `comm` */
	uint32_t activity;
	uint32_t delay; /* which of the worst, from 1; the other fields then stay whatever the view
			 */
};

/* A chain of callers. A parent always comes before its children. */
struct path {
	uint32_t parent; /* TABLE_NONE at the root, */
	uint32_t location; /* where this is a context */
};

/*
 * The samples at one location, reached by one path. Once stacks have been thinned, theirs are
 * estimates, and a correction holds what those of its location lack, or by wrapping around what
 * they have too many. It has no callers, and is for sums by location: it is no stack.
 */
struct count {
	uint32_t path;
	uint32_t location : 31, is_correction : 1;
	uint64_t samples, weight;
};

/* The objects that every profile starts with. */
enum {
	OBJECT_UNKNOWN,
	OBJECT_KERNEL
};

struct object {
	struct dso_identity identity; /* only its kind, unless with DETAIL_IDENTITY */
	uint64_t code_offset; /* where the mapping of a file's code starts in it */
	uint32_t name; /* a string */
	uint32_t path; /* a string; 0 unless the view asks for it */
	bool is_kernel;
	bool has_dwarf; /* known only if lines or inlined calls were looked up */
	bool is_unknown; /* its offsets are addresses that lay in no mapping */
};

enum function_flag {
	FUNCTION_KERNEL = 1,
	FUNCTION_INLINED = 2,
	FUNCTION_MARKER = 4,
	FUNCTION_UNNAMED = 8 /* only its start is known */
};

struct function {
	uint64_t start; /* 0 if inlined */
	uint32_t name, object_name; /* strings */
	uint32_t flags, unused;
};

struct source_line {
	uint32_t file; /* a string */
	uint32_t line;
};

/* One function at a location. Frames and sources count from 1, so that 0 can mean none. */
struct frame {
	uint32_t function, source;
	uint32_t outer; /* the frame that it was inlined into */
};

/* All samples of an event, also those that a filter left out. Shares are weights. */
struct totals {
	const char *name;
	bool is_clock; /* weights are nanoseconds */
	uint64_t samples, weight;
	uint64_t kernel, idle, off_cpu, unsampled; /* the rest is user code */
	uint64_t cut, cut_by_copy; /* the second is part of the first */
	uint64_t thinned; /* the stacks of this much are estimates */
	uint64_t unplaced; /* there was no memory to say where */
};

enum {
	RECENT_PATH_BITS = 11
};

struct profile {
	struct table locations, contexts, paths, counts;
	struct table functions, sources, frames;
	struct array objects, events; /* of struct object and struct totals */
	struct threads threads; /* empty unless `stacks` made the profile */
	struct delays delays;
	struct strings strings;
	uint64_t budget; /* for the first four tables, in bytes */
	uint64_t lost, throttles;
	uint64_t unwound; /* the stacks that were taken, where samples stand for time in waits */
	uint64_t duration; /* of the capture or its window, in nanoseconds; 0 if unknown */
	uint64_t window_from, window_to; /* nanoseconds into the capture; zeros for all of it */
	uint32_t machine, release; /* strings, as uname gives them; with DETAIL_IDENTITY */
	uint32_t count_unit; /* the weight that a folded count stands for; 0 for one sample */
	uint32_t detail; /* what was looked up, as DETAIL_ flags */
	bool has_stacks;
	/* Paths by a hash of their keys. Each is checked before use, so none has to be kept true.
	 */
	uint32_t recent_paths[1 << RECENT_PATH_BITS];
};

/* What can be looked up for a location. */
enum detail {
	DETAIL_SYMBOLS = 1,
	DETAIL_PATHS = 2,
	DETAIL_LINES = 4,
	DETAIL_INLINES = 8,
	DETAIL_SYMBOLS_FOR_LINES = 16, /* symbols only where there is no line */
	DETAIL_IDENTITY = 32, /* what another machine needs to find the files */
	DETAIL_STARTS = 64 /* of the functions that have no symbol; needs DETAIL_SYMBOLS */
};

/* One function of a stack. */
struct step {
	uint32_t location, frame;
};

bool profile_init(struct profile *profile, uint64_t budget);
void profile_free(struct profile *profile);

/* Forgets all but the strings and the budget. */
bool profile_restart(struct profile *profile);

/* Grows the tables, within the budget, until any stack of DEPTH fits. */
bool profile_make_room(struct profile *profile, uint32_t depth);

/* The entry for a stack of locations, innermost first; a new one is zero. Needs the room. */
struct count *profile_count(struct profile *profile, const struct context *context,
			    const uint32_t *stack, uint32_t depth);

/* The same for the correction of a location. */
struct count *profile_correction(struct profile *profile, const struct context *context,
				 uint32_t location);

/* The same for the locations themselves, at least one, which are added if they are new. */
struct count *profile_count_keys(struct profile *profile, const struct context *context,
				 const struct location *keys, uint32_t depth);

/* Frees the memory that only counting needs. */
void profile_settle(struct profile *profile);

/* Gives a location its next frame inward. False without memory. */
bool profile_add_frame(struct profile *profile, struct location *location,
		       const struct function *function, const struct source_line *source);

/* Writes COUNT's stack, innermost first, to STEPS, which holds STEP_LIMIT. Gives the depth. */
uint32_t profile_steps(const struct profile *profile, const struct count *count, struct step *steps,
		       uint32_t *context);

/* The same for a thread's user stack. */
uint32_t profile_thread_steps(const struct profile *profile, const struct thread *thread,
			      struct step *steps);

/* The weight of an event's samples that lost callers, or their address, to save memory. */
uint64_t profile_pruned(const struct profile *profile, uint32_t event);

HOT_INLINE struct location *profile_location(const struct profile *profile, uint32_t index)
{
	return (struct location *)profile->locations.items + index;
}

HOT_INLINE struct context *profile_context(const struct profile *profile, uint32_t index)
{
	return (struct context *)profile->contexts.items + index;
}

HOT_INLINE struct path *profile_path(const struct profile *profile, uint32_t index)
{
	return (struct path *)profile->paths.items + index;
}

HOT_INLINE struct count *profile_count_at(const struct profile *profile, uint32_t index)
{
	return (struct count *)profile->counts.items + index;
}

HOT_INLINE struct object *profile_object(const struct profile *profile, uint32_t index)
{
	return (struct object *)profile->objects.items + index;
}

HOT_INLINE struct totals *profile_event(const struct profile *profile, uint32_t index)
{
	return (struct totals *)profile->events.items + index;
}

HOT_INLINE struct function *profile_function(const struct profile *profile, uint32_t index)
{
	return (struct function *)profile->functions.items + index;
}

HOT_INLINE struct frame *profile_frame(const struct profile *profile, uint32_t number)
{
	return (struct frame *)profile->frames.items + number - 1;
}

HOT_INLINE struct source_line *profile_source(const struct profile *profile, uint32_t number)
{
	return (struct source_line *)profile->sources.items + number - 1;
}

HOT_INLINE const char *profile_string(const struct profile *profile, uint32_t number)
{
	return strings_get(&profile->strings, number);
}

static inline bool profile_is_named(const struct profile *profile, const struct location *location)
{
	return location->frame &&
	       !(profile_function(profile, profile_frame(profile, location->frame)->function)
			 ->flags &
		 FUNCTION_UNNAMED);
}

/* What a count adds to a share. Where there is a count_unit, samples differ in their weight. */
static inline uint64_t profile_amount(const struct profile *profile, const struct count *count)
{
	return profile->count_unit ? count->weight : count->samples;
}

/* The weight of all that was neither idle nor off the CPU. */
static inline uint64_t totals_busy(const struct totals *totals)
{
	return totals->weight - totals->idle - totals->off_cpu;
}

#endif
