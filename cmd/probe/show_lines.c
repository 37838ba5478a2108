#include <limits.h>

#include "base/sort.h"
#include "base/source_file.h"
#include "base/strings.h"
#include "cmd/probe/show.h"
#include "dwarf/constants.h"

enum {
	TRAILING_LINES = 2
};

/* Lines with the same path and function are shown together. */
struct listed_line {
	uint32_t path, function_line, line;
	uint32_t function; /* not part of the key */
	bool is_numbered;
};

struct listing {
	const struct probe_place *place;
	struct table lines;
	struct strings strings;
	bool failed;
};

static void take_line(void *context, const struct point *point)
{
	struct listing *listing = context;
	struct listed_line key = { strings_add(&listing->strings, point->path),
				   point->function_line, .line = point->line };
	struct listed_line *line = table_get(&listing->lines, &key);

	listing->failed |= !line || (point->path && !key.path);
	if (line && !line->function)
		line->function =
			strings_add(&listing->strings, die_string(point->scope->origin, AT_NAME));
	if (line)
		line->is_numbered |= point->is_own;
}

static int by_listing(const void *left, const void *right, const void *context)
{
	const struct listed_line *a = left, *b = right;

	(void)context;
	if (a->path != b->path)
		return COMPARE(a->path, b->path);
	if (a->function_line != b->function_line)
		return COMPARE(a->function_line, b->function_line);
	return COMPARE(a->line, b->line);
}

static void write_title(const struct listing *listing, const struct listed_line *first,
			const char *path, struct out *out)
{
	const struct probe_place *place = listing->place;

	out_char(out, '<');
	if (place->function) {
		out_name(out, strings_get(&listing->strings, first->function));
		out_char(out, '@');
	}
	out_name(out, path);
	out_printf(out, ":%u>\n", place->function ? place->first : MAX(place->first, 1));
}

/* Without the source, the numbers alone still tell where a probe can go. */
static void write_listing(const struct listing *listing, const struct listed_line *next,
			  const struct listed_line *end, const char *folder, struct out *out)
{
	const struct probe_place *place = listing->place;
	uint32_t base = next->function_line;
	uint64_t last = place->last == NO_LINE ? end[-1].line + 1ULL + TRAILING_LINES
					       : (uint64_t)base + place->last;
	struct source_file source;
	char path[PATH_MAX];

	if (!source_file_find(&source, strings_get(&listing->strings, next->path), folder, path))
		warn("%s: cannot read this source; give the top of its tree with -s DIR", path);
	else if (!source_file_has_line(&source, end[-1].line))
		warn("%s: is shorter than when it was compiled; give that version with -s DIR",
		     path);
	write_title(listing, next, path, out);
	for (uint32_t line = MAX(base + place->first, 1); line && line <= last; line++) {
		bool is_numbered = false;

		if (!source_file_has_line(&source, line)) {
			if (next == end)
				break;
			line = next->line;
		}
		if (next < end && next->line == line)
			is_numbered = next++->is_numbered;
		if (is_numbered)
			out_printf(out, "%7u  ", line - base);
		else if (source_file_has_line(&source, line))
			out_repeat(out, ' ', 9);
		else
			continue;
		source_file_write_line(&source, line, out);
		out_char(out, '\n');
	}
	source_file_close(&source);
}

/* Gives the end of the numbered lines. If every line shares its address, all are numbered. */
static const struct listed_line *choose_numbered(struct listed_line *first, struct listed_line *end)
{
	for (const struct listed_line *line = end; line > first; line--)
		if (line[-1].is_numbered)
			return line;
	while (first < end)
		first++->is_numbered = true;
	return end;
}

bool show_lines(struct binary *binary, const struct probe_place *place, const char *folder,
		struct out *out, struct error *error)
{
	struct listing listing = { place, .lines = TABLE_OF(struct listed_line, function) };
	bool ok = place_find(place, binary, take_line, &listing, error) &&
		  (!listing.failed || fail_memory(error));
	struct listed_line *lines = listing.lines.items;
	uint32_t count = ok ? listing.lines.count : 0;

	sort(lines, count, sizeof(*lines), by_listing, NULL);
	for (uint32_t first = 0, end = 0; first < count; first = end) {
		while (end < count && lines[end].path == lines[first].path &&
		       lines[end].function_line == lines[first].function_line)
			end++;
		write_listing(&listing, lines + first, choose_numbered(lines + first, lines + end),
			      folder, out);
	}
	table_free(&listing.lines);
	strings_free(&listing.strings);
	return ok;
}
