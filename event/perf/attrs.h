/* From the options of sampling to the attributes of the events. */
#ifndef EVENT_PERF_ATTRS_H
#define EVENT_PERF_ATTRS_H

#include "event/perf/abilities.h"
#include "event/source.h"

/* The flags that ask for the records of tasks and maps. */
#define TRACKING_FLAGS                                                                      \
	(ATTR_MMAP | ATTR_MMAP_DATA | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK | \
	 ATTR_KSYMBOL)

/* Adds the events to RECORDING. The first one carries the tracking flags. */
bool attrs_add_events(const struct sample_options *sampling, const struct abilities *abilities,
		      const struct scope *scope, struct recording *recording, struct error *error);

/* The bytes for each of the rings of CPUS. Unless the user chose, all together keep to BUDGET. */
uint32_t attrs_ring_size(const struct sample_options *sampling, uint32_t cpus, uint64_t budget);

/* The bytes for a ring of forks, execs and maps, beside one of RING_SIZE for samples. */
uint32_t attrs_tracking_ring_size(uint32_t ring_size);

/*
 * Makes the events take registers and a copy of the stack that suits RING_SIZE, if the user asked
 * for that or for the best that works. With frame pointers, they take at most the link register.
 */
bool attrs_copy_stacks(const struct sample_options *sampling, const struct abilities *abilities,
		       uint32_t ring_size, struct recording *recording, struct error *error);

/* Without the right to measure the kernel, leaves it out of every event and says so. */
bool attrs_fit_privilege(const struct abilities *abilities, struct recording *recording,
			 struct error *error);

#endif
