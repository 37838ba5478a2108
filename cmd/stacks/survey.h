/* Looks at each thread of a process as gently as will give its stack, and adds it to a profile. */
#ifndef CMD_STACKS_SURVEY_H
#define CMD_STACKS_SURVEY_H

#include "event/poll/watch.h"
#include "report/walk.h"

struct survey {
	struct session *session;
	struct profile *profile;
	const struct arch *kernel;
	uint32_t own_rank; /* as in struct task_stat */
	const struct watch *watch; /* NULL, or it holds the process stopped */
};

/* THREADS are all COUNT of one process. False without memory. */
bool survey_process(const struct survey *survey, const struct scope_thread *threads,
		    uint32_t count);

#endif
