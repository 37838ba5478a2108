/* The forms of a settled comparison; docs/diff.md describes them. */
#ifndef REPORT_FORMAT_DIFF_WRITE_H
#define REPORT_FORMAT_DIFF_WRITE_H

#include "base/out.h"
#include "report/format/diff/gate.h"

/* BRIEF leaves out all but the top rows. */
void diff_write_text(struct out *out, const struct diff *diff, bool brief);

void diff_write_json(struct out *out, const struct diff *diff, const struct gate *gate);

#endif
