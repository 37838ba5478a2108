#include <stdlib.h>

#include "elf/go/go.h"

/* Any number of functions can share one long series. This is how much is read, on average. */
enum {
	SERIES_BYTES_PER_ADDRESS = 64 << 10,
	SERIES_BYTES_FLOOR = 64 << 20
};

void go_name_rest(const struct image *image, struct nearest *nearest)
{
	struct go_function function;
	struct go_table table;
	uint32_t i = 0;

	while (i < nearest->count && nearest->last[i].name)
		i++;
	if (i == nearest->count || !go_open(&table, image))
		return;
	for (; i < nearest->count; i++)
		if (!nearest->last[i].name &&
		    go_table_function(&table, nearest->addresses[i], &function))
			nearest->last[i] = (struct candidate){ function.address,
							       function.address + function.size,
							       function.name, 0, true };
}

struct asking {
	const struct dwarf_request *request;
	struct dwarf_frame frames[INLINE_LIMIT + 1];
	bool answered[]; /* for each address */
};

static void pass_on(void *context, uint32_t index, const struct dwarf_answer *answer)
{
	struct asking *asking = context;

	asking->answered[index] = true;
	asking->request->take(asking->request->context, index, answer);
}

static enum dwarf_trouble answer_rest(const struct go_table *table, struct asking *asking)
{
	const struct dwarf_request *request = asking->request;
	int64_t budget = SERIES_BYTES_FLOOR + (int64_t)request->count * SERIES_BYTES_PER_ADDRESS;
	uint32_t room = request->functions ? ARRAY_SIZE(asking->frames) : 1;
	enum dwarf_trouble trouble = TROUBLE_NONE;

	for (uint32_t i = 0; i < request->count; i++) {
		struct dwarf_answer answer = { .frames = asking->frames, .is_c = true };
		struct go_function function;

		if (asking->answered[i] ||
		    !go_table_function(table, request->addresses[i], &function))
			continue;
		answer.start = function.address;
		answer.count = go_table_frames(table, &function, request->addresses[i],
					       asking->frames, room, &budget);
		if (answer.count)
			request->take(request->context, i, &answer);
		else
			trouble = TROUBLE_GO_TABLE;
	}
	return trouble;
}

enum dwarf_trouble go_lookup_lines(const struct go_table *table, struct dwarf *dwarf,
				   const struct dwarf_request *request)
{
	struct dwarf_request first = *request;
	struct asking *asking = NULL;
	enum dwarf_trouble trouble = table->count ? TROUBLE_NO_MEMORY : TROUBLE_NONE;

	if (table->count)
		asking = shortage_if_null(calloc(1, sizeof(*asking) + request->count));
	if (asking) {
		asking->request = request;
		first.take = pass_on;
		first.context = asking;
	}
	if (dwarf)
		dwarf_lookup(dwarf, &first);
	if (asking)
		trouble = answer_rest(table, asking);
	free(asking);
	return trouble;
}
