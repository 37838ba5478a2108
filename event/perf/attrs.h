/* How to sample: from the user's words to the attributes of the events. */
#ifndef EVENT_PERF_ATTRS_H
#define EVENT_PERF_ATTRS_H

#include "event/process/target.h"
#include "event/recording.h"

enum {
	DEFAULT_RATE = 999,
	DEFAULT_STACK_COPY = 16 << 10,
	STACK_COPY_LIMIT = 65528
};

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_BEST,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_KERNEL /* its part of the stack alone */
};

/* As the command line gives it. Zero is the default for each. */
struct sample_options {
	const char *events; /* separated by commas */
	uint64_t rate, period;
	enum call_graph call_graph;
	bool off_cpu;
	uint64_t stack_size; /* of the copy */
	uint64_t ring_size; /* bytes per CPU */
	bool data_maps; /* are wanted too: perf finds unwind tables only through them */
};

/* The flags that ask for the records of tasks and maps. */
#define TRACKING_FLAGS                                                                      \
	(ATTR_MMAP | ATTR_MMAP_DATA | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK | \
	 ATTR_KSYMBOL)

/* Adds the events to RECORDING. The first one carries the tracking flags. */
bool attrs_add_events(const struct sample_options *sampling, const struct abilities *abilities,
		      const struct scope *scope, struct recording *recording, struct error *error);

/* The bytes for each of the rings of CPUS. Unless the user chose, all together keep to BUDGET. */
uint32_t attrs_ring_size(const struct sample_options *sampling, uint32_t cpus, uint64_t budget);

/*
 * Makes the events take registers and a copy of the stack that suits RING_SIZE, if the user asked
 * for that or for the best that works.
 */
bool attrs_copy_stacks(const struct sample_options *sampling, const struct abilities *abilities,
		       uint32_t ring_size, struct recording *recording, struct error *error);

/* Without the right to measure the kernel, leaves it out of every event and says so. */
bool attrs_fit_privilege(const struct abilities *abilities, struct recording *recording,
			 struct error *error);

#endif
