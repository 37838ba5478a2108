#include "elf/kernel/planted.h"

#include "base/text.h"

#define LABELS \
	"ret_fast_syscall,__ret_fast_syscall,__sys_trace_return,ret_from_exception,ret_from_fork"

enum dso_problem planted_search(batch_search *search, const void *context, struct batch *batch)
{
	struct nearest asked = batch->nearest;
	uint64_t *pairs = arena_array(&batch->arena, asked.count, 2 * sizeof(*pairs));
	enum dso_problem problem;

	if (!pairs || !nearest_init(&batch->nearest, pairs, 2 * asked.count, &batch->arena))
		return PROBLEM_NO_MEMORY;
	/* No instruction has an odd address. Of equal ones, the last is paired with the next byte.
	 */
	for (size_t i = 0; i < asked.count; i++) {
		uint64_t address = asked.addresses[i];
		bool is_repeated = i + 1 < asked.count && asked.addresses[i + 1] == address;

		pairs[2 * i] = address;
		pairs[2 * i + 1] = address + (address % 2 && address < UINT64_MAX && !is_repeated);
	}
	problem = search(context, batch);
	for (size_t i = asked.count; !problem && i--;) {
		const struct candidate *own = &batch->nearest.last[2 * i], *next = own + 1;

		if (i + 1 < asked.count && asked.addresses[i + 1] == asked.addresses[i])
			asked.last[i] = asked.last[i + 1];
		else if (next->name && next->start == pairs[2 * i + 1] &&
			 list_has(LABELS, next->name))
			asked.last[i] = *next;
		else
			asked.last[i] = *own;
	}
	batch->nearest = asked;
	return problem;
}
