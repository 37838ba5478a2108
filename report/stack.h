/* Turns a sample into the places that its stack goes through. */
#ifndef REPORT_STACK_H
#define REPORT_STACK_H

#include "report/profile.h"
#include "report/session.h"

struct place {
	uint64_t address; /* as the task saw it */
	uint64_t offset; /* in the object; of a return address, the byte before it */
	uint32_t object;
	bool is_return;
};

struct stack {
	uint32_t depth; /* at least 1 */
	bool cut; /* it is known not to reach its root */
	struct place places[STACK_LIMIT]; /* innermost first */
};

/* TASK may be NULL. Without WHOLE, only the sampled address is looked at. */
void stack_of_sample(struct stack *stack, struct session *session, struct task *task,
		     const struct record *record, bool whole);

#endif
