#include "dwarf/unit.h"

#include <string.h>

#include "base/sort.h"
#include "dwarf/constants.h"
#include "dwarf/walk.h"

enum {
	LONGEST_LENGTH = 12,
	USUAL_ABBREVS = 16 << 10,
	ABBREVS_LIMIT = 4 << 20,
	/* A buffer above this size is not kept for the next unit. */
	KEPT_BUFFER = 256 << 10
};

/* Where the unit at OFFSET ends; 0 if there is none. */
static uint64_t find_end(struct dwarf *dwarf, uint64_t offset)
{
	struct reader in =
		dwarf_read_part(dwarf, DEBUG_INFO, offset, LONGEST_LENGTH, &dwarf->scratch);
	uint64_t length = read_initial_length(&in), left = dwarf->parts[DEBUG_INFO].size - offset;

	if (!reader_ok(&in))
		return 0;
	if (length > left - in.position) {
		dwarf_note(dwarf, TROUBLE_DAMAGED);
		return 0;
	}
	if (offset == dwarf->starts_end && array_append(&dwarf->starts, &offset, 1, sizeof(offset)))
		dwarf->starts_end = offset + in.position + length;
	return offset + in.position + length;
}

/* Gives the offset of the unit's abbreviations; NO_OFFSET if its header is of no use. */
static uint64_t read_header(struct unit *unit, struct reader *in)
{
	struct encoding *encoding = &unit->encoding;
	uint64_t abbrevs;
	uint16_t version;

	read_initial_length(in);
	version = read_u16(in);
	*encoding = (struct encoding){ (uint8_t)version, 0, in->offset_size };
	unit->type = version >= 5 ? read_u8(in) : UNIT_COMPILE;
	if (version >= 5)
		encoding->address_size = read_u8(in);
	abbrevs = read_offset(in);
	if (version < 5)
		encoding->address_size = read_u8(in);
	if (unit->type != UNIT_COMPILE && unit->type != UNIT_PARTIAL)
		unit->split_id = read_u64(in);
	if (unit->type == UNIT_TYPE || unit->type == UNIT_SPLIT_TYPE)
		read_offset(in);
	unit->root = (uint32_t)in->position;
	if (version < 2 || version > 5 || !encoding->address_size || encoding->address_size > 8)
		return NO_OFFSET;
	return reader_ok(in) ? abbrevs : NO_OFFSET;
}

/* Where a table ends shows only by reading it. Units that follow each other may share one. */
static bool load_abbrevs(struct unit *unit, uint64_t offset)
{
	enum abbrevs_status status = ABBREVS_UNFINISHED;
	struct abbrevs *abbrevs = &unit->abbrevs;
	struct dwarf *dwarf = unit->dwarf;

	if (abbrevs->list.count && abbrevs->offset == offset &&
	    !memcmp(&abbrevs->encoding, &unit->encoding, sizeof(unit->encoding)))
		return true;
	abbrevs->offset = offset;
	abbrevs->encoding = unit->encoding;
	for (size_t size = USUAL_ABBREVS; status == ABBREVS_UNFINISHED && size <= ABBREVS_LIMIT;
	     size *= 4) {
		status = abbrevs_parse(abbrevs, dwarf_read_part(dwarf, DEBUG_ABBREV, offset, size,
								&dwarf->scratch));
		dwarf_spend(dwarf, size / 2);
	}
	if (status == ABBREVS_NO_MEMORY)
		dwarf_note(dwarf, TROUBLE_NO_MEMORY);
	return !status;
}

static void take_root_attribute(struct unit *unit, uint32_t name, struct value value)
{
	uint64_t number = value.number;

	if (name == AT_NAME)
		unit->name = value;
	else if (name == AT_COMP_DIR)
		unit->folder = value;
	else if (name == AT_DWO_NAME || name == AT_GNU_DWO_NAME)
		unit->split_name = value;
	else if (name == AT_GNU_DWO_ID)
		unit->split_id = number;
	else if (name == AT_STMT_LIST)
		unit->lines = number;
	else if (name == AT_LANGUAGE)
		unit->is_c = number == LANGUAGE_C89 || number == LANGUAGE_C ||
			     number == LANGUAGE_C99 || number == LANGUAGE_C11 ||
			     number == LANGUAGE_C17;
	else if (name == AT_ADDR_BASE || name == AT_GNU_ADDR_BASE)
		unit->bases.addr = number;
	else if (name == AT_STR_OFFSETS_BASE)
		unit->bases.str_offsets = number;
	else if (name == AT_RNGLISTS_BASE)
		unit->bases.ranges = number;
	else if (name == AT_LOCLISTS_BASE)
		unit->bases.loclists = number;
	else if (name == AT_GNU_RANGES_BASE)
		unit->split_ranges = number;
	else
		extent_take(&unit->extent, name, value);
}

