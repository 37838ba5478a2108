/* Fits a named profile into a number of bytes. Totals stay exact. */
#ifndef REPORT_SHRINK_H
#define REPORT_SHRINK_H

#include "base/bytes.h"
#include "report/view/view.h"

/*
 * Encodes the profile into FILE in the view's format, with as little detail given up as LIMIT
 * allows. *SHRUNK says whether any was. False if memory ran out, which FILE's `failed` shows, or
 * nothing fits.
 */
bool shrink_to_fit(struct profile *profile, const struct view *view, uint64_t limit,
		   struct bytes *file, bool *shrunk);

#endif
