/*
 * The DWARF reader, on sections in memory. The parts are those of the main file, then of a split
 * file, then of a supplement, FILE_STRIDE apart; then the names of a function and a source file.
 */
#include <stdlib.h>
#include <string.h>

#include "dwarf/constants.h"
#include "dwarf/lookup.h"
#include "dwarf/members.h"
#include "dwarf/search.h"
#include "dwarf/statements.h"
#include "dwarf/type.h"
#include "dwarf/variables.h"
#include "tests/fuzz/fuzz.h"

enum {
	MAIN,
	SPLIT,
	SUPPLEMENT,
	FILE_COUNT,
	FILE_STRIDE = 24,
	PART_FUNCTION = FILE_COUNT * FILE_STRIDE,
	PART_SOURCE,
	ADDRESS_COUNT = 24,
	SCOPES_TRIED = 4
};

enum choice {
	BIG_ENDIAN_DATA = 1,
	SEARCHING = 2,
	BUFFERED = 4, /* as for compressed sections */
	LINES_ONLY = 8,
	ASKING_TWICE = 16
};

struct file {
	struct dwarf_file dwarf;
	const struct span *sections;
	struct file *all;
	bool buffered;
};

static struct span read_section(struct dwarf_file *dwarf, enum dwarf_section section,
				uint64_t offset, size_t size, struct array *buffer)
{
	struct file *file = CONTAINER_OF(dwarf, struct file, dwarf);
	struct span bytes = span_part(file->sections[section], offset, size);

	if (bytes.size != size)
		abort();
	if (!file->buffered)
		return bytes;
	/* A new block each time, so that ASan sees any use of what the buffer held. */
	array_free(buffer);
	array_append(buffer, bytes.data, size, 1);
	return (struct span){ buffer->items, size };
}

static void release(struct dwarf_file *dwarf, struct span bytes)
{
	(void)dwarf;
	(void)bytes;
}

static struct dwarf_file *other_file(struct dwarf_file *dwarf, uint32_t which)
{
	struct dwarf_file *other = &CONTAINER_OF(dwarf, struct file, dwarf)->all[which].dwarf;

	return other != dwarf && (other->sizes[DEBUG_INFO] || other->sizes[DEBUG_STR]) ? other
										       : NULL;
}

static struct dwarf_file *next_split(struct dwarf_file *dwarf, const char *folder, const char *name,
				     uint32_t *attempt)
{
	fuzz_touch(folder);
	fuzz_touch(name);
	return (*attempt)++ ? NULL : other_file(dwarf, SPLIT);
}

static struct dwarf_file *supplement(struct dwarf_file *dwarf)
{
	return other_file(dwarf, SUPPLEMENT);
}

static void take_answer(void *context, uint32_t index, const struct dwarf_answer *answer)
{
	bool *answered = context;

	if (answered[index])
		abort();
	answered[index] = true;
	for (uint32_t i = 0; i < answer->count; i++) {
		fuzz_touch(answer->frames[i].function);
		fuzz_touch(answer->frames[i].file);
	}
}

static void look_up(struct dwarf *dwarf, uint64_t start, uint32_t step, bool functions)
{
	uint64_t addresses[ADDRESS_COUNT];
	bool answered[ADDRESS_COUNT] = { 0 };

	for (uint64_t i = 0; i < ADDRESS_COUNT; i++)
		addresses[i] =
			MAX(start, start + i * step) | (start + i * step < start ? ~0ULL : 0);
	dwarf_lookup(dwarf, &(struct dwarf_request){ addresses, ADDRESS_COUNT, functions,
						     take_answer, answered });
}

/* As a probe's argument does, with the names of members in tests/programs/probed. */
static void follow_type(struct type type)
{
	struct member member;

	for (uint32_t i = 0; i < 3 && type.tag; i++, type = type_behind(type.die)) {
		type_size(type, type.tag == TAG_ARRAY_TYPE ? type_dimensions(type) / 2 : 0);
		type_is_signed(type);
		if (member_find(type, "length", &member) || member_find(type, "real", &member))
			type_size(member.type, 0);
	}
}

static void list_variables(const struct code_scope *scope, uint64_t address)
{
	struct variables variables;
	struct variable variable;
	struct bytes text = { 0 };

	for (variables_start(&variables, scope, address); variables_read(&variables, &variable);) {
		fuzz_touch(die_string(variable.die, AT_NAME));
		bytes_clear(&text);
		type_write(type_of(variable.die), &text);
		follow_type(type_behind(variable.die));
	}
	bytes_free(&text);
}

static void take_scopes(void *source, struct scopes *scopes)
{
	struct array statements = { 0 };
	uint32_t tried = 0;

	for (const struct code_scope *scope = scopes->first; scope && tried < SCOPES_TRIED;
	     scope = scope->next) {
		if (!scope->is_wanted)
			continue;
		tried++;
		fuzz_touch(scope_file(scopes, scope));
		fuzz_touch(die_symbol_name(scope_function(scope)->origin));
		die_number(scope->origin, AT_DECL_LINE);
		list_variables(scope, statement_after(scopes, scope->entry));
		list_variables(scope, scope->entry);
	}
	statements_find(scopes, (struct line_span){ source, 1, UINT32_MAX }, &statements);
	for (uint32_t i = 0; i < statements.count; i += 1 + statements.count / SCOPES_TRIED) {
		const struct statement *statement = (struct statement *)statements.items + i;

		fuzz_touch(statement->path);
		if (statement->scope)
			list_variables(statement->scope, statement->address);
	}
	array_free(&statements);
}

static void offer(void *context, const char *name)
{
	(void)context;
	fuzz_touch(name);
}

static void search(struct dwarf *dwarf, const struct parts *input, bool in_source)
{
	char *function = fuzz_string(input->part[PART_FUNCTION]);
	char *source = fuzz_string(input->part[PART_SOURCE]);

	dwarf_search(dwarf, &(struct search){ *function ? function : NULL,
					      in_source || !*function ? source : NULL, take_scopes,
					      offer, source });
	free(function);
	free(source);
}

void fuzz_dwarf(struct parts *input)
{
	static const struct dwarf_owner owner = { read_section, release, next_split, supplement };
	uint8_t choices = read_u8(&input->head);
	uint64_t start = read_u64(&input->head);
	uint32_t size = read_u32(&input->head);
	struct file files[FILE_COUNT];
	struct dwarf *dwarf;

	for (size_t i = 0; i < FILE_COUNT; i++) {
		files[i] = (struct file){ { .owner = &owner,
					    .code_start = start,
					    .code_end = start + size,
					    .big_endian = choices & BIG_ENDIAN_DATA },
					  input->part + i * FILE_STRIDE,
					  files,
					  choices & BUFFERED };
		for (size_t j = 0; j < DEBUG_SECTION_COUNT; j++)
			files[i].dwarf.sizes[j] = files[i].sections[j].size;
	}
	dwarf = dwarf_open(&files[MAIN].dwarf);
	dwarf->remember_ranges = choices & ASKING_TWICE;
	if (choices & SEARCHING)
		search(dwarf, input, choices & LINES_ONLY);
	else
		look_up(dwarf, start, size / (ADDRESS_COUNT - 2), !(choices & LINES_ONLY));
	if (choices & ASKING_TWICE)
		look_up(dwarf, start + size / 2, 1, true);
	dwarf_close(dwarf);
	for (size_t i = 0; i < FILE_COUNT; i++)
		dwarf_file_free(&files[i].dwarf);
}
