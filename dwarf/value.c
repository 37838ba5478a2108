/* What a unit's values stand for, where that lies in other sections. */
#include "dwarf/constants.h"
#include "dwarf/unit.h"

struct reader unit_reader(const struct unit *unit, uint64_t offset)
{
	struct reader in = reader_of(unit->bytes, unit->dwarf->file->big_endian);

	in.address_size = unit->encoding.address_size;
	in.offset_size = unit->encoding.offset_size;
	reader_seek(&in, offset);
	return in;
}

static bool read_indexed(const struct dwarf *dwarf, enum dwarf_section section, uint64_t base,
			 uint64_t index, uint32_t size, uint64_t *value)
{
	struct reader in = dwarf_reader(dwarf, section, base);

	reader_skip(&in, MIN(index, UINT32_MAX) * size);
	*value = read_sized(&in, size);
	return reader_ok(&in);
}

static const char *string_at(const struct dwarf *dwarf, enum dwarf_section section, uint64_t offset)
{
	struct reader in = dwarf ? dwarf_reader(dwarf, section, 0) : (struct reader){ 0 };

	return span_string((struct span){ in.data, in.size }, offset);
}

const char *unit_string(const struct unit *unit, struct value value)
{
	switch (value.kind) {
	case VALUE_TEXT:
		return (const char *)value.data;
	case VALUE_STR_INDEX:
		if (!read_indexed(unit->dwarf, DEBUG_STR_OFFSETS, unit->bases.str_offsets,
				  value.number, unit->encoding.offset_size, &value.number))
			return NULL;
		return string_at(unit->dwarf, DEBUG_STR, value.number);
	case VALUE_STR:
		return string_at(unit->dwarf, DEBUG_STR, value.number);
	case VALUE_LINE_STR:
		return string_at(unit->dwarf, DEBUG_LINE_STR, value.number);
	case VALUE_SUPPLEMENT_STR:
		return string_at(dwarf_supplement(unit->dwarf), DEBUG_STR, value.number);
	default:
		return NULL;
	}
}

bool unit_address(const struct unit *unit, struct value value, uint64_t *address)
{
	if (value.kind == VALUE_ADDRESS_INDEX)
		return read_indexed(unit->dwarf->main, DEBUG_ADDR, unit->bases.addr, value.number,
				    unit->encoding.address_size, address);
	if (value.kind == VALUE_ADDRESS)
		*address = value.number;
	return value.kind == VALUE_ADDRESS;
}

bool unit_refers_outside(const struct unit *unit)
{
	const struct attribute_spec *specs = unit->abbrevs.specs.items;

	for (uint32_t i = 0; i < unit->abbrevs.specs.count; i++)
		if ((specs[i].name == AT_ABSTRACT_ORIGIN || specs[i].name == AT_SPECIFICATION) &&
		    specs[i].form.kind != VALUE_UNIT_REFERENCE)
			return true;
	return false;
}
