/* Tells the user what would make a result better. */
#ifndef REPORT_ADVICE_H
#define REPORT_ADVICE_H

#include "report/session.h"
#include "report/view/view.h"

/* Warns of the objects that cost a named profile the most, each with its share and the way out. */
void advise(const struct profile *profile, const struct session *session);

/* Warns of the worst few objects in which the stacks of many of SAMPLES end early. */
void advise_of_cuts(const struct session *session, uint64_t samples);

/* Warns, and gives true, if enough of ALL stacks were CUT because they overflowed their copy. */
bool advise_of_small_copy(uint64_t cut, uint64_t all);

/* Warns if the kernel refused to go on sampling a program. */
void advise_of_detached(const struct session *session);

/* Warns of the worst few objects that could not be read, or leave many of SAMPLES unnamed. */
void advise_of_problems(const struct dsos *dsos, uint64_t samples);

/* Warns of the first few objects that hold a frame without a name. */
void advise_of_unnamed(const struct profile *profile, const struct dsos *dsos);

/* Explains an empty result. FILTERED says that there were samples, but none was let through. */
void advise_of_no_samples(const struct session *session, bool filtered, bool by_time);

#endif
