#include "arch/exidx.h"

enum {
	SP = 13,
	LR,
	PC,
	ENTRY_SIZE = 8,
	CANNOT_UNWIND = 1,
	COMPACT = 0x80 /* in a description's top byte, with the number of its form */
};

enum operation {
	SHRINK = 0x40,
	POP_MASK = 0x80,
	SET_BASE = 0x90,
	POP_RANGE = 0xa0,
	FINISH = 0xb0,
	POP_ARGUMENTS,
	GROW_FAR,
	POP_OLD_DOUBLES,
	POP_OLD_DOUBLES_FROM_8 = 0xb8,
	POP_HIGH_DOUBLES = 0xc8,
	POP_DOUBLES,
	POP_DOUBLES_FROM_8 = 0xd0
};

/* Operations are packed into words, from the top byte down. */
struct operations {
	struct reader in;
	uint32_t word, left; /* bytes, in all */
};

/* The address that the reader's next word leads to, by 31 bits from its own. */
static uint32_t read_relative(struct reader *in, uint32_t start)
{
	uint32_t place = start + (uint32_t)in->position;

	return place + (uint32_t)sign_extend(read_u32(in), 31);
}

struct exidx_entry exidx_find(struct reader index, uint32_t start, uint32_t address)
{
	struct exidx_entry entry = { 0 };
	uint32_t after = 0, place, word;

	for (uint32_t end = (uint32_t)(index.size / ENTRY_SIZE); after < end;) {
		uint32_t middle = after + (end - after) / 2;

		reader_seek(&index, (uint64_t)middle * ENTRY_SIZE);
		if ((read_relative(&index, start) & ~1U) <= address)
			after = middle + 1;
		else
			end = middle;
	}
	if (!after)
		return entry;
	place = after * ENTRY_SIZE - 4;
	reader_seek(&index, place - 4);
	entry.start = read_relative(&index, start) & ~1U;
	word = read_u32(&index);
	if (word == CANNOT_UNWIND)
		return entry;
	entry.is_of_one_function = !(word >> 31);
	entry.description = start + place + (word >> 31 ? 0 : (uint32_t)sign_extend(word, 31));
	return entry;
}

static uint32_t next_byte(struct operations *list)
{
	if (!list->left)
		return FINISH;
	if (list->left-- % 4 == 0)
		list->word = read_u32(&list->in);
	return list->word >> list->left % 4 * 8 & 0xff;
}

static uint32_t next_uleb(struct operations *list)
{
	uint32_t value = 0, byte = 0x80;

	for (uint32_t shift = 0; (byte & 0x80) && shift < 28; shift += 7) {
		byte = next_byte(list);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Gives a bit for each register that OPERATION pops, and moves OFFSET past anything else. */
static uint32_t decode(struct operations *list, uint32_t operation, uint32_t *offset)
{
	uint32_t count = operation % 8 + 1, popped = 0;

	if (operation < POP_MASK) {
		*offset += (operation % SHRINK + 1) * (operation < SHRINK ? 4U : -4U);
	} else if (operation < SET_BASE) {
		popped = (operation % 16 << 8 | next_byte(list)) << 4;
		if (!popped)
			reader_fail(&list->in);
	} else if (operation >= POP_RANGE && operation < FINISH) {
		popped = ((1U << count) - 1) << 4 | (operation & 8 ? 1U << LR : 0);
	} else if (operation == POP_ARGUMENTS) {
		popped = next_byte(list) % 16;
	} else if (operation == GROW_FAR) {
		*offset += 0x204 + 4 * next_uleb(list);
	} else if (operation == POP_OLD_DOUBLES || operation == POP_HIGH_DOUBLES ||
		   operation == POP_DOUBLES) {
		*offset += 8 * (next_byte(list) % 16 + 1) + 4 * (operation == POP_OLD_DOUBLES);
	} else if ((operation & ~7U) == POP_OLD_DOUBLES_FROM_8 ||
		   (operation & ~7U) == POP_DOUBLES_FROM_8) {
		*offset += 8 * count + 4 * (operation < POP_DOUBLES_FROM_8);
	} else {
		reader_fail(&list->in);
	}
	return popped;
}

/* After a personality routine's address, GCC and Clang put operations much as in the long form. */
static void open_description(struct operations *list)
{
	uint32_t form;

	list->left = 4;
	form = next_byte(list);
	if (form < COMPACT)
		list->left = 4;
	else if (form > COMPACT + 2)
		reader_fail(&list->in);
	if (form != COMPACT) {
		uint32_t more_words = next_byte(list);

		list->left += 4 * more_words;
	}
}

bool exidx_rule(struct reader description, struct frame_rule *rule)
{
	struct operations list = { .in = description };
	uint32_t offset = 0, all_popped = 0, offsets[PC + 1];
	bool ok = true;

	open_description(&list);
	rule->base = SP;
	for (uint32_t operation; (operation = next_byte(&list)) != FINISH;) {
		uint32_t popped = 0;

		/* A rule has one base: none is set after a pop, and nothing follows a pop of sp. */
		if (all_popped & (operation >> 4 == SET_BASE >> 4 ? UINT32_MAX : 1U << SP))
			return false;
		if (operation >> 4 == SET_BASE >> 4) {
			rule->base = operation % 16;
			offset = 0;
		} else {
			popped = decode(&list, operation, &offset);
		}
		all_popped |= popped;
		for (uint32_t number = 0; number <= PC; number++)
			if (popped >> number & 1) {
				offsets[number] = offset;
				offset += 4;
			}
	}
	for (uint32_t number = 0; number <= PC; number++)
		if (all_popped >> number & 1)
			ok &= frame_rule_save(rule, number, SAVED_AT_OFFSET,
					      (int32_t)(offsets[number] - offset));
	rule->offset = (int32_t)offset;
	rule->return_register = all_popped >> PC ? PC : LR;
	/* An entry has no end, so it also covers whatever assembly follows its function. */
	rule->is_guess = true;
	return ok && reader_ok(&list.in);
}
