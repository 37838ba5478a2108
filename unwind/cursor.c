#include "unwind/cursor.h"

#include "dwarf/evaluate.h"

/* No kernel gives a 64-bit task fewer bits of address. */
enum {
	FEWEST_ADDRESS_BITS = 36,
	USUAL_ADDRESS_BITS = 48 /* a signature nearly always reaches above these */
};

static uint64_t to_word(const struct cursor *cursor, uint64_t value)
{
	return cursor->arch->address_size == 4 ? (uint32_t)value : value;
}

static const struct arch *task_arch(const struct user_state *state)
{
	if (state->is_32_bit && state->kernel_arch == &arch_x86_64)
		return &arch_i386;
	if (state->is_32_bit && state->kernel_arch == &arch_arm64)
		return &arch_arm;
	return state->is_32_bit == (state->kernel_arch->address_size == 4) ? state->kernel_arch
									   : NULL;
}

static void take_registers(struct cursor *cursor, const struct user_state *state)
{
	struct reader in = reader_of(state->registers, state->big_endian);
	const struct frames *frames = cursor->arch->frames;
	uint32_t pc = frames->kernel_pc, wide_pc = state->kernel_arch->frames->kernel_pc;
	bool is_narrow = cursor->arch->address_size == 4;
	uint64_t mask = state->register_mask, known = 0;

	for (uint32_t i = 0; mask && reader_left(&in); mask >>= 1, i++) {
		uint32_t halves[2], number;
		uint64_t value;

		if (!(mask & 1))
			continue;
		halves[0] = read_u32_fast(&in);
		halves[1] = read_u32_fast(&in);
		value = state->big_endian ? halves[1] : halves[0];
		if (!is_narrow)
			value |= (uint64_t)(state->big_endian ? halves[0] : halves[1]) << 32;
		if (i == pc || i == wide_pc)
			cursor->point.address = value;
		if (i >= frames->kernel_count)
			continue;
		number = frames->numbers ? frames->numbers[i] : i;
		if (number != NO_REGISTER) {
			cursor->values[number] = value;
			known |= BIT(number);
		}
	}
	cursor->known = known;
}

bool unwind_begin(struct cursor *cursor, const struct user_state *state)
{
	const struct frames *frames;

	cursor->state = state;
	cursor->arch = task_arch(state);
	frames = cursor->arch ? cursor->arch->frames : NULL;
	cursor->point = (struct code_point){ 0 };
	cursor->is_guess = cursor->is_level = cursor->ran_out = false;
	cursor->doubt_count = 0;
	if (!frames)
		return false;
	take_registers(cursor, state);
	if (!(cursor->known & BIT(frames->sp)))
		return false;
	cursor->stack_start = cursor->floor = cursor->values[frames->sp];
	cursor->first_fp = cursor->known & BIT(frames->fp) ? cursor->values[frames->fp] : 0;
	return cursor->point.address != 0;
}

bool unwind_doubt(struct cursor *cursor, uint64_t address)
{
	uint8_t count = cursor->doubt_count;

	if (!cursor->is_guess || !cursor->arch->frames->has_frame_record || count == DOUBT_LIMIT ||
	    (count && cursor->doubts[count - 1] == address))
		return false;
	unwind_begin(cursor, cursor->state);
	cursor->doubts[count] = address;
	cursor->doubt_count = count + 1;
	return true;
}

bool cursor_doubts_analysis(const struct cursor *cursor)
{
	for (uint32_t i = 0; i < cursor->doubt_count; i++)
		if (cursor->doubts[i] == cursor->point.address)
			return true;
	return false;
}

bool cursor_has_frame_record(const struct cursor *cursor)
{
	const struct frames *frames = cursor->arch->frames;

	return frames->has_frame_record && (cursor->known & BIT(frames->fp)) &&
	       cursor->values[frames->fp] >= cursor->floor &&
	       cursor->values[frames->fp] - cursor->stack_start < cursor->state->stack.size;
}

static bool read_register(void *context, uint64_t number, uint64_t *value)
{
	const struct cursor *cursor = context;
	bool known = number < REGISTER_COUNT && (cursor->known & BIT(number));

	*value = known ? cursor->values[number] : 0;
	return known;
}

static bool read_memory(void *context, uint64_t address, uint64_t *value)
{
	struct cursor *cursor = context;
	struct reader in = reader_of(cursor->state->stack, cursor->state->big_endian);

	reader_seek(&in, to_word(cursor, address) - cursor->stack_start);
	*value = read_sized(&in, cursor->arch->address_size);
	cursor->ran_out |= !reader_ok(&in) && address >= cursor->stack_start;
	return reader_ok(&in);
}

static bool evaluate(struct cursor *cursor, const struct frame_rule *rule,
		     const struct tables *tables, int32_t offset, uint64_t *value)
{
	return dwarf_evaluate(tables_expression(tables, rule, offset),
			      &(struct machine){ read_register, read_memory, cursor }, value);
}

static bool find_frame(struct cursor *cursor, const struct frame_rule *rule,
		       const struct tables *tables, uint64_t *frame)
{
	uint32_t fp = cursor->arch->frames->fp;

	*frame = 0;
	if (rule->base == NO_REGISTER)
		return evaluate(cursor, rule, tables, rule->offset, frame);
	if (read_register(cursor, rule->base, frame)) {
		*frame = to_word(cursor, *frame + (uint64_t)rule->offset);
		return true;
	}
	/* A frame record gave no sp, but the frame pointer leads to where it was saved. */
	for (uint32_t i = 0; rule->base == cursor->arch->frames->sp && i < rule->saved_count; i++)
		if (rule->saved[i].number == fp && rule->saved[i].saving == SAVED_AT_OFFSET &&
		    read_register(cursor, fp, frame)) {
			*frame -= (uint64_t)rule->saved[i].offset;
			cursor->is_guess = true;
			return true;
		}
	return false;
}

