#include "tests/unit/unit.h"

#include "base/text.h"
#include "tests/unit/dwarf_builder.h"

#define PUT_TEXT(built, section, text) \
	bytes_add(&(built)->sections[section], text, sizeof(text) - 1)

static uint64_t size_of(const struct built *built, enum dwarf_section section)
{
	return built->sections[section].array.count;
}

static void put(struct built *built, enum dwarf_section section, uint64_t value, uint32_t size)
{
	put_number(&built->sections[section], value, size, built->file.big_endian);
}

static void put_name(struct built *built, enum dwarf_section section, const char *prefix,
		     uint32_t number, const char *suffix)
{
	char name[32];

	text_format(name, sizeof(name), "%s%u%s", prefix, number, suffix);
	bytes_string(&built->sections[section], name, 1);
}

/* Leaves room for a length, and gives what end_length() needs. */
static uint64_t begin_length(struct built *built, enum dwarf_section section, bool initial)
{
	if (initial && built->offset_size == 8)
		put(built, section, UINT32_MAX, 4);
	put(built, section, 0, built->offset_size);
	return size_of(built, section);
}

static void end_length(struct built *built, enum dwarf_section section, uint64_t start)
{
	struct bytes length = { 0 };

	put_number(&length, size_of(built, section) - start, built->offset_size,
		   built->file.big_endian);
	bytes_patch(&built->sections[section], start - built->offset_size, length.array.items,
		    built->offset_size);
	bytes_free(&length);
}

static void write_abbrevs(struct built *built)
{
	uint32_t offset_form = built->version >= 4 ? 0x17 : built->offset_size == 8 ? 0x07 : 0x06;

	/* 1, a unit: name, comp_dir, low_pc, high_pc, stmt_list */
	PUT_TEXT(built, DEBUG_ABBREV, "\1\x11\1\3\x08\x1b\x08\x11\1\x12\1\x10");
	put(built, DEBUG_ABBREV, offset_form, 1);
	/* 2, a declared function: name. 3, one with code: name (strp), low_pc, high_pc */
	PUT_TEXT(built, DEBUG_ABBREV, "\0\0\2\x2e\0\3\x08\0\0\3\x2e\1\3\x0e\x11\1\x12\1\0\0");
	/* 9, an inlined call: abstract_origin (ref_addr), call_file, call_line (indirect), ranges
	 */
	PUT_TEXT(built, DEBUG_ABBREV, "\x09\x1d\0\x31\x10\x58\x0b\x59\x16\x55");
	put(built, DEBUG_ABBREV, offset_form, 1);
	PUT_TEXT(built, DEBUG_ABBREV, "\0\0\0");
}

static void write_lines(struct built *built, uint32_t unit)
{
	uint64_t table = begin_length(built, DEBUG_LINE, true), header;
	bool is_new = built->version == 5;

	put(built, DEBUG_LINE, built->version, 2);
	if (is_new) {
		put(built, DEBUG_LINE, built->address_size, 1);
		put(built, DEBUG_LINE, 0, 1);
	}
	header = begin_length(built, DEBUG_LINE, false);
	if (built->version >= 4)
		PUT_TEXT(built, DEBUG_LINE, "\1");
	/* Line base 0, line range 2, and 9 standard opcodes */
	PUT_TEXT(built, DEBUG_LINE, "\1\1\0\2\x0a\0\1\1\1\1\0\0\0\1");
	if (is_new)
		PUT_TEXT(built, DEBUG_LINE, "\1\1\x08\1/src\0\1\1\x08\2not this one");
	PUT_TEXT(built, DEBUG_LINE, "\0");
	put_name(built, DEBUG_LINE, "u", unit, ".c");
	bytes_zeros(&built->sections[DEBUG_LINE], is_new ? 0 : 4);
	end_length(built, DEBUG_LINE, header);
	put(built, DEBUG_LINE, 0, 1);
	put(built, DEBUG_LINE, 1 + built->address_size, 1);
	put(built, DEBUG_LINE, 2, 1);
	put(built, DEBUG_LINE, CODE_START + unit * UNIT_CODE, built->address_size);
	/* The first row is a copy. Opcode 13 adds one to both the address and the line. */
	for (uint32_t i = 0; i < UNIT_CODE; i++)
		put(built, DEBUG_LINE, i ? 13 : 1, 1);
	PUT_TEXT(built, DEBUG_LINE, "\2\1\0\1\1");
	end_length(built, DEBUG_LINE, table);
}

