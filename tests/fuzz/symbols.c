/* The sources of names: ELF files, kallsyms and perf maps. */
#include <stdlib.h>

#include "elf/kernel/kallsyms.h"
#include "elf/layout.h"
#include "elf/lines.h"
#include "elf/locate.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/tables.h"

enum {
	QUERY_COUNT = 16
};

static void take_symbol(void *context, const struct query *query,
			const struct symbol_answer *answer)
{
	(void)context;
	(void)query;
	fuzz_touch(answer->name);
	fuzz_touch(answer->owner);
}

static void take_lines(void *context, const struct query *query, const struct dwarf_answer *answer)
{
	(void)context;
	(void)query;
	for (uint32_t i = 0; i < answer->count; i++)
		fuzz_touch(answer->frames[i].function);
}

static void read_queries(struct reader *head, uint32_t dso, struct query queries[QUERY_COUNT])
{
	uint64_t offset = read_u64(head);
	uint16_t step = read_u16(head);

	for (uint32_t i = 0; i < QUERY_COUNT; i++, offset += step)
		queries[i] = (struct query){ .offset = offset, .dso = dso };
}

static void find_rules(const struct dsos *dsos, struct dso *dso, const struct query *queries)
{
	struct finding finding;
	struct tables tables;

	tables_open(&tables, dsos, dso);
	for (uint32_t i = 0; i < QUERY_COUNT && tables.image.elf && tables.image.arch->frames; i++)
		tables_find(&tables, tables.image.arch,
			    (struct code_point){ queries[i].offset, i % 2 }, true, &finding);
	tables_close(&tables);
}

/* What a profile asks of a file that a process has mapped, or of a JIT's map. */
static void use_as_dso(struct reader *head, enum dso_kind kind, uint32_t use)
{
	struct query queries[QUERY_COUNT];
	struct dsos dsos;
	struct dso *dso;

	dsos_init(&dsos, &(struct search_paths){ 0 });
	dso = dsos_add(&dsos, INPUT_PATH, &(struct dso_identity){ .kind = kind });
	read_queries(head, dso->number, queries);
	if (use == 0)
		lookup(&dsos, queries, QUERY_COUNT, &(struct lookup_sink){ take_symbol, NULL });
	else if (use == 1)
		lookup_lines(&dsos, queries, QUERY_COUNT,
			     &(struct line_sink){ true, take_lines, NULL });
	else if (use == 2)
		find_rules(&dsos, dso, queries);
	else
		locate_code_hash(&dsos, dso);
	dsos_free(&dsos);
}

static void use_as_module(uint64_t offset)
{
	struct image image;

	if (image_open_path(&image, INPUT_PATH) && offset >= layout_trusted_size(&image))
		layout_guess_address(&image, offset, &offset);
	image_close(&image);
}

void fuzz_elf(struct parts *input)
{
	static const char *const probes[] = {
		"-x " INPUT_PATH " -F *",
		"-x " INPUT_PATH " -L main",
		"-x " INPUT_PATH " -V *",
		"-m " INPUT_PATH " -V first.c:18",
		"-x " INPUT_PATH " -D typed:5 $vars packet->length words[1]",
		"-m " INPUT_PATH " -D middle $params",
	};
	uint32_t use = read_u8(&input->head) % (6 + ARRAY_SIZE(probes));

	fuzz_store(input->part[0]);
	if (use < 4)
		use_as_dso(&input->head, DSO_FILE, use);
	else if (use == 4)
		fuzz_command(&command_addr2line, "-afiC -e " INPUT_PATH " 0 10 200 400 main+4",
			     NULL);
	else if (use == 5)
		use_as_module(read_u8(&input->head));
	else
		fuzz_command(&command_probe, probes[use - 6], NULL);
}

static void see_symbol(void *context, uint64_t address, const char *name)
{
	(void)context;
	(void)address;
	fuzz_touch(name);
}

static void use_as_kallsyms(struct reader *head)
{
	struct query queries[QUERY_COUNT];
	uint64_t addresses[QUERY_COUNT], anchor;
	const char *anchor_name = NULL;
	struct arena arena = { 0 };
	struct nearest nearest;
	uint32_t count = 0;

	read_queries(head, 0, queries);
	for (uint32_t i = 0; i < QUERY_COUNT && queries[i].offset >= queries[0].offset; i++)
		addresses[count++] = queries[i].offset;
	kallsyms_find_anchor(INPUT_PATH, &anchor_name, &anchor);
	kallsyms_each(INPUT_PATH, see_symbol, NULL);
	nearest_init(&nearest, addresses, count, &arena);
	kallsyms_find(INPUT_PATH, &nearest, &arena);
	for (uint32_t i = 0; i < count; i++) {
		const struct candidate *answer = &nearest.last[i];

		if (answer->name && answer->start > addresses[i])
			abort();
		if (answer->name && *answer->name)
			fuzz_touch(kallsyms_tag(answer));
	}
	arena_free(&arena);
}

void fuzz_kallsyms(struct parts *input)
{
	fuzz_store(input->part[0]);
	if (read_u8(&input->head) % 2)
		use_as_dso(&input->head, DSO_JIT, 0);
	else
		use_as_kallsyms(&input->head);
}
