/*
 * That a name is not listed proves little by itself, so each doubt has its check:
 * - .debug_pubnames need only list external functions. Compilers list the others since about when
 *   they took up version 4, so older units are searched, and a sample is held against its lists.
 * - After LTO or dwz, a unit may inline a function that is listed only for another. The unit that
 *   lists it shows the signs of this, and then no index is used.
 * - Where no unit lists the name, it may be of a kind that is never listed.
 */
#include "dwarf/index.h"

#include <string.h>

#include "base/sort.h"
#include "dwarf/constants.h"
#include "dwarf/die.h"
#include "dwarf/split.h"

enum {
	SAMPLE_UNITS = 2,
	NAME_ABBREVS_LIMIT = 4 << 10, /* they are searched for each entry */
	SAMPLE_LIMIT = 32, /* units, while none has a static function */
	SAMPLE_FUNCTIONS = 64, /* in each */
	INDEX_COMPILE_UNIT = 1,
	UNIT_START = 14 /* its length and version, at most */
};

struct covered {
	uint64_t offset;
	uint64_t size; /* as the index has it, or 0 */
	struct reader list; /* its entries in a pubnames section */
	uint8_t section;
	bool has_name;
};

/* A table of .debug_names. */
struct names {
	struct reader units, buckets, hashes, strings, starts, abbrevs, entries;
	uint32_t unit_count, bucket_count;
};

static struct reader read_table(struct reader *in)
{
	return read_part(in, read_initial_length(in));
}

/* A C++ function is listed with the names of its namespaces and classes before its own. */
static bool lists(const struct covered *unit, const char *name)
{
	struct reader in = unit->list;
	size_t length = strlen(name), prefix = in.offset_size + (unit->section != DEBUG_PUBNAMES);

	while (reader_left(&in) > prefix && reader_skip(&in, prefix)) {
		const char *listed = read_string(&in);
		size_t size = reader_ok(&in)
				      ? (size_t)((const char *)in.data + in.position - listed) - 1
				      : 0;

		if (size >= length && (size == length || listed[size - length - 1] == ':') &&
		    listed[size - 1] == name[length - 1] && !strcmp(listed + size - length, name))
			return true;
	}
	return !reader_ok(&in);
}

static bool read_pubnames(struct array *units, struct dwarf *dwarf, uint8_t section,
			  const char *name)
{
	for (struct reader in = dwarf_reader(dwarf, section, 0); reader_left(&in);) {
		struct covered unit = { .list = read_table(&in), .section = section };
		uint16_t version = read_u16(&unit.list);

		unit.offset = read_offset(&unit.list);
		unit.size = read_offset(&unit.list);
		unit.has_name = lists(&unit, name);
		if (version != 2 || !array_append(units, &unit, 1, sizeof(unit)))
			return false;
	}
	return true;
}

/* gdb's own tables list other names than the standard's. */
static bool read_names_header(struct reader in, struct names *names)
{
	uint64_t size = in.offset_size, type_units, count, abbrevs;
	uint16_t version = read_u16(&in);
	struct span producer;

	read_u16(&in);
	names->unit_count = read_u32(&in);
	type_units = read_u32(&in) * size;
	type_units += read_u32(&in) * 8ULL;
	names->bucket_count = read_u32(&in);
	count = read_u32(&in);
	abbrevs = read_u32(&in);
	producer = read_span(&in, read_u32(&in));
	names->units = read_part(&in, names->unit_count * size);
	reader_skip(&in, type_units);
	names->buckets = read_part(&in, names->bucket_count * 4ULL);
	names->hashes = read_part(&in, names->bucket_count ? count * 4 : 0);
	names->strings = read_part(&in, count * size);
	names->starts = read_part(&in, count * size);
	names->abbrevs = read_part(&in, abbrevs);
	names->entries = read_part(&in, reader_left(&in));
	return reader_ok(&in) && version == 5 && abbrevs <= NAME_ABBREVS_LIMIT &&
	       !span_starts_with(producer, "GDB");
}

/* Moves to the entries for NAME. False if there are none. */
static bool find_name(struct names *names, struct dwarf *dwarf, const char *name)
{
	struct reader text = dwarf_reader(dwarf, DEBUG_STR, 0);
	uint32_t hash = 5381, buckets = names->bucket_count;
	uint64_t size = names->strings.offset_size, number = 0;

	for (const char *c = name; *c; c++)
		hash = hash * 33 + (uint8_t)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
	if (buckets) {
		reader_seek(&names->buckets, hash % buckets * 4ULL);
		number = read_u32(&names->buckets) - 1;
		reader_seek(&names->hashes, number * 4);
	}
	for (reader_seek(&names->strings, number * size); reader_left(&names->strings); number++) {
		uint32_t other = buckets ? read_u32(&names->hashes) : hash;
		uint64_t offset = read_offset(&names->strings);
		const char *listed;

		if (other != hash && other % buckets != hash % buckets)
			break;
		listed = other == hash ? span_string((struct span){ text.data, text.size }, offset)
				       : NULL;
		if (listed && !strcmp(listed, name)) {
			reader_seek(&names->starts, number * size);
			reader_seek(&names->entries, read_offset(&names->starts));
			return true;
		}
	}
	return false;
}