static void write_inlined_call(struct built *built, uint64_t origin)
{
	enum dwarf_section list = built->version == 5 ? DEBUG_RNGLISTS : DEBUG_RANGES;
	uint32_t size = list == DEBUG_RANGES ? built->address_size : 1;

	put(built, DEBUG_INFO, 9, 1);
	put(built, DEBUG_INFO, origin,
	    built->version == 2 ? built->address_size : built->offset_size);
	PUT_TEXT(built, DEBUG_INFO, "\1\x0f");
	put(built, DEBUG_INFO, CALL_LINE, 1);
	put(built, DEBUG_INFO, size_of(built, list), built->offset_size);
	for (uint32_t at = 1; at < INLINED_END; at += 2) {
		if (list == DEBUG_RNGLISTS)
			PUT_TEXT(built, list, "\4");
		put(built, list, at, size);
		put(built, list, at + 1, size);
	}
	bytes_zeros(&built->sections[list], 2 * (size_t)size);
}

static void put_extent(struct built *built, uint32_t unit)
{
	for (uint32_t i = 0; i < 2; i++)
		put(built, DEBUG_INFO, CODE_START + (unit + i) * UNIT_CODE, built->address_size);
}

/* Gives the offset of the function that it declares. */
static uint64_t write_unit(struct built *built, uint32_t unit, uint64_t origin)
{
	uint64_t start = begin_length(built, DEBUG_INFO, true), declared;

	put(built, DEBUG_INFO, built->version, 2);
	if (built->version < 5)
		put(built, DEBUG_INFO, 0, built->offset_size);
	else
		put(built, DEBUG_INFO, 1, 1);
	put(built, DEBUG_INFO, built->address_size, 1);
	if (built->version == 5)
		put(built, DEBUG_INFO, 0, built->offset_size);
	put_name(built, DEBUG_INFO, "\1u", unit, ".c");
	PUT_TEXT(built, DEBUG_INFO, "/src\0");
	put_extent(built, unit);
	put(built, DEBUG_INFO, size_of(built, DEBUG_LINE), built->offset_size);
	write_lines(built, unit);
	declared = size_of(built, DEBUG_INFO);
	put_name(built, DEBUG_INFO, "\2i", unit, "");
	put(built, DEBUG_INFO, 3, 1);
	put(built, DEBUG_INFO, size_of(built, DEBUG_STR), built->offset_size);
	put_name(built, DEBUG_STR, "f", unit, "");
	put_extent(built, unit);
	write_inlined_call(built, unit ? origin : declared);
	PUT_TEXT(built, DEBUG_INFO, "\0\0");
	end_length(built, DEBUG_INFO, start);
	return declared;
}

static void write_aranges(struct built *built, uint32_t unit)
{
	uint64_t first = size_of(built, DEBUG_ARANGES), pair = 2ULL * built->address_size;
	uint64_t start = begin_length(built, DEBUG_ARANGES, true);

	put(built, DEBUG_ARANGES, 2, 2);
	put(built, DEBUG_ARANGES, size_of(built, DEBUG_INFO), built->offset_size);
	put(built, DEBUG_ARANGES, built->address_size, 1);
	do
		put(built, DEBUG_ARANGES, 0, 1);
	while ((size_of(built, DEBUG_ARANGES) - first) % pair);
	put(built, DEBUG_ARANGES, CODE_START + unit * UNIT_CODE, built->address_size);
	put(built, DEBUG_ARANGES, UNIT_CODE, built->address_size);
	bytes_zeros(&built->sections[DEBUG_ARANGES], pair);
	end_length(built, DEBUG_ARANGES, start);
}

static struct span read_copy(struct dwarf_file *file, enum dwarf_section section, uint64_t offset,
			     size_t size, struct array *buffer)
{
	struct built *built = CONTAINER_OF(file, struct built, file);

	require(size && offset <= file->sizes[section] && size <= file->sizes[section] - offset);
	array_free(buffer);
	*buffer = (struct array){ .items = malloc(size), .capacity = (uint32_t)size };
	require(buffer->items);
	memcpy(buffer->items, bytes_span(&built->sections[section]).data + offset, size);
	built->bytes_read[section] += size;
	return (struct span){ buffer->items, size };
}

static struct dwarf_file *no_split(struct dwarf_file *file, const char *folder, const char *name,
				   uint32_t *attempt)
{
	(void)file, (void)folder, (void)name;
	++*attempt;
	return NULL;
}

static struct dwarf_file *no_supplement(struct dwarf_file *file)
{
	(void)file;
	return NULL;
}

void built_write(struct built *built)
{
	static const struct dwarf_owner owner = { .read = read_copy,
						  .next_split = no_split,
						  .supplement = no_supplement };
	uint64_t origin = 0;

	write_abbrevs(built);
	for (uint32_t unit = 0; unit < built->units; unit++) {
		if (built->listed >> unit & 1)
			write_aranges(built, unit);
		origin = write_unit(built, unit, origin);
	}
	built->file.owner = &owner;
	built->file.code_start = CODE_START;
	built->file.code_end = CODE_START + (built->units + 1) * UNIT_CODE;
	for (uint32_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		built->file.sizes[i] = size_of(built, i);
}

void built_free(struct built *built)
{
	dwarf_file_free(&built->file);
	for (uint32_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		bytes_free(&built->sections[i]);
}
