/* Walks a copy of a task's stack, a frame at a time. It never invents one, and never loops. */
#ifndef UNWIND_UNWIND_H
#define UNWIND_UNWIND_H

#include "arch/arch.h"
#include "arch/frames.h"
#include "base/table.h"
#include "elf/dso.h"

/* A task's state as the kernel sampled it. */
struct user_state {
	const struct arch *kernel_arch;
	bool is_32_bit, big_endian;
	uint64_t register_mask; /* by the kernel's numbers */
	struct span registers, stack;
};

enum {
	DOUBT_LIMIT = 4
};

struct cursor {
	const struct user_state *state;
	const struct arch *arch; /* the task's */
	struct code_point point;
	uint64_t values[REGISTER_COUNT], known; /* a bit for each */
	uint64_t stack_start, floor; /* the next frame must lie above `floor` */
	uint64_t first_fp; /* as it was sampled */
	bool is_guess; /* nothing has confirmed `point` yet */
	bool is_level; /* the latest frame took no room */
	uint8_t go_caller; /* after UNWIND_SWITCHED, an enum go_caller */
	bool lacks_rule; /* no method knew the frame that unwind_step() was last at */
	bool ran_out; /* something lay outside the copy */
	uint8_t doubt_count;
	uint64_t doubts[DOUBT_LIMIT]; /* addresses whose analysis has led nowhere */
};

/* Addresses that lie in one DSO, in which their offsets are `shift` higher. */
struct region {
	uint64_t start, end, shift;
	uint32_t object; /* its number */
};

/* What became of the cursor's frame. */
enum unwind_outcome {
	UNWIND_CALLER, /* the cursor is now at its caller */
	UNWIND_SIGNAL, /* the same, and the frame is a signal trampoline, whose address is exact */
	UNWIND_ROOT, /* the cursor stays; a fiber's root is no return address any more */
	UNWIND_COPY_ENDS,
	UNWIND_NO_DATA,
	UNWIND_SWITCHED, /* Go's runtime has left the caller on another stack */
	UNWIND_FALSE, /* it is no frame at all, so the guess that led to it was wrong */
};

/* The rules that have been looked up, and the files that they are from. Zeroed, it is empty. */
struct unwinder {
	struct cached_rule *cache;
	struct table findings; /* that the cache refers to */
	struct array tables; /* of struct tables *, by DSO */
	uint32_t open_count;
	uint32_t cache_shift; /* the cache is this many times halved */
	const char *machine; /* a kernel's name for it, */
	const struct arch *kernel_arch; /* and what that stands for */
};

/* False if there are no registers, or of a CPU family that we cannot unwind. */
bool unwind_begin(struct cursor *cursor, const struct user_state *state);

/*
 * Hand-written code, such as V8's, can push in a loop, which no analysis counts right. After a step
 * from ADDRESS has led out of all code, this starts the walk again, to follow the frame pointer
 * there. False if that could not change the result.
 */
bool unwind_doubt(struct cursor *cursor, uint64_t address);

/* The cursor's address without the bit that picks the instruction set. */
HOT_INLINE uint64_t unwind_address(const struct cursor *cursor)
{
	return cursor->point.address & ~(uint64_t)cursor->arch->mode_bit;
}

/* That address lies in DSO, at OFFSET. */
enum unwind_outcome unwind_step(struct unwinder *unwinder, struct cursor *cursor,
				const struct dsos *dsos, struct dso *dso, uint64_t offset);

/*
 * Like unwind_step(), but the cursor stays, and its point is a guess from the kernel's chain. Only
 * Go has roots here, since other code may have left frames out of the chain.
 */
enum unwind_outcome unwind_judge(struct unwinder *unwinder, struct cursor *cursor,
				 const struct dsos *dsos, struct dso *dso, uint64_t offset);

/*
 * A faster way to take such steps, for as long as they start at a return address in REGION, end in
 * UNWIND_CALLER and follow a plain rule that has been met before. Writes to ADDRESSES where each
 * started, and gives how many there were, up to ROOM.
 */
uint32_t unwind_run(const struct unwinder *unwinder, struct cursor *cursor,
		    const struct region *region, uintptr_t *addresses, uint32_t room);

/* Keeps the cache of an empty unwinder to about BYTES. */
void unwinder_limit(struct unwinder *unwinder, size_t bytes);

/* Closes the file of the DSO with this number, and forgets its rules. */
void unwinder_forget(struct unwinder *unwinder, uint32_t object);

/* The unwinder can be used again. */
void unwinder_free(struct unwinder *unwinder);

#endif
