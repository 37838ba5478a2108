/*
 * The rule of nearly every caller's frame: its address is a register plus an offset, and all that
 * it saves, the return address included, lies at offsets from there. One check of bounds covers
 * such a frame. In a task whose words are like ours, it also needs no 64-bit arithmetic.
 */
#ifndef UNWIND_PLAIN_H
#define UNWIND_PLAIN_H

#include "unwind/cursor.h"

/* What can be worked out from such a rule beforehand. */
struct plain_rule {
	uint64_t base; /* the bit of that register; 0 if the rule is not plain */
	uint64_t restored; /* a bit for each register that the rule makes known */
	int32_t lowest, return_at; /* the offsets of the first saved word and the return address */
	uint32_t size; /* from the first saved word to the end of the last */
	uint32_t unused;
};

struct plain_rule plain_rule_of(const struct frame_rule *rule, const struct arch *arch);

/* True if plain_apply() may be used on the cursor, and on every frame that it leads to. */
bool plain_suits(const struct cursor *cursor);

HOT_INLINE uintptr_t plain_word(const uint8_t *frame, int32_t offset)
{
	uintptr_t word;

	__builtin_memcpy(&word, frame + offset, sizeof(word));
	return word;
}

/*
 * Does what cursor_apply() would with the stack's bytes in IN. If anything is unusual, a null
 * return address included, it changes nothing and is false.
 */
HOT_INLINE bool plain_apply(struct cursor *cursor, const struct frames *frames, struct reader in,
			    const struct frame_rule *rule, const struct plain_rule *plain)
{
	const struct saved_register *saved = rule->saved, *end = saved + rule->saved_count;
	uintptr_t frame, address;
	const uint8_t *words;

	if (!(cursor->known & plain->base))
		return false;
	frame = (uintptr_t)cursor->values[rule->base] + (uintptr_t)rule->offset;
	if (frame <= (uintptr_t)cursor->floor ||
	    !reader_skip(&in, frame + (uintptr_t)plain->lowest - (uintptr_t)cursor->stack_start) ||
	    reader_left(&in) < plain->size)
		return false;
	words = in.data + in.position;
	address = plain_word(words, plain->return_at - plain->lowest);
	if (frames->signed_returns)
		address = (uintptr_t)cursor_without_signature(cursor, address);
	if (!address)
		return false;
	do
		cursor->values[saved->number] = plain_word(words, saved->offset - plain->lowest);
	while (++saved < end);
	cursor->values[frames->sp] = cursor->floor = frame;
	cursor->known |= plain->restored;
	cursor->point.address = address;
	cursor->is_guess = rule->is_guess;
	cursor->is_level = cursor->ran_out = false;
	return true;
}

#endif
