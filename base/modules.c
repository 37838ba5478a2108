#include "base/modules.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/sort.h"
#include "base/text.h"

enum {
	STAMP_FACTOR = 1000003,
	FIRST_LINE_LIMIT = 160 /* the newest module has no dependents to list */
};

/* A line is "name size users dependents state address [taint]". */
static bool parse_line(const char *line, struct module *module)
{
	size_t length = strcspn(line, " ");
	const char *address = strstr(line, " 0x");

	text_format(module->name, sizeof(module->name), "%.*s", (int)length, line);
	line = skip_blanks(line + length);
	return scan_decimal(&line, &module->size) && address && skip_prefix(&address, " ") &&
	       scan_hex(&address, &module->start);
}

/* While a module loads, its listed size includes init code, which lies elsewhere and is freed. */
static void leave_out_init(struct module *module)
{
	char path[MODULE_NAME_LIMIT + 32];
	int64_t size;

	text_format(path, sizeof(path), "/sys/module/%s/coresize", module->name);
	size = file_read_number(path, 0);
	if (size > 0)
		module->size = (uint64_t)size;
	else
		text_format(module->name, sizeof(module->name), UNKNOWN_MODULE);
}

bool modules_read(struct array *modules)
{
	struct module module, *all;
	struct lines lines;
	bool hidden = false;

	lines_init(&lines, file_open("/proc/modules", 0));
	if (lines.fd < 0)
		return false;
	for (const char *line; !hidden && (line = lines_next(&lines));) {
		if (!parse_line(line, &module))
			continue;
		if (strstr(line, " Loading "))
			leave_out_init(&module);
		hidden = !module.start;
		if (!hidden)
			array_append(modules, &module, 1, sizeof(module));
	}
	close(lines.fd);
	all = modules->items;
	sort(all, modules->count, sizeof(*all), sort_by_u64, NULL);
	/* Since Linux 6.4 the size includes data that lies elsewhere. */
	for (uint32_t i = 0; i + 1 < modules->count; i++)
		all[i].size = MIN(all[i].size, all[i + 1].start - all[i].start);
	return !hidden;
}

/* The list begins with it, and the kernel writes only as many lines as are read. */
bool modules_newest(struct module *module)
{
	char text[FIRST_LINE_LIMIT];

	return file_read_text("/proc/modules", text, sizeof(text)) && parse_line(text, module);
}

/* A module that is built and loaded again often has its old size and place, but a new folder. */
uint64_t modules_stamp(void)
{
	struct array modules = { 0 };
	bool known = modules_read(&modules);
	uint64_t stamp = 0;

	for (uint32_t i = 0; known && i < modules.count; i++) {
		const struct module *module = (const struct module *)modules.items + i;
		char path[MODULE_NAME_LIMIT + 32];
		struct stat status = { 0 };

		text_format(path, sizeof(path), "/sys/module/%s", module->name);
		known = file_status(path, &status);
		stamp = stamp * STAMP_FACTOR + module->start + module->size + status.st_ino +
			timespec_ns(status.st_ctim);
	}
	array_free(&modules);
	return known ? stamp + !stamp : 0;
}

struct build_id module_build_id(const char *name)
{
	char path[MODULE_NAME_LIMIT + 48] = "/sys/kernel/notes";
	struct build_id id = { 0 };
	struct bytes notes = { 0 };
	int fd;

	if (name)
		text_format(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", name);
	fd = file_open(path, 0);
	if (fd < 0)
		return id;
	if (file_read_all(fd, &notes, 1 << 16))
		id = build_id_from_notes(reader_of(bytes_span(&notes), HOST_BIG_ENDIAN));
	close(fd);
	bytes_free(&notes);
	return id;
}

void module_name(const char *path, char name[MODULE_NAME_LIMIT])
{
	const char *file = base_name(path);

	skip_prefix(&file, "[");
	text_format(name, MODULE_NAME_LIMIT, "%.*s", (int)strcspn(file, ".]"), file);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
}
