/* Follows the records of a capture, to say for any address of any task which object it lies in. */
#ifndef REPORT_SESSION_H
#define REPORT_SESSION_H

#include "elf/dso.h"
#include "event/remarks.h"
#include "event/tasks.h"
#include "report/profile.h"
#include "unwind/unwind.h"

struct session {
	struct recording *recording;
	struct tasks tasks;
	struct dsos dsos;
	struct unwinder unwinder;
	bool keep_files; /* in a live capture: names will be wanted at the end */
	bool began; /* the origin has been taken from the recording */
	uint64_t lost_in_ring, lost_as_summed, lost_by_pmu;
	uint64_t throttles;
	uint64_t cut_by_copy; /* samples whose stack did not fit in its copy */
	size_t maps_limit, maps_left; /* bytes: their part of the budget, and what an audit left */
	uint64_t audit_began; /* 0 unless one is under way */
	uint64_t deletions_due; /* when to look for deleted files next */
};

/* Command names go into NAMES. session_free() is due even on failure. */
bool session_init(struct session *session, struct recording *recording, struct strings *names,
		  const struct search_paths *paths);
void session_free(struct session *session);

/* Gives maps, DSOs and the unwinder their parts of BUDGET. */
void session_limit(struct session *session, uint64_t budget);

/* Starts again with no DSOs but the first two, for a caller that keeps none of their numbers. */
bool session_forget_files(struct session *session);

/* Takes note of any record. */
void session_update(struct session *session, const struct record *record);

/* To be called before names are looked up, as a pipe may end with what they depend on. */
void session_complete(struct session *session);

/* Counts losses and cut stacks from zero again. */
void session_restart(struct session *session);

uint64_t session_lost(const struct session *session);

/* The DSO of a map of PROCESS, or of the kernel if that is NULL. */
struct dso *session_dso(struct session *session, const struct process *process, struct map *map);

/* The number of the object that stands for a remark. */
uint32_t session_remark(struct session *session, enum remark remark);

/* The task's name in NAMES, or ":TID" if it has none. */
uint32_t session_comm(struct session *session, struct task *task);

#endif
