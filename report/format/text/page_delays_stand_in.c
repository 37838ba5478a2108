/* No profile of the board edition has waits for a CPU. */
#include "report/format/text/page_delays.h"

bool page_write_delays(struct out *out, const struct view *view, const struct profile *profile)
{
	(void)out;
	(void)view;
	(void)profile;
	return true;
}
