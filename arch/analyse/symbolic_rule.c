/* Turns the state at the end of a path into a rule. */
#include "arch/analyse/symbolic.h"

void symbolic_begin_rule(const struct instruction_set *set, uint32_t base, uint32_t offset,
			 struct frame_rule *rule)
{
	*rule = (struct frame_rule){ .base = (uint8_t)base,
				     .offset = (int32_t)offset,
				     .return_register = set->link,
				     .is_guess = true };
}

bool symbolic_rule_from_return(const struct executor *executor, struct frame_rule *rule)
{
	const struct instruction_set *set = executor->set;
	const struct value *values = executor->path.values, sp = values[set->sp];

	if (sp.is_loaded || sp.base >= SYMBOLIC_SCRATCH ||
	    (sp.base == set->sp && (int32_t)sp.offset < 0))
		return false;
	symbolic_begin_rule(set, sp.base, sp.offset, rule);
	for (uint32_t i = 0; i < SYMBOLIC_SCRATCH; i++) {
		struct value value = values[i == set->link ? executor->through : i];
		int32_t offset = (int32_t)(value.offset - sp.offset);
		enum saving saving = SAVED_IN_REGISTER;

		if (!(set->kept >> i & 1) || is_first_value(value, i))
			continue;
		if (value.is_loaded && value.base == sp.base && offset < 0 &&
		    (sp.base != set->sp || (int32_t)value.offset >= 0))
			saving = SAVED_AT_OFFSET;
		else if (value.base < SYMBOLIC_SCRATCH && is_first_value(value, value.base))
			offset = value.base;
		else /* no true return loses such a register */
			return false;
		if (!frame_rule_save(rule, i, saving, offset))
			return false;
	}
	return true;
}

/* Says where a register's first value now is, if not below LOWEST. False if it is lost. */
static bool locate(const struct code_path *path, uint32_t number, int32_t lowest,
		   struct frame_rule *rule)
{
	for (const struct slot *slot = path->slots; slot < path->slots + path->slot_count; slot++)
		if (is_first_value(slot->value, number) && (int32_t)slot->address.offset >= lowest)
			return frame_rule_save(rule, number, SAVED_AT_OFFSET,
					       (int32_t)slot->address.offset);
	if (is_first_value(path->values[number], number))
		return true;
	for (uint32_t i = 0; i < SYMBOLIC_SCRATCH; i++)
		if (is_first_value(path->values[i], number))
			return frame_rule_save(rule, number, SAVED_IN_REGISTER, i);
	frame_rule_save(rule, number, SAVED_IN_REGISTER, NO_REGISTER);
	return false;
}

bool symbolic_rule_from_entry(const struct instruction_set *set, const struct code_path *path,
			      bool sp_varies, struct frame_rule *rule)
{
	uint32_t base = sp_varies && path->values[set->fp].base == set->sp ? set->fp : set->sp;
	struct value value = path->values[base], sp = path->values[set->sp];
	int32_t lowest = sp.base == set->sp ? (int32_t)sp.offset : INT32_MIN;

	if (value.base != set->sp || value.is_loaded || (int32_t)value.offset > 0)
		return false;
	symbolic_begin_rule(set, base, -value.offset, rule);
	for (uint32_t i = 0; i < SYMBOLIC_SCRATCH; i++)
		if ((set->kept >> i & 1) && !locate(path, i, lowest, rule) && i == set->link)
			return false;
	return true;
}
