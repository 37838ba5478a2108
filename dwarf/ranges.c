#include "dwarf/ranges.h"

enum {
	RANGE_COST = 32
};

bool dwarf_is_code(const struct dwarf *dwarf, uint64_t address)
{
	return address >= dwarf->main->file->code_start && address < dwarf->main->file->code_end;
}

uint64_t list_offset(const struct unit *unit, enum dwarf_section section, uint64_t base,
		     struct value value)
{
	struct array buffer = { 0 };
	uint32_t size = unit->encoding.offset_size;
	uint64_t at = base + MIN(value.number, UINT32_MAX) * size;
	struct reader in;

	if (value.kind != VALUE_LIST_INDEX)
		return value.number;
	in = section == DEBUG_RNGLISTS ? dwarf_reader(unit->dwarf, section, at)
				       : dwarf_read_part(unit->dwarf, section, at, size, &buffer);
	base += read_sized(&in, size);
	array_free(&buffer);
	return reader_ok(&in) ? base : NO_OFFSET;
}

void ranges_start(struct ranges *ranges, const struct unit *unit, const struct extent *extent)
{
	struct range *single = &ranges->single;

	*ranges = (struct ranges){ .unit = unit, .base = unit->bases.address };
	if (extent->ranges.kind && unit->encoding.version >= 5)
		ranges->in = dwarf_reader(
			unit->dwarf, DEBUG_RNGLISTS,
			list_offset(unit, DEBUG_RNGLISTS, unit->bases.ranges, extent->ranges));
	else if (extent->ranges.kind)
		ranges->in = dwarf_reader(unit->dwarf->main, DEBUG_RANGES,
					  unit->bases.ranges + extent->ranges.number);
	else if (extent->high.kind && unit_address(unit, extent->low, &single->start) &&
		 !unit_address(unit, extent->high, &single->end))
		single->end = single->start + extent->high.number;
	ranges->in.address_size = unit->encoding.address_size;
}

static void set_base(struct ranges *ranges, uint64_t base)
{
	ranges->base = base;
	ranges->base_discarded = !dwarf_is_code(ranges->unit->dwarf, base);
}

static struct range from_base(const struct ranges *ranges, uint64_t start, uint64_t end)
{
	if (ranges->base_discarded)
		return (struct range){ 0 };
	return (struct range){ ranges->base + start, ranges->base + end };
}

struct range ranges_read_old_entry(struct ranges *ranges)
{
	uint64_t start = read_address(&ranges->in), end = read_address(&ranges->in);

	if (!start && !end)
		reader_fail(&ranges->in);
	if (start != UINT64_MAX >> (64 - 8 * ranges->in.address_size))
		return from_base(ranges, start, end);
	set_base(ranges, end);
	/* In a unit with no base, a base of zero is how a list goes back to whole addresses. */
	ranges->base_discarded &= end || ranges->unit->bases.address;
	return (struct range){ 0 };
}

static uint64_t read_place(struct ranges *ranges, bool by_index)
{
	struct value index = { .kind = VALUE_ADDRESS_INDEX };
	uint64_t address;

	if (!by_index)
		return read_address(&ranges->in);
	index.number = read_uleb(&ranges->in);
	return unit_address(ranges->unit, index, &address) ? address : UINT64_MAX;
}

struct range ranges_read_entry(struct ranges *ranges, enum range_entry kind)
{
	uint64_t start;

	if (kind == END_OF_LIST || kind > START_LENGTH) {
		reader_fail(&ranges->in);
		return (struct range){ 0 };
	}
	start = kind == OFFSET_PAIR ? read_uleb(&ranges->in)
				    : read_place(ranges, kind < OFFSET_PAIR);
	if (kind == OFFSET_PAIR)
		return from_base(ranges, start, read_uleb(&ranges->in));
	if (kind == START_END || kind == START_END_BY_INDEX)
		return (struct range){ start, read_place(ranges, kind < OFFSET_PAIR) };
	if (kind == START_LENGTH || kind == START_LENGTH_BY_INDEX)
		return (struct range){ start, start + read_uleb(&ranges->in) };
	set_base(ranges, start);
	return (struct range){ 0 };
}

bool ranges_read(struct ranges *ranges, struct range *range)
{
	for (bool affordable = true;
	     affordable && (ranges->single.end || reader_left(&ranges->in));) {
		size_t start = ranges->in.position;

		*range = ranges->single;
		ranges->single.end = 0;
		if (!range->end)
			*range = ranges->unit->encoding.version >= 5
					 ? ranges_read_entry(ranges, read_u8(&ranges->in))
					 : ranges_read_old_entry(ranges);
		/* A reader that has failed is at the end of its section. */
		affordable = dwarf_spend(
			ranges->unit->dwarf,
			RANGE_COST + (reader_ok(&ranges->in) ? ranges->in.position - start : 0));
		if (affordable && reader_ok(&ranges->in) && range->start < range->end &&
		    dwarf_is_code(ranges->unit->dwarf, range->start))
			return true;
	}
	return false;
}
