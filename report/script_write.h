/* One sample that a script has held back, in the layout of `perf script`. */
#ifndef REPORT_SCRIPT_WRITE_H
#define REPORT_SCRIPT_WRITE_H

#include "report/script.h"

struct held_sample {
	struct context context;
	uint32_t depth, fields; /* how many places it has; its FIELD_ flags */
	uint32_t raw_start, raw_size; /* in the script's `raws` */
	uint64_t time, period;
	bool has_chain;
};

struct held_place {
	uint64_t address;
	uint32_t location;
	bool is_return;
};

/* Its PLACES, innermost first, must have their names. Writes nothing if a filter leaves it out. */
void script_write_sample(struct script *script, const struct held_sample *sample,
			 const struct held_place *places);

#endif
