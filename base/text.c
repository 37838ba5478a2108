#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool skip_prefix(const char **text, const char *prefix)
{
	const char *at = *text;

	for (; *prefix; prefix++, at++)
		if (*at != *prefix)
			return false;
	*text = at;
	return true;
}

bool starts_with(const char *text, const char *prefix)
{
	return skip_prefix(&text, prefix);
}

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

const char *skip_blanks(const char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool scan_decimal(const char **text, uint64_t *value)
{
	const char *start = *text;

	for (*value = 0; **text >= '0' && **text <= '9'; ++*text)
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, **text - '0', value))
			return false;
	return *text != start;
}

bool scan_hex(const char **text, uint64_t *value)
{
	const char *at = *text, *start;
	uint64_t number = 0;

	if (at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;
	for (start = at;; at++) {
		/* Without a branch on the kind of digit, which no CPU could predict. */
		uint32_t c = (uint8_t)*at, is_letter = c >> 6;

		if ((c | is_letter << 5) - '0' - is_letter * ('a' - '0') > 9 - is_letter * 4 ||
		    c >= 0x80)
			break;
		if (number >> 60)
			return false;
		number = number << 4 | ((c & 15) + 9 * is_letter);
	}
	*text = at;
	*value = number;
	return at != start;
}

bool scan_scaled(const char **text, uint64_t scale, uint64_t *value)
{
	bool whole = **text != '.';

	*value = 0;
	if (whole && (!scan_decimal(text, value) || *value >= UINT64_MAX / scale))
		return false;
	*value *= scale;
	if (**text != '.')
		return true;
	for (++*text; **text >= '0' && **text <= '9'; ++*text) {
		scale /= 10;
		*value += (uint64_t)(**text - '0') * scale;
		whole = true;
	}
	return whole;
}

bool parse_decimal(const char *text, uint64_t *value)
{
	return scan_decimal(&text, value) && !*text;
}

bool list_next(const char **list, char *item, size_t size)
{
	const char *start = *list + strspn(*list, ", ");
	size_t length = strcspn(start, ",");

	*list = start + length;
	while (length && start[length - 1] == ' ')
		length--;
	text_format(item, size, "%.*s", (int)length, start);
	return length > 0;
}

bool word_next(const char **text, char *word, size_t size)
{
	size_t length = strcspn(*text, " \t");

	*text += length;
	return text_format(word, size, "%.*s", (int)length, *text - length);
}

bool list_has(const char *list, const char *name)
{
	for (;;) {
		const char *rest = skip_blanks(list);

		if (skip_prefix(&rest, name) && (!*skip_blanks(rest) || *skip_blanks(rest) == ','))
			return true;
		list = strchr(list, ',');
		if (!list)
			return false;
		list++;
	}
}

bool ranges_next(const char **list, uint64_t *first, uint64_t *last)
{
	const char *at = *list + strspn(*list, ", ");

	if (!scan_decimal(&at, first))
		return false;
	*last = *first;
	if (skip_prefix(&at, "-") && (!scan_decimal(&at, last) || *last < *first))
		return false;
	*list = at;
	return true;
}

bool ranges_have(const char *list, uint64_t number)
{
	uint64_t first, last;

	while (ranges_next(&list, &first, &last))
		if (number >= first && number <= last)
			return true;
	return false;
}

bool ranges_valid(const char *list)
{
	uint64_t first, last;
	bool any = false;

	while (ranges_next(&list, &first, &last))
		any = true;
	return any && !list[strspn(list, ", ")];
}

bool text_format(char *buffer, size_t size, const char *format, ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(buffer, size, format, arguments);
	va_end(arguments);
	return length >= 0 && (size_t)length < size;
}

bool is_glob(const char *pattern)
{
	return pattern[strcspn(pattern, "*?[")] != '\0';
}

/* The rest of PATTERN if its first element stands for C; else NULL. */
static const char *glob_step(const char *pattern, char c)
{
	bool negated, found = false;
	const char *end = *pattern == '[' && pattern[1] ? strchr(pattern + 2, ']') : NULL;

	if (!end)
		return *pattern == '?' || *pattern == c ? pattern + 1 : NULL;
	negated = pattern[1] == '!' || pattern[1] == '^';
	for (pattern += 1 + negated; pattern < end; pattern++) {
		char first = *pattern;

		if (pattern[1] == '-' && pattern + 2 < end)
			pattern += 2;
		found |= c >= first && c <= *pattern;
	}
	return found != negated ? end + 1 : NULL;
}

bool glob_matches(const char *pattern, const char *text)
{
	const char *after_star = NULL, *resume = NULL;

	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			resume = text;
		} else if (!(pattern = glob_step(pattern, *text++))) {
			if (!after_star)
				return false;
			pattern = after_star;
			text = ++resume;
		}
	}
	return !pattern[strspn(pattern, "*")];
}
