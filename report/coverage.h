/*
 * How long a capture took, for a file that does not say. Its records show that only if they reach
 * from one end to the other: a target that sleeps leaves none.
 */
#ifndef REPORT_COVERAGE_H
#define REPORT_COVERAGE_H

#include "event/record.h"

/* A zeroed struct has seen nothing. */
struct coverage {
	uint64_t first, last;
	uint32_t command; /* the pid whose exec began the capture, or 0 */
	bool is_whole;
};

void coverage_note(struct coverage *coverage, const struct recording *recording,
		   const struct record *record);

/* In nanoseconds; 0 if it is not known. */
uint64_t coverage_duration(const struct coverage *coverage, const struct recording *recording);

#endif