static bool recover(struct cursor *cursor, const struct frame_rule *rule,
		    const struct tables *tables, struct saved_register saved, uint64_t *value)
{
	if (saved.saving == SAVED_IN_REGISTER)
		return read_register(cursor, (uint64_t)saved.offset, value);
	if (saved.saving == SAVED_AT_OFFSET)
		*value += (uint64_t)saved.offset;
	else if (!evaluate(cursor, rule, tables, saved.offset, value))
		return false;
	if (saved.saving == SAVED_AS_EXPRESSION)
		return true;
	/* In an epilogue, tables may still point at a slot that has been popped. */
	if (*value < cursor->stack_start && !cursor->point.is_return)
		return read_register(cursor, saved.number, value);
	return read_memory(cursor, *value, value);
}

/* The stack lies near the top of the address space, so what is above its top bit is no address. */
uint64_t cursor_without_signature(const struct cursor *cursor, uint64_t address)
{
	uint64_t mask = BIT(FEWEST_ADDRESS_BITS) - 1;

	/* A stack in the heap, such as a signal handler's, says nothing of where the top is. */
	if (cursor->stack_start < mask && !(address >> USUAL_ADDRESS_BITS))
		return address;
	while (mask < MAX(cursor->stack_start, cursor->point.address))
		mask = mask << 1 | 1;
	return address & mask;
}

/*
 * A function that has made a call has a frame, except a stub that keeps its return address in
 * another register. Two of those in a row could be a loop.
 */
static bool needs_room(const struct cursor *cursor, const struct frame_rule *rule)
{
	for (uint32_t i = 0; !cursor->is_level && i < rule->saved_count; i++)
		if (rule->saved[i].number == rule->return_register &&
		    rule->saved[i].saving == SAVED_IN_REGISTER)
			return false;
	return cursor->point.is_return;
}

bool cursor_apply(struct cursor *cursor, const struct frame_rule *rule, const struct tables *tables)
{
	const struct frames *frames = cursor->arch->frames;
	uint64_t values[SAVED_LIMIT], frame, found = 0, address;

	cursor->is_guess = rule->is_guess;
	if (!find_frame(cursor, rule, tables, &frame))
		return false;
	for (uint32_t i = 0; i < rule->saved_count; i++) {
		values[i] = frame;
		if (recover(cursor, rule, tables, rule->saved[i], &values[i]))
			found |= BIT(i);
	}
	cursor->values[frames->sp] = frame;
	cursor->known |= BIT(frames->sp);
	/* A return address is in a register only until a call is made, and never on x86. */
	if (frames->link == NO_REGISTER || cursor->point.is_return)
		cursor->known &= ~BIT(rule->return_register);
	for (uint32_t i = 0; i < rule->saved_count; i++) {
		uint32_t number = rule->saved[i].number;

		cursor->values[number] = values[i];
		cursor->known =
			found & BIT(i) ? cursor->known | BIT(number) : cursor->known & ~BIT(number);
	}
	if (!read_register(cursor, rule->return_register, &address) ||
	    !read_register(cursor, frames->sp, &frame) ||
	    (frame < cursor->floor + needs_room(cursor, rule) && !rule->is_signal))
		return false;
	/* An interrupted task may have been on another stack, which the copy does not hold. */
	cursor->ran_out =
		rule->is_signal &&
		(frame <= cursor->floor || frame - cursor->stack_start > cursor->state->stack.size);
	cursor->known &= cursor->ran_out ? 0 : frames->tracked;
	cursor->is_level = cursor->point.is_return && frame == cursor->floor;
	cursor->floor = frame;
	cursor->point.address =
		frames->signed_returns ? cursor_without_signature(cursor, address) : address;
	cursor->point.is_return = !rule->is_signal;
	return true;
}

static bool follow_back_chain(struct cursor *cursor)
{
	uint8_t sp = cursor->arch->frames->sp;
	struct frame_rule rule = { .base = sp, .return_register = REGISTER_PC, .is_guess = true };

	cursor->known &= BIT(sp);
	return frame_rule_save(&rule, REGISTER_PC, SAVED_AT_OFFSET, cursor->arch->address_size) &&
	       read_memory(cursor, cursor->values[sp], &cursor->values[sp]) &&
	       cursor_apply(cursor, &rule, NULL);
}

bool cursor_follow_frame_pointer(struct cursor *cursor)
{
	const struct frames *frames = cursor->arch->frames;
	int32_t word = cursor->arch->address_size;
	struct frame_rule rule = { .offset = frames->record_sp * word,
				   .base = frames->fp,
				   .return_register = REGISTER_PC,
				   .is_guess = true };
	uint64_t fp;

	if (frames->has_back_chain)
		return follow_back_chain(cursor);
	frame_rule_save(&rule, frames->fp, SAVED_AT_OFFSET, frames->record_fp * word - rule.offset);
	frame_rule_save(&rule, REGISTER_PC, SAVED_AT_OFFSET,
			frames->record_return * word - rule.offset);
	if (!frames->has_frame_record || !read_register(cursor, frames->fp, &fp) ||
	    fp < cursor->floor || fp % (uint32_t)word || !cursor_apply(cursor, &rule, NULL))
		return false;
	cursor->known &= BIT(frames->fp) | (frames->record_gives_sp ? BIT(frames->sp) : 0);
	return true;
}
