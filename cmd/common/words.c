#include "cmd/common/words.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

const struct word *word_find(const struct word *table, const char *name)
{
	for (; table->name; table++)
		if (!strcasecmp(table->name, name))
			return table;
	return NULL;
}

void choices_add(struct choices *choices, const char *before, const char *name)
{
	size_t used = strlen(choices->text);

	text_format(choices->text + used, sizeof(choices->text) - used, "%s%s", before, name);
}
