/*
 * The only caller of perf_event_open. What a kernel supports is found out by asking it, never
 * from its version, as vendors backport.
 */
#ifndef EVENT_PERF_ABILITIES_H
#define EVENT_PERF_ABILITIES_H

#include <stdbool.h>

#include "base/error.h"
#include "event/abi.h"

/* An errno of the kernel's own, which some drivers let out. */
enum {
	KERNEL_ENOTSUPP = 524
};

/* Returns a descriptor, or a negative errno. Tests put an old kernel's answers here. */
typedef int open_call(const struct event_attr *attr, int32_t pid, int32_t cpu);

struct abilities {
	open_call *open;
	uint64_t flags; /* those of the optional ATTR_ flags that the kernel takes */
	bool kernel_code; /* we may sample the kernel */
	bool other_tasks; /* we may sample whole CPUs */
	bool has_dummy; /* there is an event that counts nothing */
	int64_t paranoid; /* kernel.perf_event_paranoid */
	uint64_t max_rate; /* kernel.perf_event_max_sample_rate */
};

/* The system call, with the descriptor closed on exec. */
int event_open(const struct event_attr *attr, int32_t pid, int32_t cpu);

/* Fails, naming the kernel option or sysctl, if no event can be opened at all. */
bool abilities_probe(struct abilities *abilities, open_call *open, struct error *error);

/* Opens ATTR in whichever way the PMU takes it. A descriptor, or a negative errno. */
int abilities_open(const struct abilities *abilities, struct event_attr attr, int32_t pid,
		   int32_t cpu);

/* Raises our limit on descriptors as far as we may. Call it after the command has been forked. */
void abilities_allow_descriptors(void);

/* True if the kernel takes ATTR for our own process. */
bool abilities_try(const struct abilities *abilities, const struct event_attr *attr);

/* Says why the event NAME could not be opened, from the errno CAUSE. Returns false. */
bool abilities_explain(const struct abilities *abilities, const char *name, int cause,
		       struct error *error);

#endif
