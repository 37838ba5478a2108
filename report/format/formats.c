#include "report/format/formats.h"

#include <string.h>
#include <strings.h>

extern const struct format format_json, format_folded, format_flame;

const struct format format_left_out = { 0 };

const char format_names[] = "text|json|folded|flame|pprof";

/* The Makefile reads these lines: one format on each. */
/* clang-format off */
static const struct format *const formats[] = {
	&format_text,
	&format_json,
	&format_folded,
	&format_flame,
	&format_pprof,
};
/* clang-format on */

const struct format *format_at(size_t index)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (formats[i] != &format_left_out && !index--)
			return formats[i];
	return NULL;
}

static bool full_edition_has(const char *name)
{
	for (const char *next = format_names; *next; next += *next == '|') {
		size_t length = strcspn(next, "|");

		if (length == strlen(name) && !strncasecmp(next, name, length))
			return true;
		next += length;
	}
	return false;
}

const struct format *format_find(const char *name)
{
	const struct format *format;

	for (size_t i = 0; (format = format_at(i)); i++)
		if (!strcasecmp(format->name, name))
			return format;
	return full_edition_has(name) ? &format_left_out : NULL;
}
