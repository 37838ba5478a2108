/* What a form of output needs of a profile, and what it can do. report/format/ has one of each. */
#ifndef REPORT_VIEW_FORMAT_H
#define REPORT_VIEW_FORMAT_H

#include "base/out.h"
#include "report/profile.h"

struct view;

struct format {
	const char *name; /* for --format */
	uint32_t detail; /* DETAIL_ flags that it needs whatever the options */
	uint32_t default_limit; /* of --percent-limit, in millionths */

	bool is_table; /* rows by the sort keys, not stacks */
	bool is_text; /* for a person: has call trees, and a header that tells of lost samples */
	bool is_capture; /* `report` reads it back, so it keeps what any later view may ask for */
	bool holds_one_event;
	bool takes_limit; /* --percent-limit */
	bool can_repeat; /* one result can follow another in the same output */

	/* A format has one of these two. This one is false if memory ran out. */
	bool (*write)(struct out *out, const struct view *view, const struct profile *profile);

	/*
	 * For a binary file, which --max-bytes can shrink: replaces the contents of FILE. False if
	 * that would take more than LIMIT bytes, or if memory ran out, which FILE's `failed` shows.
	 */
	bool (*encode)(struct bytes *file, const struct view *view, const struct profile *profile,
		       uint64_t limit);

	/* Like `write`, for the profile that `stacks` makes. NULL if the format has no such form.
	 */
	bool (*write_threads)(struct out *out, const struct view *view,
			      const struct profile *profile);
};

#endif
