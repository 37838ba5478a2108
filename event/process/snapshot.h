/* Records that describe what was already there when a capture began, made from /proc. */
#ifndef EVENT_PROCESS_SNAPSHOT_H
#define EVENT_PROCESS_SNAPSHOT_H

#include "event/tasks.h"

/* The names of a process's threads, and its mappings. False if SINK stopped. */
bool snapshot_process(uint32_t pid, struct record_sink sink);

/* Only the mappings, as its thread TID shows them. */
void snapshot_maps(uint32_t pid, uint32_t tid, struct record_sink sink);

/*
 * Fills in the device and inode, which old kernels leave out of their records, if the process
 * still has FILE mapped at ADDRESS.
 */
void snapshot_identify(uint32_t pid, uint64_t address, struct mapped_file *file);

/* The kernel's modules as they were last announced. A zeroed struct is before the first time. */
struct module_list {
	struct array modules;
	bool absent; /* the kernel has no modules, or hides where they are */
};

/*
 * Announces the modules that are new since the last call, as mapped at TIME. One that took any
 * of another's place is first announced as unknown code, since the samples from between the two
 * calls could be of either.
 */
bool snapshot_modules(struct module_list *list, uint64_t time, struct record_sink sink);

/*
 * The same, but cheap unless one has come. It forgets none that has gone, whose last samples may
 * be yet to be handed over.
 */
void snapshot_newest_modules(struct module_list *list, uint64_t time, struct record_sink sink);

void module_list_free(struct module_list *list);

#endif
