/* The board edition does not read Go's table. A host adds Go's names to its captures. */
#include "elf/go/go.h"

bool go_open(struct go_table *table, const struct image *image)
{
	(void)image;
	table->count = table->piece_count = 0;
	return false;
}

void go_name_rest(const struct image *image, struct nearest *nearest)
{
	(void)image;
	(void)nearest;
}

enum go_caller go_rule(const struct go_table *table, const struct arch *arch, uint64_t address,
		       bool is_return, struct frame_rule *rule)
{
	(void)table;
	(void)arch;
	(void)address;
	(void)is_return;
	(void)rule;
	return GO_NOT_COVERED;
}
