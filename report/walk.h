/*
 * Unwinds a live thread. Unlike a sample, it may have jumped to where no code is, and more of its
 * memory can be had: the rest of a deep stack, or the one that a signal handler has left.
 */
#ifndef REPORT_WALK_H
#define REPORT_WALK_H

#include "report/stack.h"

struct walk {
	struct user_state state;
	uint64_t stack_start; /* of the copy; above the stack pointer after an overflow */
	bool has_only_sp; /* and the pc */

	/* Replaces the copy by one from SP on. False if the thread may have moved since. */
	bool (*copy_again)(struct walk *walk, uint64_t sp);

	/* The result. Of a stack that is too deep, the middle is left out. */
	uint32_t depth, omitted;
	bool is_whole;
	struct location keys[STACK_LIMIT];
};

/* The keys end in MARKER_CUT unless the stack is whole. */
void walk_stack(struct walk *walk, struct session *session, struct task *task);

#endif
