/* Fills a collector from whichever kind of file it is given. */
#ifndef REPORT_LOAD_H
#define REPORT_LOAD_H

#include "base/input.h"
#include "report/collect.h"

/* From perf.data, a pprof file, or number FRAME (0 for the last) of a console log's frames. */
bool load_input(struct collector *collector, struct input *input, uint64_t frame,
		struct error *error);

/* From a pprof file, gzipped or not. */
bool load_pprof(struct collector *collector, struct span file, const char *name,
		struct error *error);

#endif
