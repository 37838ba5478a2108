#include "dwarf/form.h"

enum size_code {
	BY_ULEB = LARGEST_FIXED_FORM + 1,
	BY_SLEB,
	BY_NUL,
	BY_LENGTH_1,
	BY_LENGTH_2,
	BY_LENGTH_4,
	BY_LENGTH_ULEB,
	BY_NEXT_FORM,
	LIKE_ADDRESS,
	LIKE_OFFSET,
	UNKNOWN
};

enum {
	FORM_REF_ADDR = 0x10,
	FORM_STRP_SUP = 0x1d,
	FORM_STRX = 0x1a,
	FORM_ADDRX = 0x1b,
	FORM_GNU_ADDR_INDEX = 0x1f01,
	FORM_GNU_STR_INDEX = 0x1f02,
	FORM_GNU_REF_ALT = 0x1f20,
	FORM_GNU_STRP_ALT = 0x1f21,
	FORM_OURS_REF_ALT = 0x2d, /* no standard form has this meaning and size */
};

static const struct form forms[] = {
	{ VALUE_NONE, UNKNOWN },
	{ VALUE_ADDRESS, LIKE_ADDRESS }, /* addr */
	{ VALUE_NONE, UNKNOWN },
	{ VALUE_BLOCK, BY_LENGTH_2 }, /* block2 */
	{ VALUE_BLOCK, BY_LENGTH_4 }, /* block4 */
	{ VALUE_NUMBER, 2 }, /* data2 */
	{ VALUE_NUMBER, 4 }, /* data4 */
	{ VALUE_NUMBER, 8 }, /* data8 */
	{ VALUE_TEXT, BY_NUL }, /* string */
	{ VALUE_BLOCK, BY_LENGTH_ULEB }, /* block */
	{ VALUE_BLOCK, BY_LENGTH_1 }, /* block1 */
	{ VALUE_NUMBER, 1 }, /* data1 */
	{ VALUE_NUMBER, 1 }, /* flag */
	{ VALUE_SIGNED, BY_SLEB }, /* sdata */
	{ VALUE_STR, LIKE_OFFSET }, /* strp */
	{ VALUE_NUMBER, BY_ULEB }, /* udata */
	{ VALUE_REFERENCE, LIKE_OFFSET }, /* ref_addr */
	{ VALUE_UNIT_REFERENCE, 1 }, /* ref1 */
	{ VALUE_UNIT_REFERENCE, 2 }, /* ref2 */
	{ VALUE_UNIT_REFERENCE, 4 }, /* ref4 */
	{ VALUE_UNIT_REFERENCE, 8 }, /* ref8 */
	{ VALUE_UNIT_REFERENCE, BY_ULEB }, /* ref_udata */
	{ VALUE_NONE, BY_NEXT_FORM }, /* indirect */
	{ VALUE_OFFSET, LIKE_OFFSET }, /* sec_offset */
	{ VALUE_BLOCK, BY_LENGTH_ULEB }, /* exprloc */
	{ VALUE_NUMBER, 0 }, /* flag_present */
	{ VALUE_STR_INDEX, BY_ULEB }, /* strx */
	{ VALUE_ADDRESS_INDEX, BY_ULEB }, /* addrx */
	{ VALUE_SUPPLEMENT_REFERENCE, 4 }, /* ref_sup4 */
	{ VALUE_SUPPLEMENT_STR, LIKE_OFFSET }, /* strp_sup */
	{ VALUE_BLOCK, 16 }, /* data16 */
	{ VALUE_LINE_STR, LIKE_OFFSET }, /* line_strp */
	{ VALUE_SIGNATURE, 8 }, /* ref_sig8 */
	{ VALUE_SIGNED, 0 }, /* implicit_const */
	{ VALUE_LIST_INDEX, BY_ULEB }, /* loclistx */
	{ VALUE_LIST_INDEX, BY_ULEB }, /* rnglistx */
	{ VALUE_SUPPLEMENT_REFERENCE, 8 }, /* ref_sup8 */
	{ VALUE_STR_INDEX, 1 }, /* strx1 */
	{ VALUE_STR_INDEX, 2 },
	{ VALUE_STR_INDEX, 3 },
	{ VALUE_STR_INDEX, 4 },
	{ VALUE_ADDRESS_INDEX, 1 }, /* addrx1 */
	{ VALUE_ADDRESS_INDEX, 2 },
	{ VALUE_ADDRESS_INDEX, 3 },
	{ VALUE_ADDRESS_INDEX, 4 },
	{ VALUE_SUPPLEMENT_REFERENCE, LIKE_OFFSET },
};

static uint64_t standard_code(uint64_t code)
{
	switch (code) {
	case FORM_GNU_ADDR_INDEX:
		return FORM_ADDRX;
	case FORM_GNU_STR_INDEX:
		return FORM_STRX;
	case FORM_GNU_REF_ALT:
		return FORM_OURS_REF_ALT;
	case FORM_GNU_STRP_ALT:
		return FORM_STRP_SUP;
	default:
		return 0;
	}
}

struct form form_of(uint64_t code, struct encoding encoding)
{
	struct form form = forms[code < FORM_OURS_REF_ALT ? code : standard_code(code)];

	if (form.size == LIKE_ADDRESS || (code == FORM_REF_ADDR && encoding.version == 2))
		form.size = encoding.address_size;
	else if (form.size == LIKE_OFFSET)
		form.size = encoding.offset_size;
	return form;
}

struct value form_read(struct reader *in, struct form form, struct encoding encoding)
{
	struct value value = { .number = 1 };

	if (form.size == BY_NEXT_FORM)
		form = form_of(read_uleb(in), encoding);
	if (form.size == BY_ULEB || form.size == BY_LENGTH_ULEB)
		value.number = read_uleb_fast(in);
	else if (form.size == BY_NUL)
		value.data = (const uint8_t *)read_string(in);
	else if (form.size == BY_SLEB)
		value.number = (uint64_t)read_sleb(in);
	else if (form.size >= BY_LENGTH_1 && form.size <= BY_LENGTH_4)
		value.number = read_sized(in, 1U << (form.size - BY_LENGTH_1));
	else if (form.size == LARGEST_FIXED_FORM)
		value.number = form.size;
	else if (form.size)
		value.number = read_sized(in, form.size);
	if (form.kind == VALUE_BLOCK)
		value.data = read_span(in, value.number).data;
	value.kind = reader_ok(in) ? form.kind : VALUE_NONE;
	return value;
}

uint64_t read_initial_length(struct reader *in)
{
	uint32_t length = read_u32(in);

	in->offset_size = length == UINT32_MAX ? 8 : 4;
	return length == UINT32_MAX ? read_u64(in) : length;
}
