#include "cmd/common/near.h"

#include <string.h>

#include "base/text.h"

static bool same_letter(char a, char b)
{
	return (a | 0x20) == (b | 0x20);
}

/* By how much is left of the longer name without the start and the end that they share. */
static size_t likeness(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), start = 0, end = 0, left;
	size_t shorter = MIN(a_length, b_length);

	while (start < shorter && same_letter(a[start], b[start]))
		start++;
	while (start + end < shorter && same_letter(a[a_length - 1 - end], b[b_length - 1 - end]))
		end++;
	left = MAX(a_length, b_length) - start - end;
	return left <= start + end || (left == 2 && start + end) ? SIZE_MAX - left : 0;
}

void near_offer(struct near_names *near, const char *name)
{
	struct near_name offered, *end = near->best + ARRAY_SIZE(near->best);

	offered.likeness = likeness(near->wanted, name);
	if (offered.likeness <= end[-1].likeness ||
	    !text_format(offered.text, sizeof(offered.text), "%s", name))
		return;
	for (struct near_name *slot = near->best; slot < end && strcmp(slot->text, name); slot++)
		if (offered.likeness > slot->likeness) {
			memmove(slot + 1, slot, (size_t)(end - slot - 1) * sizeof(*slot));
			*slot = offered;
			return;
		}
}

void near_describe(const struct near_names *near, const char *otherwise, char *text, size_t size)
{
	const struct near_name *best = near->best;

	if (best->likeness)
		text_format(text, size, "did you mean %s%s%s%s%s?", best[0].text,
			    best[1].likeness ? " or " : "", best[1].text,
			    best[2].likeness ? " or " : "", best[2].text);
	else
		text_format(text, size, "%s", otherwise);
}
