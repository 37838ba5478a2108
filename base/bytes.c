#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
	if (!bytes->failed && !array_append(&bytes->array, data, size, 1))
		bytes->failed = true;
}

void bytes_u8(struct bytes *bytes, uint8_t value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_u16(struct bytes *bytes, uint16_t value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_u32(struct bytes *bytes, uint32_t value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_u64(struct bytes *bytes, uint64_t value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_zeros(struct bytes *bytes, size_t count)
{
	while (count--)
		bytes_u8(bytes, 0);
}

void bytes_string(struct bytes *bytes, const char *text, size_t unit)
{
	size_t length = strlen(text);

	bytes_add(bytes, text, length);
	bytes_zeros(bytes, ALIGN_UP(length + 1, unit) - length);
}

void bytes_printf(struct bytes *bytes, const char *format, ...)
{
	struct array *array = &bytes->array;
	va_list arguments;
	size_t size;

	va_start(arguments, format);
	size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
	va_end(arguments);
	bytes->failed |= !size || !array_reserve(array, size, 1);
	if (bytes->failed)
		return;
	va_start(arguments, format);
	array->count +=
		(uint32_t)vsnprintf((char *)array->items + array->count, size, format, arguments);
	va_end(arguments);
}

void bytes_patch(struct bytes *bytes, size_t offset, const void *data, size_t size)
{
	if (!bytes->failed)
		memcpy((char *)bytes->array.items + offset, data, size);
}

const char *bytes_next_string(const struct bytes *bytes, size_t *offset)
{
	const char *text = span_string(bytes_span(bytes), *offset);

	*offset += text ? strlen(text) + 1 : 0;
	return text;
}

struct span bytes_span(const struct bytes *bytes)
{
	return (struct span){ bytes->array.items, bytes->array.count };
}

void bytes_clear(struct bytes *bytes)
{
	bytes->array.count = 0;
	bytes->failed = false;
}

void bytes_free(struct bytes *bytes)
{
	array_free(&bytes->array);
	bytes->failed = false;
}
