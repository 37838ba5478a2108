/* Tells the user what would make a result better. */
#ifndef REPORT_ADVICE_H
#define REPORT_ADVICE_H

#include "elf/dso.h"
#include "report/view/view.h"

/* Warns of the objects that cost a named profile the most, each with its share and the way out. */
void advise(const struct profile *profile, const struct dsos *dsos);

/* Warns of the first few objects that could not be read at all. */
void advise_of_problems(const struct dsos *dsos);

/* Warns of the first few objects that hold a frame without a name. */
void advise_of_unnamed(const struct profile *profile, const struct dsos *dsos);

/* Explains an empty result. FILTERED says that there were samples, but none was let through. */
void advise_of_no_samples(bool filtered, bool by_time);

#endif
