/*
 * Makes a profile smaller as if its stacks had been sampled less often: fewer of them stay, whole,
 * and each stands for more. Corrections keep every self count as it was.
 */
#ifndef REPORT_THIN_H
#define REPORT_THIN_H

#include "report/profile.h"

/*
 * Of the stacks that have fewer than LEAST samples, keeps about one for every LEAST samples. The
 * same profile gives the same result. False, with nothing done, without memory.
 */
bool thin_stacks(struct profile *profile, uint64_t least);

/* The same for when no samples are waiting. It takes longer, and keeps more shares close. */
bool thin_stacks_with_care(struct profile *profile, uint64_t least);

#endif