/* A split unit's lists begin right after the headers of its own sections. */
static struct unit_bases first_bases(const struct unit *unit)
{
	struct unit_bases bases = unit->dwarf->skeleton;
	uint64_t length_size = unit->encoding.offset_size == 8 ? LONGEST_LENGTH : 4;

	if (unit->dwarf->is_split && unit->encoding.version >= 5) {
		bases.str_offsets = length_size + 4;
		bases.ranges = bases.loclists = length_size + 8;
	}
	return bases;
}

static bool read_root(struct unit *unit)
{
	struct value value;
	struct walk walk;

	unit->bases = first_bases(unit);
	walk_start(&walk, unit, unit->root);
	if (!walk_find(&walk, TRAIT_ANY))
		return false;
	if (walk.abbrev->tag == TAG_PARTIAL_UNIT)
		unit->type = UNIT_PARTIAL;
	for (uint32_t name; (name = walk_attribute(&walk, &value));)
		take_root_attribute(unit, name, value);
	unit_address(unit, unit->extent.low, &unit->bases.address);
	return reader_ok(&walk.in);
}

static void load(struct unit *unit, struct dwarf *dwarf, uint64_t offset, uint64_t end)
{
	struct reader in;
	uint64_t abbrevs;

	if (unit->bytes.size && unit->bytes.data != unit->buffer.items)
		dwarf->file->owner->release(dwarf->file, unit->bytes);
	if (unit->buffer.capacity > KEPT_BUFFER)
		array_free(&unit->buffer);
	*unit = (struct unit){ .dwarf = dwarf,
			       .offset = offset,
			       .end = end,
			       .abbrevs = unit->abbrevs,
			       .lines = NO_OFFSET,
			       .buffer = unit->buffer };
	in = dwarf_read_part(dwarf, DEBUG_INFO, offset, end - offset, &unit->buffer);
	unit->bytes = (struct span){ in.data, in.size };
	abbrevs = read_header(unit, &in);
	if (abbrevs != NO_OFFSET && load_abbrevs(unit, abbrevs) && read_root(unit))
		return;
	/* Linkers may pad the section with zeros. */
	if (end - offset > 4)
		dwarf_note(dwarf, TROUBLE_DAMAGED);
	unit->bytes = (struct span){ 0 };
	unit->extent = (struct extent){ 0 };
	unit->type = 0;
}

static struct unit *use(struct dwarf *dwarf, struct unit *unit)
{
	unit->last_use = ++dwarf->uses;
	return unit;
}

struct unit *unit_at(struct dwarf *dwarf, uint64_t offset)
{
	struct unit *oldest = NULL;
	uint64_t end;

	for (struct unit *unit = dwarf->units; unit < dwarf->units + UNIT_SLOTS; unit++) {
		if (unit->end && unit->offset == offset)
			return use(dwarf, unit);
		if (unit != dwarf->pinned && (!oldest || unit->last_use < oldest->last_use))
			oldest = unit;
	}
	end = find_end(dwarf, offset);
	if (!end || !oldest)
		return NULL;
	load(oldest, dwarf, offset, end);
	return use(dwarf, oldest);
}

struct unit *unit_holding(struct dwarf *dwarf, uint64_t offset)
{
	size_t after;

	for (struct unit *unit = dwarf->units; unit < dwarf->units + UNIT_SLOTS; unit++)
		if (offset >= unit->offset && offset < unit->end)
			return use(dwarf, unit);
	while (dwarf->starts_end <= offset) {
		uint64_t start = dwarf->starts_end;

		find_end(dwarf, start);
		if (dwarf->starts_end == start)
			return NULL;
	}
	after = search_u64(dwarf->starts.items, dwarf->starts.count, sizeof(offset), offset + 1);
	return unit_at(dwarf, ((const uint64_t *)dwarf->starts.items)[after - 1]);
}
