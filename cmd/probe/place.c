#include "cmd/probe/place.h"

#include <string.h>

#include "base/source_file.h"
#include "base/text.h"

static bool scan_line(const char **text, uint32_t *line)
{
	uint64_t number;

	if (!scan_decimal(text, &number) || number > INT32_MAX)
		return false;
	*line = (uint32_t)number;
	return true;
}

static bool parse_lines(struct probe_place *place, const char *text)
{
	place->has_lines = true;
	if (!scan_line(&text, &place->first))
		return false;
	if (skip_prefix(&text, "+")) {
		if (!scan_line(&text, &place->last) || !place->last)
			return false;
		place->last += place->first - 1;
	} else if (skip_prefix(&text, "-") && !scan_line(&text, &place->last)) {
		return false;
	}
	return !*text && place->first <= place->last;
}

/* A report names a clone as the linker does. It stands for the function that it was made from. */
static void drop_clone_suffix(char *name)
{
	char *dot = strchr(name, '.'), word[16];

	if (dot && text_format(word, sizeof(word), "%.*s", (int)strcspn(dot + 1, "."), dot + 1) &&
	    list_has("isra,constprop,part,cold,lto_priv,llvm", word))
		*dot = '\0';
}

/* Takes any +OFFSET off the end of NAME. */
static void cut_offset(struct probe_place *place, char *name)
{
	char *plus = strrchr(name, '+');
	const char *text = plus ? plus + 1 : "";
	uint64_t offset;

	if (plus && (starts_with(text, "0x") ? scan_hex : scan_decimal)(&text, &offset) && !*text) {
		place->offset = offset;
		*plus = '\0';
	}
}

bool place_parse(struct probe_place *place, const char *text)
{
	char *name = place->buffer, *end, *file;

	*place = (struct probe_place){ .text = text, .last = NO_LINE };
	if (!text_format(name, sizeof(place->buffer), "%s", skip_blanks(text)))
		return false;
	for (end = name + strlen(name); end > name && strchr(" \t\r\n", end[-1]);)
		*--end = '\0';
	place->is_return = ends_with(name, "%return");
	if (place->is_return) {
		*strrchr(name, '%') = '\0';
	} else if ((end = strchr(name, ':'))) {
		*end = '\0';
		if (!parse_lines(place, end + 1))
			return false;
	} else {
		cut_offset(place, name);
	}
	file = strchr(name, '@');
	if (file)
		*file++ = '\0';
	place->symbol_length = (int32_t)strlen(name);
	if (!strchr(name, '/') && !place->offset)
		drop_clone_suffix(name);
	if (!file && name[strcspn(name, "./")])
		file = name;
	else if (*name)
		place->function = name;
	if (file)
		source_file_tidy_path(file);
	place->file = file;
	return (file ? *file : *name) && (place->function || !(place->offset || place->is_return));
}
