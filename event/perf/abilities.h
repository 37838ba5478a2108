/*
 * The only caller of perf_event_open. What a kernel supports is found out by asking it, never
 * from its version, as vendors backport.
 */
#ifndef EVENT_PERF_ABILITIES_H
#define EVENT_PERF_ABILITIES_H

#include <stdbool.h>

#include "event/source.h"

/* An errno of the kernel's own, which some drivers let out. */
enum {
	KERNEL_ENOTSUPP = 524
};

struct abilities {
	open_call *open;
	uint64_t flags; /* those of the optional ATTR_ flags that the kernel takes */
	int refusal; /* the errno, if no event can be opened at all */
	bool kernel_code; /* we may sample the kernel */
	bool other_tasks; /* we may sample whole CPUs */
	bool has_dummy; /* there is an event that counts nothing */
	int64_t paranoid; /* kernel.perf_event_paranoid */
	uint16_t max_stack; /* kernel.perf_event_max_stack */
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

/* The same for an event on a scope; CAUSE is 0 if that is empty. */
bool abilities_explain_scope(const struct abilities *abilities, const struct scope *scope,
			     const char *name, int cause, struct error *error);

/* Without the right to whole CPUs, narrows the scope to what we may measure, and says so. */
bool abilities_fit_scope(const struct abilities *abilities, struct scope *scope,
			 struct error *error);

#endif
