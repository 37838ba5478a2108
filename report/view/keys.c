/* What can be asked of the table of sort keys. */
#include "report/view/keys.h"

#include <string.h>
#include <strings.h>

int32_t key_find(const char *name)
{
	for (uint32_t i = 0; i < key_count; i++)
		if (!strcasecmp(name, key_table[i].name) ||
		    (key_table[i].alias && !strcasecmp(name, key_table[i].alias)))
			return (int32_t)i;
	return -1;
}

void keys_add(struct sort_keys *keys, uint32_t key)
{
	if (!(keys->set & BIT(key)))
		keys->order[keys->count++] = (uint8_t)key;
	keys->set |= BIT(key);
}

/* Removes the last key from a SET that is not empty. The keys that it implies are yet to come. */
static uint32_t take_last(uint32_t *set)
{
	uint32_t key = KEY_LIMIT - 1 - (uint32_t)__builtin_clz(*set);

	*set ^= 1U << key;
	return key;
}

uint32_t keys_detail(uint32_t set)
{
	uint32_t detail = 0;

	while (set)
		detail |= key_table[take_last(&set)].detail;
	return detail;
}

uint32_t keys_implied(uint32_t set)
{
	for (uint32_t key = key_count; key--;)
		if (set & BIT(key))
			set |= key_table[key].implies;
	return set;
}

void keys_copy_fields(uint32_t set, struct context *to, const struct context *from)
{
	while (set) {
		const struct sort_key *key = &key_table[take_last(&set)];

		if (key->field)
			key_set(key, to, key_get(key, from));
		set |= key->implies;
	}
}

int keys_compare_contexts(const struct profile *profile, const struct context *a,
			  const struct context *b)
{
	int order = 0;

	for (uint32_t i = 0; !order && i < key_count; i++) {
		const struct sort_key *key = &key_table[i];
		uint32_t left = key_get(key, a), right = key_get(key, b);

		if (key->field && left != right)
			order = key->is_string ? strcmp(profile_string(profile, left),
							profile_string(profile, right))
					       : COMPARE(left, right);
	}
	return order;
}
