/* The formats for a profile's threads, which have been related. docs/hangs.md shows them. */
#ifndef REPORT_FORMAT_THREADS_THREADS_H
#define REPORT_FORMAT_THREADS_THREADS_H

#include "report/view/label.h"
#include "report/view/view.h"

/* Each is false if memory ran out. */
bool threads_write_text(struct out *out, const struct view *view, const struct profile *profile);
bool threads_write_json(struct out *out, const struct view *view, const struct profile *profile);
bool threads_write_folded(struct out *out, const struct view *view, const struct profile *profile);

enum {
	KERNEL_NAME_LIMIT = 256
};

static inline const char *thread_text(const struct profile *profile, const struct thread *thread,
				      enum fact fact)
{
	return profile_string(profile, thread->facts[fact]);
}

#endif
