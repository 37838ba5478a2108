/* Tells ARM code from Thumb, which a sample does not, and analyses it as such. */
#include "arch/analyse/analyse.h"
#include "arch/analyse/arm.h"

enum {
	NEIGHBOURS = 24 /* words on each side that tell the instruction set */
};

/*
 * How much a word looks like ARM code rather than Thumb, by its top byte. Most ARM instructions
 * have no condition and are arithmetic, loads or stores; in Thumb, those bytes are far jumps.
 */
static int32_t arm_likeness(uint32_t word, uint32_t previous)
{
	uint32_t top = word >> 24;
	bool is_common = 0x2e >> (top & 15) & 1;

	/* Most calls and jumps are near. */
	if (top >> 1 == 0xea >> 1)
		return (uint8_t)(field(word, 16, 8) + 1) < 2 ? 6 : -2;
	if (top >> 4 == ALWAYS)
		return is_common ? 10 : top == 0xe7 ? 0 : 1;
	/* NEON loads and stores have no condition; memcpy has long runs of them. */
	if (top == 0xf4 && previous == top)
		return 0;
	/* Conditions come in runs. */
	if (is_common && top >> 5 == previous >> 5 && top >> 5 != 7)
		return 2;
	return top == 0 || top == 0xff ? 0 : is_common || (top & 15) == 10 ? -1 : -4;
}

/* 1 if a word ends a function or stub of ARM code, -1 if it ends one of Thumb code, else 0. */
static int32_t ending(uint32_t word)
{
	/* A list with sp or ip in it is Thumb's `add sp` or the like, before its own long pop. */
	if (word == 0xe12fff1e || word >> 12 == 0xe8bd8 || word >> 12 == 0xe5bcf)
		return 1;
	return -((word & 0xffff) == 0x4770 || word >> 16 == 0x4770 || word >> 24 == 0xbd);
}

/* The two sets can lie side by side, so near words count for more, and none beyond an ending. */
static bool looks_like_arm(const struct code *code, uint32_t position)
{
	uint32_t previous = 0;
	int32_t score = 0;

	/* A stub may start with Thumb's bx pc. */
	if (code_at(code, position, 2) == 0x4778 && code_at(code, position + 4, 4) >> 12 == 0xe28fc)
		return false;
	for (int32_t i = -NEIGHBOURS; i <= NEIGHBOURS; i++) {
		uint32_t word = code_at(code, position + (uint32_t)i * 4, 4);
		int32_t end = ending(word);

		score += (end ? end * 20 : arm_likeness(word, previous)) *
			 (256 / (4 + (i < 0 ? -i : i)));
		previous = word >> 24;
		if (end && i >= 0)
			break;
		if (end)
			score = end < 0 ? -768 : 128; /* the same set is still the likelier */
	}
	return position % 4 == 0 && score > 0;
}

const struct instruction_set *arm_set_at(const struct code *code, uint32_t position)
{
	return position % 4 == 0 && looks_like_arm(code, position) ? &arm_instructions
								   : &thumb_instructions;
}

bool arm_analyse(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	bool is_arm =
		!(point.address & 1) &&
		(point.is_return || looks_like_arm(code, (uint32_t)(point.address - code->start)));

	point.address &= ~1ULL;
	return analyse_code(is_arm ? &arm_instructions : &thumb_instructions, code, point, rule);
}
