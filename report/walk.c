#include "report/walk.h"

#include <string.h>

#include "unwind/cursor.h"
#include "unwind/goroutine.h"

enum {
	INNER_KEPT = STACK_LIMIT / 2,
	OUTER_KEPT = STACK_LIMIT / 8,
	STACK_CHANGE_LIMIT = 16 /* a forged signal frame could lead round in a circle */
};

static void add_key(struct walk *walk, struct location key)
{
	struct location *marker = walk->keys + INNER_KEPT;

	if (walk->depth == STACK_LIMIT) {
		walk->omitted += STACK_LIMIT - INNER_KEPT - OUTER_KEPT - (walk->omitted > 0);
		*marker = (struct location){ MARKER_PRUNED, 0, GRAIN_MARKER, 0 };
		memmove(marker + 1, walk->keys + STACK_LIMIT - OUTER_KEPT,
			OUTER_KEPT * sizeof(key));
		walk->depth = INNER_KEPT + 1 + OUTER_KEPT;
	}
	walk->keys[walk->depth++] = key;
}

/* After a call through a bad pointer, all is as at a function's first instruction. */
static enum unwind_outcome leave_bad_address(struct cursor *cursor)
{
	const struct frames *frames = cursor->arch->frames;
	struct frame_rule rule = { .base = frames->sp,
				   .return_register = frames->link,
				   .is_guess = true };

	if (frames->link == NO_REGISTER) {
		rule.offset = cursor->arch->address_size;
		rule.return_register = REGISTER_PC;
		frame_rule_save(&rule, REGISTER_PC, SAVED_AT_OFFSET, -rule.offset);
	}
	return cursor_apply(cursor, &rule, NULL) ? UNWIND_CALLER : UNWIND_NO_DATA;
}

static enum unwind_outcome step(struct session *session, struct cursor *cursor, struct place place)
{
	enum unwind_outcome outcome;

	if (place.object == OBJECT_UNKNOWN)
		return place.is_return ? UNWIND_FALSE : leave_bad_address(cursor);
	outcome =
		unwind_step(&session->unwinder, cursor, &session->dsos,
			    dsos_at(&session->dsos, place.object), place.offset + place.is_return);
	/* The signal came of a call through a null pointer. */
	if (outcome == UNWIND_NO_DATA && !cursor->point.address && !cursor->point.is_return)
		return UNWIND_SIGNAL;
	return outcome;
}

static bool move_copy(struct walk *walk, struct cursor *cursor)
{
	if (!walk->copy_again(walk, cursor->values[cursor->arch->frames->sp]))
		return false;
	cursor->stack_start = walk->stack_start;
	cursor->ran_out = false;
	return true;
}

static struct span view_memory(void *context, uint64_t address)
{
	struct walk *walk = context;

	return walk->copy_again(walk, address) && walk->stack_start == address ? walk->state.stack
									       : (struct span){ 0 };
}

static bool follow(struct walk *walk, struct session *session, struct task *task,
		   struct cursor *cursor)
{
	const struct frames *frames = cursor->arch->frames;

	for (uint32_t changes = 0; changes < STACK_CHANGE_LIMIT;) {
		struct place place = stack_place(session, task, MODE_USER, unwind_address(cursor),
						 cursor->point.is_return);
		struct cursor before = *cursor;
		enum unwind_outcome outcome = step(session, cursor, place);

		if (outcome == UNWIND_COPY_ENDS && move_copy(walk, &before)) {
			*cursor = before;
			outcome = step(session, cursor, place);
		}
		if (outcome == UNWIND_FALSE)
			return false;
		/* A handler returns to the trampoline's first instruction, not after a call. */
		place.offset += outcome == UNWIND_SIGNAL && place.is_return;
		add_key(walk, (struct location){ place.offset, place.object, GRAIN_ADDRESS, 0 });
		if (outcome == UNWIND_SWITCHED && goroutine_resume(cursor, view_memory, walk) &&
		    move_copy(walk, cursor)) {
			changes++;
			continue;
		}
		if (outcome >= UNWIND_ROOT)
			return outcome == UNWIND_ROOT;
		if (outcome == UNWIND_SIGNAL && cursor->ran_out) {
			if (!move_copy(walk, cursor))
				return false;
			cursor->known = frames->tracked;
			changes++;
		}
	}
	return false;
}

void walk_stack(struct walk *walk, struct session *session, struct task *task)
{
	struct cursor cursor = { 0 };

	walk->depth = walk->omitted = 0;
	walk->is_whole = false;
	/* This also fails for a pc of 0, which is no obstacle here. */
	unwind_begin(&cursor, &walk->state);
	if (cursor.known) {
		cursor.stack_start = walk->stack_start;
		if (walk->has_only_sp)
			cursor.known = BIT(cursor.arch->frames->sp);
		walk->is_whole = follow(walk, session, task, &cursor);
	}
	if (!walk->is_whole)
		add_key(walk, (struct location){ MARKER_CUT, 0, GRAIN_MARKER, 0 });
}
