#include "dwarf/split.h"

#include "dwarf/constants.h"

enum {
	COLUMN_LIMIT = 16,
	PROBE_LIMIT = 1024, /* a third of a sound table's slots are empty */
	OPENING_COST = 4 << 10,
	/* A split unit is no part of the main file, by whose size the limit on work goes. */
	SPLIT_DISCOUNT = 16,
	NO_SECTION = DEBUG_SECTION_COUNT
};

/* The row of the package's tables for the unit with ID, from 1; 0 if it has none. */
static uint32_t find_row(struct reader *in, uint32_t slots, uint64_t id)
{
	struct reader ids = read_part(in, 8ULL * slots), rows = read_part(in, 4ULL * slots);
	uint32_t slot = (uint32_t)id, step = (uint32_t)(id >> 32) | 1;

	for (uint32_t tries = 0; tries < PROBE_LIMIT && reader_ok(in); tries++, slot += step) {
		uint32_t row;

		reader_seek(&ids, 8ULL * (slot & (slots - 1)));
		reader_seek(&rows, 4ULL * (slot & (slots - 1)));
		row = read_u32(&rows);
		if (!row || read_u64(&ids) == id)
			return row;
	}
	return 0;
}

static uint32_t section_of_column(uint32_t kind, bool is_standard)
{
	static const uint8_t sections[] = { NO_SECTION,	       DEBUG_INFO, NO_SECTION,
					    DEBUG_ABBREV,      DEBUG_LINE, DEBUG_LOCLISTS,
					    DEBUG_STR_OFFSETS, NO_SECTION, DEBUG_RNGLISTS };
	uint32_t section = kind < ARRAY_SIZE(sections) ? sections[kind] : NO_SECTION;

	if (!is_standard && section == DEBUG_LOCLISTS)
		return DEBUG_LOC;
	return !is_standard && section == DEBUG_RNGLISTS ? NO_SECTION : section;
}

/* Narrows the sections of a package to those parts that belong to the unit with ID. */
static bool choose_parts(struct dwarf *package, uint64_t id)
{
	struct reader in = dwarf_reader(package, DEBUG_CU_INDEX, 0), kinds, starts, sizes;
	bool is_standard = read_u32(&in) != 2;
	uint32_t columns = read_u32(&in), units = read_u32(&in), slots = read_u32(&in);
	uint64_t row = find_row(&in, slots, id), row_size = 4ULL * MIN(columns, COLUMN_LIMIT);

	kinds = read_part(&in, row_size);
	starts = read_part(&in, units * row_size);
	sizes = read_part(&in, units * row_size);
	if (!row || row > units || columns > COLUMN_LIMIT || !reader_ok(&in))
		return false;
	reader_seek(&starts, (row - 1) * row_size);
	reader_seek(&sizes, (row - 1) * row_size);
	while (columns--) {
		uint32_t section = section_of_column(read_u32(&kinds), is_standard);
		struct contribution part = { .start = read_u32(&starts) };

		part.size = read_u32(&sizes);
		if (section == NO_SECTION)
			continue;
		if (part.start + part.size > package->file->sizes[section])
			return false;
		package->parts[section] = part;
	}
	return true;
}

static struct unit *find_in(struct dwarf *split, const struct unit *skeleton)
{
	struct unit *unit;

	split->main = skeleton->dwarf;
	split->is_split = true;
	split->skeleton = (struct unit_bases){ .address = skeleton->bases.address,
					       .addr = skeleton->bases.addr,
					       .ranges = skeleton->split_ranges };
	if (split->file->sizes[DEBUG_CU_INDEX] && !choose_parts(split, skeleton->split_id))
		return NULL;
	for (uint64_t offset = 0; (unit = unit_at(split, offset)); offset = unit->end)
		if (unit->split_id == skeleton->split_id &&
		    (unit->type == UNIT_SPLIT_COMPILE || unit->type == UNIT_COMPILE))
			return unit;
	return NULL;
}

struct unit *unit_with_entries(struct unit *unit)
{
	const char *name = unit_string(unit, unit->split_name);
	struct dwarf *dwarf = unit->dwarf;
	struct unit *found = NULL;

	for (uint32_t attempt = 0;
	     name && !found && dwarf == dwarf->main && dwarf_spend(dwarf, OPENING_COST);) {
		struct dwarf_file *file;

		dwarf_close(dwarf->split);
		file = dwarf->file->owner->next_split(dwarf->file, unit_string(unit, unit->folder),
						      name, &attempt);
		dwarf->split = file ? dwarf_open(file) : NULL;
		if (!dwarf->split) {
			dwarf_note(dwarf, file ? TROUBLE_NO_MEMORY : TROUBLE_NO_SPLIT);
			break;
		}
		dwarf_spend(dwarf,
			    file->sizes[DEBUG_CU_INDEX] ? 0 : file->stored_size / SPLIT_DISCOUNT);
		found = find_in(dwarf->split, unit);
	}
	dwarf_spend(dwarf, found ? found->bytes.size / SPLIT_DISCOUNT : unit->bytes.size);
	return found ? found : unit;
}
