#include "report/format/pprof/proto.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_64 = 1,
	WIRE_BYTES = 2,
	WIRE_32 = 5
};

enum {
	FIRST_OF_OURS = 100
};

void proto_varint(struct bytes *out, uint64_t value)
{
	uint8_t encoded[10];
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		encoded[size++] = (uint8_t)(value | 0x80);
	encoded[size++] = (uint8_t)value;
	bytes_add(out, encoded, size);
}

void proto_number(struct bytes *out, uint32_t field, uint64_t value)
{
	if (!value)
		return;
	proto_varint(out, field << 3 | WIRE_VARINT);
	proto_varint(out, value);
}

void proto_nest(struct bytes *out, uint32_t field, struct bytes *inner)
{
	proto_varint(out, field << 3 | WIRE_BYTES);
	proto_varint(out, inner->array.count);
	bytes_add(out, inner->array.items, inner->array.count);
	out->failed |= inner->failed;
	bytes_clear(inner);
}

bool proto_next(struct reader *in, struct proto_field *field)
{
	uint64_t key;

	if (!reader_left(in))
		return false;
	key = read_uleb(in);
	*field = (struct proto_field){ key >> 3, 0, *in };
	if ((key & 7) == WIRE_VARINT) {
		field->value = read_uleb(in);
		field->contents.size = in->position;
	} else if ((key & 7) == WIRE_BYTES) {
		field->contents = read_part(in, read_uleb(in));
	} else if ((key & 7) == WIRE_64 || (key & 7) == WIRE_32) {
		field->contents = read_part(in, (key & 7) == WIRE_64 ? 8 : 4);
	} else {
		reader_fail(in);
	}
	if (!field->number)
		reader_fail(in);
	return reader_ok(in);
}

struct proto_numbers proto_read_numbers(struct reader message)
{
	struct proto_numbers numbers = { 0 };
	struct proto_field field;

	while (proto_next(&message, &field))
		if (field.number < ARRAY_SIZE(numbers.low))
			numbers.low[field.number] = field.value;
		else if (field.number - FIRST_OF_OURS < ARRAY_SIZE(numbers.ours))
			numbers.ours[field.number - FIRST_OF_OURS] = field.value;
	return numbers;
}
