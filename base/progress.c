#include "base/progress.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/out.h"

#define FIRST_DELAY NS_PER_SECOND
#define PAUSE (NS_PER_SECOND / 2)

/* The cursor goes back to the start of the line, so that any message covers it. */
void progress_update(struct progress *progress, uint64_t done, uint64_t total)
{
	struct out out;
	uint64_t now;

	if (!progress->step)
		return;
	now = clock_ns(CLOCK_MONOTONIC);
	if (!progress->started) {
		progress->started = now;
		progress->due = isatty(STDERR_FILENO) ? now + FIRST_DELAY : UINT64_MAX;
	}
	if (now < progress->due)
		return;
	progress->due = now + PAUSE;
	out_init(&out, STDERR_FILENO);
	out_printf(&out, "prof: %s: %u%s\r", progress->step,
		   (uint32_t)(total ? 100 * MIN(done, total) / total
				    : (now - progress->started) / NS_PER_SECOND),
		   total ? "%" : " s");
	progress->shown = (int32_t)out.total;
	out_flush(&out);
}

void progress_end(struct progress *progress)
{
	struct out out;

	out_init(&out, STDERR_FILENO);
	if (progress->shown)
		out_printf(&out, "%*s\r", progress->shown, "");
	out_flush(&out);
	*progress = (struct progress){ 0 };
}
