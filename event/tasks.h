/* Follows the records to know, at each moment, every task's name and what its process maps. */
#ifndef EVENT_TASKS_H
#define EVENT_TASKS_H

#include "event/maps.h"
#include "event/record.h"

/*
 * A task runs on in the kernel after its exit record, so the latest exits are remembered. Each
 * sample renews one. The memory of the others is used again.
 */
enum {
	EXITS_KEPT = 256
};

struct process {
	struct process *next_unused;
	struct maps maps;
	uint64_t started; /* its fork or last exec; 0 if before the capture */
	uint64_t renamed; /* when it got a name, if that may have been an unmarked exec */
	uint64_t audited; /* when its maps were last compared with /proc */
	uint32_t pid;
	uint32_t threads; /* tasks that point here */
	bool has_execed;
};

struct task {
	struct tree_node node;
	struct process *process;
	uint64_t gone_by; /* when /proc was found to lack it, if no record has named it since */
	uint32_t tid;
	uint32_t comm; /* in the tasks' `names`; 0 if unknown */
	uint32_t exit_slot; /* its place in `exited` plus one; 0 while it lives */
};

struct tasks {
	struct strings *names;
	struct tree_node *by_tid;
	struct maps kernel; /* modules and generated code; the kernel's own image is not here */
	struct map_pool pool;
	struct arena arena;
	struct tree_node *unused_tasks;
	struct process *unused_processes;
	struct task *last_found[32]; /* by the low bits of the number */
	struct task *exited[EXITS_KEPT];
	uint32_t next_exit;
	uint32_t unmapped_exec; /* the name of the last program to exit before it mapped anything */
};

void tasks_init(struct tasks *tasks, struct strings *names);
void tasks_free(struct tasks *tasks);

/* Applies a fork, exit, comm, mapping or kernel code record; others are ignored. */
void tasks_update(struct tasks *tasks, const struct record *record);

/*
 * Fills empty TASKS with those of OLD that records after the time READ_UNTIL can be about, and only
 * the files that they map. Those that have exited keep just their names.
 */
void tasks_inherit(struct tasks *tasks, struct tasks *old, uint64_t read_until);

/* The task with the lowest number above AFTER, or NULL. */
struct task *tasks_next(const struct tasks *tasks, uint32_t after);

/* The task that a record is about, added if it is new. NULL without memory. */
struct task *tasks_get(struct tasks *tasks, uint32_t pid, uint32_t tid);

#endif
