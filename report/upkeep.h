/*
 * What a live session does between two rounds so as to harm nothing: it lets go of the files that
 * no process maps any longer, which would keep a file system full or busy, and forgets old maps.
 */
#ifndef REPORT_UPKEEP_H
#define REPORT_UPKEEP_H

#include "report/session.h"

/* True if some DSOs are now USE_LEAVING. The caller takes what it needs, then lets them go. */
bool upkeep_round(struct session *session);

void upkeep_let_go(struct session *session);

#endif
