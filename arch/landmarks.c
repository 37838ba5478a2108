#include "arch/frames.h"

static bool lies_at(const struct landmark *mark, const struct code *code, uint64_t address)
{
	struct reader in = code_reader(code, address);

	return read_u32(&in) == mark->code[0] && read_sized(&in, mark->size - 4U) == mark->code[1];
}

static void restore_context(const struct frames *frames, int32_t start, struct frame_rule *rule)
{
	const struct signal_context *context = &frames->context;

	rule->base = frames->sp;
	rule->return_register = REGISTER_PC;
	rule->is_signal = true;
	frame_rule_save(rule, REGISTER_PC, SAVED_AT_OFFSET,
			start + context->pc * context->slot_size);
	for (int32_t i = 0; i < context->count; i++) {
		uint32_t number = context->numbers ? context->numbers[i] : (uint32_t)i;

		if (frames->tracked & BIT(number))
			frame_rule_save(rule, number, SAVED_AT_OFFSET,
					start + i * context->slot_size);
	}
}

bool landmark_rule(const struct arch *arch, const struct code *code, struct code_point point,
		   struct frame_rule *rule)
{
	const struct frames *frames = arch->frames;
	uint64_t address = point.address & ~(uint64_t)arch->mode_bit;
	int32_t low_word = code->big_endian ? frames->context.slot_size - arch->address_size : 0;

	for (const struct landmark *mark = frames->landmarks; mark->size; mark++) {
		if ((!mark->context && !point.is_return) ||
		    (!lies_at(mark, code, address) &&
		     !lies_at(mark, code, address - (uint64_t)mark->other_point)))
			continue;
		rule->is_root = !mark->context;
		if (mark->context)
			restore_context(frames, mark->context + low_word, rule);
		return true;
	}
	return false;
}