/* Reads the entry that has CODE, and gives the number of its unit. */
static uint64_t read_entry(struct names *names, uint64_t code)
{
	struct encoding encoding = { 5, 8, names->entries.offset_size };
	struct reader in = names->abbrevs;
	uint64_t unit = 0, found;

	do {
		found = read_uleb(&in);
		read_uleb(&in);
		for (uint64_t kind, form; kind = read_uleb(&in), form = read_uleb(&in), kind;) {
			struct value value;

			if (found != code)
				continue;
			value = form_read(&names->entries, form_of(form, encoding), encoding);
			unit = kind == INDEX_COMPILE_UNIT ? value.number : unit;
		}
	} while (found && found != code);
	return found ? unit : UINT64_MAX;
}

static bool read_names(struct array *units, struct dwarf *dwarf, const char *name)
{
	for (struct reader in = dwarf_reader(dwarf, DEBUG_NAMES, 0); reader_left(&in);) {
		uint32_t first = units->count;
		struct names names;

		if (!read_names_header(read_table(&in), &names))
			return false;
		while (reader_left(&names.units)) {
			struct covered unit = { read_offset(&names.units), .section = DEBUG_NAMES };

			if (!array_append(units, &unit, 1, sizeof(unit)))
				return false;
		}
		if (!find_name(&names, dwarf, name))
			continue;
		for (uint64_t code; (code = read_uleb(&names.entries));) {
			uint64_t number = read_entry(&names, code);

			if (number >= names.unit_count)
				return false;
			((struct covered *)units->items)[first + number].has_name = true;
		}
		if (!reader_ok(&names.entries))
			return false;
	}
	return true;
}

/* False if a function that the unit defines is not in its list. Notes any that is static. */
static bool audit(const struct covered *covered, const struct unit *unit, bool *has_static)
{
	struct walk walk;

	walk_start(&walk, unit, unit->root);
	walk_find(&walk, TRAIT_ANY);
	for (uint32_t left = SAMPLE_FUNCTIONS; left && walk_find(&walk, TRAIT_FUNCTION);) {
		struct die die = die_of(&walk);
		const char *name = die_string(die, AT_NAME);

		if (name && *name && !die_number(die, AT_DECLARATION) &&
		    !die_number(die, AT_ARTIFICIAL)) {
			if (!lists(covered, name))
				return false;
			*has_static |= !die_number(die, AT_EXTERNAL);
			left--;
		}
		walk_over(&walk);
	}
	return true;
}

static bool can_trust(const struct array *units, struct dwarf *dwarf)
{
	const struct covered *list = units->items;
	bool has_name = false, has_static = false, is_plain = false;

	for (uint32_t i = 0; i < units->count; i++) {
		bool is_pubnames = list[i].section != DEBUG_NAMES;
		struct unit *unit;

		is_plain |= list[i].section == DEBUG_PUBNAMES;
		if (!list[i].has_name &&
		    (!is_pubnames || i >= (has_static || !is_plain ? SAMPLE_UNITS : SAMPLE_LIMIT)))
			continue;
		unit = unit_at(dwarf, list[i].offset);
		if (!unit ||
		    (list[i].has_name && !unit->extent.low.kind && !unit->extent.ranges.kind))
			return false;
		unit = unit_with_entries(unit);
		if (unit_refers_outside(unit) ||
		    (is_pubnames && !audit(&list[i], unit, &has_static)))
			return false;
		has_name |= list[i].has_name;
	}
	return has_name && (has_static || !is_plain);
}

void index_consult(struct name_index *index, struct dwarf *dwarf, const char *name)
{
	struct array *units = &index->units;
	bool ok = *name && read_pubnames(units, dwarf, DEBUG_PUBNAMES, name) &&
		  read_pubnames(units, dwarf, DEBUG_GNU_PUBNAMES, name) &&
		  read_names(units, dwarf, name);

	sort(units->items, units->count, sizeof(struct covered), sort_by_u64, NULL);
	if (!ok || !can_trust(units, dwarf))
		array_free(units);
}

/* Where the unit ends, or 0 if it has to be searched. NEXT is the next that is covered. */
static uint64_t end_if_spared(const struct covered *unit, uint64_t next, struct dwarf *dwarf)
{
	struct reader in;
	uint64_t end;

	if (unit->has_name)
		return 0;
	/* Otherwise each unit costs a page fault, which is most of the time that is left. */
	if (unit->section == DEBUG_GNU_PUBNAMES && unit->offset + unit->size == next)
		return next;
	in = dwarf_read_part(dwarf, DEBUG_INFO, unit->offset, UNIT_START, &dwarf->scratch);
	end = unit->offset + read_initial_length(&in);
	end += in.position;
	return end <= next && read_u16(&in) >= (unit->section == DEBUG_PUBNAMES ? 4 : 2) ? end : 0;
}

uint64_t index_skip(const struct name_index *index, struct dwarf *dwarf, uint64_t offset)
{
	const struct covered *list = index->units.items;
	size_t count = index->units.count;

	for (size_t i = search_u64(list, count, sizeof(*list), offset);
	     i < count && list[i].offset == offset; i++) {
		uint64_t end = end_if_spared(&list[i],
					     i + 1 < count ? list[i + 1].offset : NO_OFFSET, dwarf);

		if (end <= offset)
			break;
		offset = end;
	}
	return offset;
}
