/* The table of the forms that a named profile can be written in. */
#ifndef REPORT_FORMAT_FORMATS_H
#define REPORT_FORMAT_FORMATS_H

#include "report/view/format.h"

/* The default, and the one that --serial carries. Every edition has them. */
extern const struct format format_text, format_pprof;

/* The Makefile puts this in the table in the place of each format that an edition lacks. */
extern const struct format format_left_out;

/* The names of the full edition's formats, as the help shows them: "text|json|...". */
extern const char format_names[];

/* The formats of this edition, one for each INDEX from 0; then NULL. */
const struct format *format_at(size_t index);

/* NAME may be in any letter case. &format_left_out if this edition lacks it, NULL if all do. */
const struct format *format_find(const char *name);

#endif
