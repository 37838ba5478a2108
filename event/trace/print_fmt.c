#include "event/trace/print_fmt.h"

#include <string.h>

#include "base/text.h"

enum {
	FIELD_LIMIT = 160,
	STRING_LIMIT = 4096,
	WIDTH_LIMIT = 64
};

/* From a line such as "field:char comm[16]; offset:8; size:16; signed:0;". */
struct field {
	const char *name;
	uint16_t offset, size, length; /* the last is of an array, in elements */
	uint8_t name_length;
	bool is_signed, is_array, is_text, is_address;
	bool is_indirect, is_relative; /* it holds where the data is, and how long */
};

struct trace {
	struct out *out;
	struct reader raw;
	struct field fields[FIELD_LIMIT];
	uint32_t count;
};

static uint16_t number_after(const char *line, const char *key)
{
	uint64_t value = 0;

	line = strstr(line, key);
	if (line && skip_prefix(&line, key))
		scan_decimal(&line, &value);
	return (uint16_t)value;
}

static struct field parse_field(const char *start, const char *end)
{
	const char *name = end;
	struct field field;
	char line[256];

	text_format(line, sizeof(line), "%.255s", start);
	line[strcspn(line, "\n")] = '\0';
	while (end[-1] == ']' && name > start && *name != '[')
		name--;
	end = name;
	while (name > start && strchr(NAME_CHARACTERS, name[-1]))
		name--;
	field = (struct field){ name,
				number_after(line, "offset:"),
				number_after(line, "size:"),
				number_after(line, "["),
				(uint8_t)MIN(end - name, UINT8_MAX),
				number_after(line, "signed:"),
				strchr(line, '['),
				(strstr(line, "char ") || strstr(line, "char[")) &&
					!strstr(line, "unsigned") && !strchr(line, '*'),
				strchr(line, '*'),
				strstr(line, "_loc "),
				strstr(line, "__rel_loc") };
	field.is_text &= field.is_array;
	return field;
}

static struct reader data_of(const struct trace *trace, const struct field *field)
{
	struct reader in = trace->raw;
	uint32_t place;

	reader_seek(&in, field->offset);
	if (!field->is_indirect)
		return read_part(&in, field->size ? field->size : reader_left(&in));
	place = read_u32(&in);
	reader_seek(&in, (place & 0xffff) + (field->is_relative ? in.position : 0));
	return read_part(&in, place >> 16);
}

static void write_data(const struct trace *trace, const struct field *field, int32_t width)
{
	struct reader in = data_of(trace, field);
	char text[STRING_LIMIT];

	if (field->is_text) {
		text_format(text, sizeof(text), "%.*s", (int)in.size,
			    in.size ? (const char *)in.data : "");
		out_repeat(trace->out, ' ', width - (int64_t)name_width(text));
		out_name(trace->out, text);
		return;
	}
	out_char(trace->out, '{');
	while (reader_left(&in)) {
		out_printf(trace->out, "%02x", read_u8(&in));
		out_repeat(trace->out, ' ', reader_left(&in) != 0);
	}
	out_char(trace->out, '}');
}

/* KIND is the letter of a printf conversion, and BITS the size of its argument. */
static void write_number(const struct trace *trace, const struct field *field, char kind,
			 uint32_t bits, int32_t width, char fill)
{
	struct reader in = data_of(trace, field);
	uint64_t value = read_sized(&in, field->size);
	char text[32];

	if (field->is_signed && field->size && field->size <= 8)
		value = (uint64_t)sign_extend(value, 8U * field->size);
	if (kind == 'd' || kind == 'i')
		text_format(text, sizeof(text), "%lld", (long long)sign_extend(value, bits));
	else
		text_format(text, sizeof(text),
			    kind == 'u'	  ? "%llu"
			    : kind == 'o' ? "%llo"
			    : kind == 'p' ? "0x%llx"
					  : "%llx",
			    (unsigned long long)(value & UINT64_MAX >> (64 - bits)));
	out_repeat(trace->out, '-', fill == '0' && *text == '-');
	out_repeat(trace->out, fill, width - (int64_t)strlen(text));
	out_string(trace->out, text + (fill == '0' && *text == '-'));
}

static uint32_t bits_of(const struct field *field)
{
	return 8U * MIN(MAX(field->size, 4U), 8U);
}

static void write_fields(const struct trace *trace)
{
	for (uint32_t i = 0; i < trace->count; i++) {
		const struct field *field = &trace->fields[i];

		out_repeat(trace->out, ' ', i != 0);
		out_bytes(trace->out, field->name, field->name_length);
		out_char(trace->out, '=');
		if (field->is_array || field->size > 8)
			write_data(trace, field, 0);
		else
			write_number(trace, field,
				     field->is_address	? 'p'
				     : field->is_signed ? 'd'
							: 'u',
				     bits_of(field), 0, ' ');
	}
}

