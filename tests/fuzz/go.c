/* Go's table in a whole file, and the records of its runtime in a task's memory. */
#include "elf/go/go.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/cursor.h"
#include "unwind/goroutine.h"

enum {
	PART_FILE,
	PART_MEMORY, /* from address 0 on */
	ADDRESS_COUNT = 8,
	STACK_START = 8
};

static void take_lines(void *context, uint32_t index, const struct dwarf_answer *answer)
{
	(void)context;
	(void)index;
	for (uint32_t i = 0; i < answer->count; i++) {
		fuzz_touch(answer->frames[i].function);
		fuzz_touch(answer->frames[i].file);
	}
}

static struct span view(void *context, uint64_t address)
{
	const struct span *memory = context;

	return span_part(*memory, address, memory->size - address);
}

static void unwind(const struct go_table *table, const struct arch *arch, struct code_point point,
		   struct span memory)
{
	struct user_state state = { .stack = memory };
	struct cursor cursor = {
		.state = &state, .arch = arch, .point = point, .known = BIT(REGISTER_COUNT) - 1
	};
	struct frame_rule rule = { 0 };

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		cursor.values[i] = STACK_START;
	cursor.go_caller = go_rule(table, arch, point.address, point.is_return, &rule);
	if (cursor.go_caller >= GO_ELSEWHERE)
		goroutine_resume(&cursor, view, &memory);
	else if ((cursor.go_caller == GO_CALLER || cursor.go_caller == GO_RESUMED) && !rule.is_root)
		cursor_apply(&cursor, &rule, NULL);
}

static void ask(const struct image *image, const struct go_table *table, struct parts *input)
{
	uint64_t addresses[ADDRESS_COUNT], step = read_u8(&input->head) + 1U;
	struct dwarf_request request = { addresses, ADDRESS_COUNT, step % 2, take_lines, NULL };
	struct arena arena = { 0 };
	struct nearest nearest;

	for (uint32_t i = 0; i < ADDRESS_COUNT; i++)
		addresses[i] = table->pieces[0].address + i * step;
	go_lookup_lines(table, NULL, &request);
	nearest_init(&nearest, addresses, ADDRESS_COUNT, &arena);
	go_name_rest(image, &nearest);
	for (uint32_t i = 0; i < ADDRESS_COUNT; i++) {
		fuzz_touch(nearest.last[i].name);
		if (image->arch->frames)
			unwind(table, image->arch, (struct code_point){ addresses[i], i % 2 },
			       input->part[PART_MEMORY]);
	}
	arena_free(&arena);
}

void fuzz_go(struct parts *input)
{
	struct go_table table;
	struct image image;

	if (image_open(&image, input->part[PART_FILE]) && go_open(&table, &image))
		ask(&image, &table, input);
	image_close(&image);
}
