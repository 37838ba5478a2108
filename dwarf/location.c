#include "dwarf/location.h"

#include "dwarf/ranges.h"

enum operation {
	OP_ADDR = 0x03,
	OP_CONST1U = 0x08, /* then signed, and so on up to 8 bytes */
	OP_CONSTU = 0x10,
	OP_CONSTS,
	OP_LIT0 = 0x30,
	OP_REG0 = 0x50,
	OP_BREG0 = 0x70,
	OP_REGX = 0x90,
	OP_FBREG,
	OP_BREGX,
	OP_PIECE,
	OP_CALL_FRAME_CFA = 0x9c,
	OP_STACK_VALUE = 0x9f,
	OP_ADDRX = 0xa1,
	OP_GNU_ADDR_INDEX = 0xfb,
};

enum {
	/* Kinds of entry that lists of ranges lack. Those between are numbered one higher. */
	ENTRY_DEFAULT = 5,
	ENTRY_GNU_VIEWS = 9,
	USUAL_LIST = 1 << 10,
	LIST_LIMIT = 4 << 20
};

/* True if the expression that starts with OP is only a constant value. */
static bool read_constant(struct reader *in, uint32_t op, uint64_t *number)
{
	if (op >= OP_CONST1U && op < OP_CONSTU) {
		uint32_t size = 1U << (op - OP_CONST1U) / 2;

		*number = read_sized(in, size);
		if (op & 1)
			*number = (uint64_t)sign_extend(*number, 8 * size);
	} else if (op == OP_CONSTU || op == OP_CONSTS) {
		*number = op == OP_CONSTU ? read_uleb(in) : (uint64_t)read_sleb(in);
	} else if ((*number = op - OP_LIT0) >= OP_REG0 - OP_LIT0) {
		return false;
	}
	return reader_left(in) == 1 && read_u8(in) == OP_STACK_VALUE;
}

static struct location decode(const struct unit *unit, struct span expression)
{
	struct reader in = reader_of(expression, unit->dwarf->file->big_endian);
	struct location location = { .kind = LOCATION_UNREACHABLE };
	uint32_t op = read_u8(&in);

	if (op >= OP_REG0 && op <= OP_BREGX) {
		bool is_register = op < OP_BREG0 || op == OP_REGX;

		location.kind = is_register ? LOCATION_REGISTER : LOCATION_RELATIVE;
		if (op == OP_FBREG)
			location.kind = LOCATION_FRAME;
		else
			location.reg =
				op < OP_REGX ? (op - OP_REG0) % 32 : (uint32_t)read_uleb(&in);
		location.number = is_register ? 0 : (uint64_t)read_sleb(&in);
	} else if (op == OP_ADDR) {
		location.kind = LOCATION_STATIC;
		location.number = read_sized(&in, unit->encoding.address_size);
	} else if (op == OP_ADDRX || op == OP_GNU_ADDR_INDEX) {
		struct value index = { read_uleb(&in), NULL, VALUE_ADDRESS_INDEX };

		if (unit_address(unit, index, &location.number))
			location.kind = LOCATION_STATIC;
	} else if (op == OP_CALL_FRAME_CFA) {
		location.kind = LOCATION_CFA;
	} else if (read_constant(&in, op, &location.number)) {
		location.kind = LOCATION_CONSTANT;
	}
	location.is_computed = reader_left(&in);
	if (reader_left(&in) == 2 && read_u8(&in) == OP_PIECE)
		location.piece = read_u8(&in);
	return reader_ok(&in) ? location : (struct location){ 0 };
}

/* Before version 5, an entry has no kind, unless the unit is split. This gives it the nearest. */
static uint32_t read_kind(struct ranges *list)
{
	struct reader ahead = list->in;
	uint64_t start, end;

	if (list->unit->encoding.version >= 5 || list->unit->dwarf->is_split)
		return read_u8(&list->in);
	start = read_address(&ahead);
	end = read_address(&ahead);
	if (!reader_ok(&ahead))
		reader_fail(&list->in);
	if (!start && !end)
		return END_OF_LIST;
	return start == UINT64_MAX >> (64 - 8 * ahead.address_size) ? BASE_BY_INDEX : OFFSET_PAIR;
}

static struct range read_range(struct ranges *list, uint32_t kind)
{
	struct range range = { 0 };

	if (list->unit->encoding.version < 5 && !list->unit->dwarf->is_split)
		return ranges_read_old_entry(list);
	if (list->unit->encoding.version < 5 && kind == START_LENGTH_BY_INDEX) {
		unit_address(list->unit,
			     (struct value){ read_uleb(&list->in), NULL, VALUE_ADDRESS_INDEX },
			     &range.start);
		range.end = range.start + read_u32(&list->in);
	} else if (kind == ENTRY_GNU_VIEWS) {
		read_uleb(&list->in);
		read_uleb(&list->in);
	} else if (kind != ENTRY_DEFAULT) {
		range = ranges_read_entry(list, kind - (kind > ENTRY_DEFAULT));
	}
	return range;
}

/* The list's reader fails if the data ends first. */
static struct span find_expression(struct ranges *list, uint64_t address, uint32_t slack)
{
	struct span second_best = { 0 };

	for (uint32_t kind; (kind = read_kind(list)) != END_OF_LIST;) {
		struct range range = read_range(list, kind);
		struct reader *in = &list->in;
		struct span expression;

		if (kind == BASE_BY_INDEX || kind == BASE + 1 || kind == ENTRY_GNU_VIEWS)
			continue;
		expression = read_span(in, list->unit->encoding.version >= 5 ? read_uleb(in)
									     : read_u16(in));
		if (address >= range.start && address < range.end)
			return expression;
		if (!second_best.size &&
		    (kind == ENTRY_DEFAULT ||
		     (range.start < range.end && range.start - address <= slack)))
			second_best = expression;
	}
	return second_best;
}

struct location location_at(const struct unit *unit, struct value value, uint64_t address,
			    uint32_t slack)
{
	struct location location = { 0 };
	struct array buffer = { 0 };
	enum dwarf_section section;
	uint64_t offset;

	if (!value.kind)
		return location;
	if (value.kind == VALUE_BLOCK)
		return decode(unit, (struct span){ value.data, (size_t)value.number });
	section = unit->encoding.version >= 5 ? DEBUG_LOCLISTS : DEBUG_LOC;
	offset = list_offset(unit, section, unit->bases.loclists, value);
	/* Where a list ends shows only by reading it. */
	for (size_t size = USUAL_LIST;; size *= 8) {
		struct ranges list = { unit,
				       dwarf_read_part(unit->dwarf, section, offset, size, &buffer),
				       .base = unit->bases.address };
		struct span expression;

		list.in.address_size = unit->encoding.address_size;
		expression = find_expression(&list, address, slack);
		dwarf_spend(unit->dwarf, list.in.position);
		if (reader_ok(&list.in))
			location = decode(unit, expression);
		else if (list.in.size == size && size < LIST_LIMIT)
			continue;
		else
			dwarf_note(unit->dwarf, TROUBLE_DAMAGED);
		array_free(&buffer);
		return location;
	}
}
