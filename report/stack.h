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
	uint8_t mode; /* MODE_ */
};

enum stack_end {
	STACK_WHOLE, /* as far as is known */
	STACK_CUT,
	STACK_COPY_ENDS, /* cut, as the copy of the stack was too small */
	STACK_NOT_COPIED /* cut, as the rest is paged out, gone or on another stack */
};

struct stack {
	uint32_t depth; /* at least 1 */
	enum stack_end end;
	struct place places[STACK_LIMIT]; /* innermost first */
};

/* Where ADDRESS lies for TASK, which may be NULL. */
struct place stack_place(struct session *session, struct task *task, enum cpu_mode mode,
			 uint64_t address, bool is_return);

/* TASK may be NULL. Without WHOLE, only the sampled address is looked at. */
void stack_of_sample(struct stack *stack, struct session *session, struct task *task,
		     const struct record *record, bool whole);

/* Writes the places from number FIRST on as a profile's locations, with any marker. Gives how many.
 */
uint32_t stack_keys(const struct stack *stack, uint32_t first, struct location *keys);

/*
 * Appends the stack as a sample's call chain. It ends in as many marks as the number of its
 * `end`, which perf passes over.
 */
void stack_encode(const struct stack *stack, struct bytes *chain);

#endif
