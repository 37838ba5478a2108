/* The forms of a settled comparison; docs/diff.md describes them. */
#ifndef REPORT_FORMAT_DIFF_WRITE_H
#define REPORT_FORMAT_DIFF_WRITE_H

#include "base/out.h"
#include "report/format/diff/gate.h"

/* A terminal, which has COLUMNS, gets only the top rows, with short names. Others pass 0. */
void diff_write_text(struct out *out, const struct diff *diff, uint32_t columns);

void diff_write_json(struct out *out, const struct diff *diff, const struct gate *gate);

#endif