/* Passes over brackets and casts, but not over a call or a product. */
static const char *skip_casts(const char *text)
{
	while (skip_prefix(&text, "(")) {
		const char *end = text + strspn(text, NAME_CHARACTERS " *");

		if (*end == ')')
			text = skip_blanks(end + 1);
	}
	return text;
}

/* Reads an argument that is only a field or one of its elements. False for any other. */
static bool next_argument(const struct trace *trace, const char **text, struct field *field)
{
	const struct field *found = trace->fields, *end = found + trace->count;
	uint64_t index;
	size_t length;

	if (!skip_prefix(text, ", "))
		return false;
	*text = skip_casts(*text);
	if (!skip_prefix(text, "REC->") && !skip_prefix(text, "__get_str(") &&
	    !skip_prefix(text, "__get_rel_str("))
		return false;
	length = strspn(*text, NAME_CHARACTERS);
	while (found < end &&
	       (found->name_length != length || strncmp(found->name, *text, length) != 0))
		found++;
	if (found == end)
		return false;
	*field = *found;
	*text += length;
	if (skip_prefix(text, "[")) {
		if (!scan_decimal(text, &index) || !skip_prefix(text, "]") ||
		    index >= field->length || field->is_indirect)
			return false;
		field->size /= field->length;
		field->offset += (uint16_t)(index * field->size);
		field->is_array = field->is_text = false;
	}
	*text += strspn(*text, ")");
	return strchr(",\n", **text);
}

/* Follows the conversion after a % at *TEXT. */
static bool convert(const struct trace *trace, const char **text, const struct field *field,
		    bool writing)
{
	bool alternate = skip_prefix(text, "#");
	char fill = **text == '0' ? '0' : ' ', kind;
	uint64_t width = 0;
	size_t sizes;

	scan_decimal(text, &width);
	sizes = strspn(*text, "hlLz");
	kind = (*text)[sizes];
	if (!kind || !strchr(field->is_text ? "s" : field->is_array ? "" : "diuoxp", kind))
		return false;
	if (writing && kind == 's')
		write_data(trace, field, (int32_t)MIN(width, WIDTH_LIMIT));
	else if (writing)
		write_number(trace, field, alternate && kind == 'x' ? 'p' : kind,
			     kind == 'p' || (sizes && **text != 'h') ? bits_of(field)
								     : 32U >> MIN(sizes, 2),
			     (int32_t)MIN(width, WIDTH_LIMIT), fill);
	*text += sizes + 1;
	/* The kernel's own kinds of pointer, such as %pS, are shown as plain ones. */
	if (kind == 'p')
		*text += strspn(*text, "SsFfK");
	return kind != 'p' || !**text || !strchr(NAME_CHARACTERS, **text);
}

/* TEXT follows the opening quote. Without WRITING, only says whether it could be followed. */
static bool follow_print_fmt(const struct trace *trace, const char *text, bool writing)
{
	const char *end = text, *arguments;

	while (*end && *end != '"')
		end += end[0] == '\\' && end[1] ? 2 : 1;
	if (!*end)
		return false;
	for (arguments = end + 1; text < end;) {
		char c = *text++;

		if (c == '%' && !skip_prefix(&text, "%")) {
			struct field field;

			if (!next_argument(trace, &arguments, &field) ||
			    !convert(trace, &text, &field, writing))
				return false;
			continue;
		}
		if (c == '\\')
			c = *text++ == '"' ? '"' : ' ';
		if (writing)
			out_char(trace->out, (char)(c >= ' ' && c < 0x7f ? c : ' '));
	}
	return true;
}

void print_fmt_write(struct out *out, const char *format, struct reader raw)
{
	const char *print_fmt = strstr(format, "\nprint fmt: \""), *end;
	struct trace trace = { .out = out, .raw = raw };
	uint32_t seen = 0;

	for (const char *at = format;
	     seen++ < FIELD_LIMIT && (at = strstr(at, "\tfield:")) && (end = strchr(at, ';'));
	     at = end) {
		trace.fields[trace.count] = parse_field(at + 1, end);
		trace.count += !starts_with(trace.fields[trace.count].name, "common_");
	}
	if (print_fmt && follow_print_fmt(&trace, strchr(print_fmt, '"') + 1, false))
		follow_print_fmt(&trace, strchr(print_fmt, '"') + 1, true);
	else
		write_fields(&trace);
}
