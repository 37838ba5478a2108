#include "base/frame_rule.h"

bool frame_rule_save(struct frame_rule *rule, uint32_t number, enum saving saving, int64_t offset)
{
	uint32_t index = 0;

	while (index < rule->saved_count && rule->saved[index].number != number)
		index++;
	if (index == SAVED_LIMIT || sign_extend((uint64_t)offset, 24) != offset)
		return false;
	rule->saved[index] = (struct saved_register){ (int32_t)offset, number, saving };
	rule->saved_count = (uint8_t)MAX(rule->saved_count, index + 1);
	return true;
}
