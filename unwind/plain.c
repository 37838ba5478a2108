#include "unwind/plain.h"

struct plain_rule plain_rule_of(const struct frame_rule *rule, const struct arch *arch)
{
	struct plain_rule plain = { .lowest = INT32_MAX };
	uint64_t sp = BIT(arch->frames->sp);
	int32_t highest = INT32_MIN;

	for (uint32_t i = 0; i < rule->saved_count; i++) {
		if (rule->saved[i].saving != SAVED_AT_OFFSET)
			return (struct plain_rule){ 0 };
		plain.restored |= BIT(rule->saved[i].number);
		plain.lowest = MIN(plain.lowest, rule->saved[i].offset);
		highest = MAX(highest, rule->saved[i].offset);
		if (rule->saved[i].number == rule->return_register)
			plain.return_at = rule->saved[i].offset;
	}
	if (rule->is_root || rule->is_signal || rule->base >= REGISTER_COUNT ||
	    (plain.restored & sp) || !(plain.restored & BIT(rule->return_register)))
		return (struct plain_rule){ 0 };
	plain.base = BIT(rule->base);
	plain.restored = (plain.restored | sp) & arch->frames->tracked;
	plain.size = (uint32_t)(highest - plain.lowest) + arch->address_size;
	return plain;
}

bool plain_suits(const struct cursor *cursor)
{
	return cursor->point.is_return && cursor->arch->address_size == sizeof(uintptr_t) &&
	       cursor->state->big_endian == HOST_BIG_ENDIAN &&
	       (uintptr_t)cursor->floor == cursor->floor &&
	       (uintptr_t)cursor->point.address == cursor->point.address;
}
