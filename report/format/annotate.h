/* One function's samples, line by line, beside its source. */
#ifndef REPORT_FORMAT_ANNOTATE_H
#define REPORT_FORMAT_ANNOTATE_H

#include "base/error.h"
#include "base/out.h"
#include "report/view/view.h"

/*
 * PROFILE must have lines and inlined calls. Time in a call that was inlined into FUNCTION goes
 * to the line of that call. SOURCE_DIR may be NULL. Fails if the function has no samples.
 */
bool annotate_write(struct out *out, const struct view *view, const struct profile *profile,
		    const char *function, const char *source_dir, struct error *error);

#endif
