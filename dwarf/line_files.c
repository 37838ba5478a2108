/* The names in a line table's header. Before version 5, number 0 is the unit's own and unlisted. */
#include <string.h>

#include "dwarf/line.h"

enum content {
	CONTENT_PATH = 1,
	CONTENT_FOLDER = 2
};

enum {
	PATH_PART_LIMIT = 4096
};

struct line_name {
	struct value name;
	uint64_t folder;
	char *path; /* once it has been put together */
};

static void start_list(const struct line_table *table, struct line_names *names)
{
	uint32_t fields;

	names->count = UINT64_MAX;
	if (table->encoding.version < 5)
		return;
	fields = read_u8(&names->in);
	names->format = names->in;
	for (uint32_t i = 0; i < 2 * fields; i++)
		read_uleb(&names->in);
	names->format.size = names->in.position;
	names->count = read_uleb(&names->in);
}

static bool read_name(const struct line_table *table, struct line_names *names,
		      struct line_name *name)
{
	struct reader *in = &names->in, format = names->format;
	size_t start = in->position;

	if (table->encoding.version < 5) {
		const char *text = read_string(in);

		name->name = (struct value){ .data = (const uint8_t *)text, .kind = VALUE_TEXT };
		if (*text && names == &table->files) {
			name->folder = read_uleb(in);
			read_uleb(in);
			read_uleb(in);
		}
		return *text && reader_ok(in);
	}
	while (reader_left(&format)) {
		uint64_t content = read_uleb(&format);
		struct value value = form_read(in, form_of(read_uleb(&format), table->encoding),
					       table->encoding);

		if (content == CONTENT_PATH)
			name->name = value;
		else if (content == CONTENT_FOLDER)
			name->folder = value.number;
	}
	return reader_ok(in) && in->position > start;
}

/* In the table, a name may take a single byte. */
static bool keep_name(const struct dwarf *dwarf, struct line_names *names,
		      const struct line_name *name)
{
	if (!dwarf_spend(dwarf, sizeof(*name)))
		return false;
	if (array_append(&names->known, name, 1, sizeof(*name)))
		return true;
	dwarf_note(dwarf, TROUBLE_NO_MEMORY);
	return false;
}

/* Reads on as far as entry INDEX of the list, and gives it; NULL if there is none. */
static struct line_name *name_at(const struct line_table *table, struct line_names *names,
				 uint64_t index)
{
	while (names->known.count <= index && names->known.count < names->count) {
		struct line_name name = { 0 };

		if (!read_name(table, names, &name)) {
			names->count = names->known.count;
		} else if (!keep_name(table->unit->dwarf, names, &name)) {
			names->count = names->known.count;
			reader_fail(&names->in);
		}
	}
	return index < names->known.count ? (struct line_name *)names->known.items + index : NULL;
}

static void find_files(struct line_table *table)
{
	start_list(table, &table->folders);
	name_at(table, &table->folders, UINT64_MAX);
	table->files.in = table->folders.in;
	start_list(table, &table->files);
	table->found_files = true;
}

/* PARTS go from the outermost in, and may be NULL. One that is absolute drops those before it. */
static char *join(struct arena *arena, const char *const parts[3])
{
	size_t first = 0, length = 0;
	char *path;

	for (size_t i = 0; i < 3; i++) {
		if (parts[i] && parts[i][0] == '/')
			first = i;
		length += parts[i] ? strnlen(parts[i], PATH_PART_LIMIT) + 1 : 0;
	}
	path = arena_alloc(arena, length + 1);
	length = 0;
	for (size_t i = first; path && i < 3; i++) {
		size_t size = parts[i] ? strnlen(parts[i], PATH_PART_LIMIT) : 0;

		if (!size)
			continue;
		if (length && path[length - 1] != '/')
			path[length++] = '/';
		memcpy(path + length, parts[i], size);
		length += size;
	}
	return path;
}

char *line_file(struct line_table *table, uint64_t number, struct arena *arena)
{
	const struct unit *unit = table->unit;
	uint32_t first = table->encoding.version < 5;
	struct line_name *file, *folder;
	const char *parts[3];

	if (!table->found_files)
		find_files(table);
	file = number >= first ? name_at(table, &table->files, number - first) : NULL;
	if (!file || file->path)
		return file ? file->path : NULL;
	folder = name_at(table, &table->folders, file->folder - first);
	parts[1] = folder ? unit_string(unit, folder->name) : NULL;
	parts[2] = unit_string(unit, file->name);
	/* From version 5 on, folder 0 is the unit's own again. */
	parts[0] = !file->folder && parts[1] && *parts[1] ? NULL : unit_string(unit, unit->folder);
	if (!parts[2] || !dwarf_spend(unit->dwarf, 0))
		return NULL;
	file->path = join(arena, parts);
	if (file->path)
		dwarf_spend(unit->dwarf, KEPT_BYTE_COST * strlen(file->path));
	else
		dwarf_note(unit->dwarf, TROUBLE_NO_MEMORY);
	return file->path;
}
