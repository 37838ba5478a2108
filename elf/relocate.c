/*
 * A table of relocations is larger than its section and only roughly in order. One pass notes
 * which offsets each run of entries touches; after that, a part costs only the runs that meet it.
 */
#include "elf/relocate.h"

#include "base/file.h"

enum {
	LONGEST_FIELD = 16,
	SHORTEST_RUN = 64,
	MOST_RUNS = 2048,
	/* If runs overlap more than this, the table is in no order and reading it takes forever. */
	OVERLAP_LIMIT = 64
};

struct run {
	uint64_t lowest, highest;
	struct span entries;
};

static void release(const struct image *image, struct span entries)
{
	if (image->is_mapped)
		file_release_pages(entries);
}

static enum dwarf_trouble find_runs(struct relocator *relocator, const struct image *image,
				    const struct section *table, uint64_t section_size)
{
	struct reader in = image_reader(image, table->bytes);
	size_t entry = (size_t)in.address_size * (table->header.sh_type == SHT_RELA ? 3 : 2);
	size_t length = entry * MAX(in.size / entry / MOST_RUNS, SHORTEST_RUN);
	uint64_t covered = 0;

	if (!in.size || in.size % entry || (table->header.sh_flags & SHF_COMPRESSED) ||
	    !symtab_open_section(&relocator->symbols, image, table->header.sh_link))
		return TROUBLE_DAMAGED;
	while (reader_left(&in)) {
		struct run run = { UINT64_MAX, 0, read_span(&in, MIN(length, reader_left(&in))) };

		for (struct reader part = image_reader(image, run.entries); reader_left(&part);) {
			uint64_t offset = read_address(&part);

			reader_skip(&part, entry - part.address_size);
			run.lowest = MIN(run.lowest, offset);
			run.highest = MAX(run.highest, offset);
		}
		covered += MIN(run.highest - run.lowest, section_size);
		if (!array_append(&relocator->runs, &run, 1, sizeof(run)))
			return TROUBLE_NO_MEMORY;
	}
	release(image, table->bytes);
	return covered / OVERLAP_LIMIT > section_size ? TROUBLE_DAMAGED : TROUBLE_NONE;
}

static const struct relocation_kind *kind_of(const struct arch *arch, uint32_t type)
{
	for (const struct relocation_kind *kind = arch->relocations; kind && kind->type; kind++)
		if (kind->type == type)
			return kind;
	return NULL;
}

/* Changes the field at the start of BYTES, and keeps its length. */
static void patch(const struct image *image, struct relocation_kind kind, uint64_t value,
		  uint8_t *bytes, size_t size)
{
	struct reader in = image_reader(image, (struct span){ bytes, size });
	uint64_t old = kind.bits ? read_sized(&in, (kind.bits + 7U) / 8) : read_uleb(&in);

	if (!reader_ok(&in))
		return;
	if (kind.action != RELOCATION_SET)
		value = kind.action == RELOCATION_ADD ? old + value : old - value;
	if (kind.bits == 6)
		value = (old & 0xc0) | (value & 0x3f);
	for (size_t i = 0; i < in.position; i++, value >>= kind.bits ? 8 : 7)
		if (kind.bits)
			bytes[image->big_endian ? in.position - 1 - i : i] = (uint8_t)value;
		else
			bytes[i] = (bytes[i] & 0x80) | (value & 0x7f);
}

static bool apply_run(const struct symtab *symbols, const struct run *run, bool has_addend,
		      uint64_t offset, uint8_t *bytes, size_t size)
{
	const struct image *image = symbols->image;
	struct reader in = image_reader(image, run->entries);
	struct elf_symbol symbol = { 0 };
	struct relocation entry;

	for (uint32_t known = 0; relocation_read(&in, has_addend, &entry);) {
		uint64_t at = entry.offset - offset;
		const struct relocation_kind *found;
		struct relocation_kind kind;

		if (at >= size || !entry.type)
			continue;
		found = kind_of(image->arch, entry.type);
		if (!found ||
		    (entry.symbol != known && !symtab_get(symbols, entry.symbol, &symbol)) ||
		    symbol.section == SHN_XINDEX)
			return false;
		known = entry.symbol;
		kind = *found;
		/* Without one in the table, the addend is what the field holds. */
		if (!has_addend && kind.action == RELOCATION_SET)
			kind.action = RELOCATION_ADD;
		if (kind.action != RELOCATION_IGNORE)
			patch(image, kind, symbol.address + (uint64_t)entry.addend, bytes + at,
			      MIN(size - (size_t)at, LONGEST_FIELD));
	}
	return true;
}

enum dwarf_trouble relocate_part(struct relocator *relocator, const struct image *image,
				 uint64_t section_size, uint64_t offset, uint8_t *bytes,
				 size_t size)
{
	struct section table;

	if (!image_section(image, relocator->table, &table))
		return TROUBLE_DAMAGED;
	if (!relocator->runs.count)
		relocator->trouble = find_runs(relocator, image, &table, section_size);
	for (uint32_t i = 0; !relocator->trouble && i < relocator->runs.count; i++) {
		const struct run *run = (const struct run *)relocator->runs.items + i;

		if (run->highest < offset || run->lowest >= offset + size)
			continue;
		relocator->effort += run->entries.size / 4;
		if (!apply_run(&relocator->symbols, run, table.header.sh_type == SHT_RELA, offset,
			       bytes, size))
			return TROUBLE_DAMAGED;
		if (run->highest < offset + size)
			release(image, run->entries);
	}
	return relocator->trouble;
}

void relocator_free(struct relocator *relocator)
{
	array_free(&relocator->runs);
}
