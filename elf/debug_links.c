#include "elf/debug_links.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/debug.h"
#include "elf/locate.h"

/* The ways to read a name that was right where the file was built. */
enum reading {
	AS_BUILT,
	FROM_PROGRAM,
	BESIDE_PROGRAM,
	FROM_DEBUG_FILE,
	BELOW_ROOT,
	IN_ROOT,
	READING_COUNT
};

static int folder_length(const char *path)
{
	return (int)(base_name(path) - path);
}

/*
 * Writes the path number INDEX at which NAME, from FOLDER, might be now: each reading without a
 * root, then in each folder of debug files. "" for none; false past the last.
 */
static bool place_of(const struct debug_file *debug, const char *folder, const char *name,
		     uint32_t index, char path[PATH_MAX])
{
	const char *program = debug->path, *own = debug->image.path ? debug->image.path : "";
	enum reading reading = index % READING_COUNT;
	bool has_root = index >= READING_COUNT;
	char root[PATH_MAX] = "";

	*path = '\0';
	if (has_root &&
	    !locate_debug_folder(debug->paths, index / READING_COUNT - 1, root, sizeof(root)))
		return false;
	if (reading == AS_BUILT)
		text_format(path, PATH_MAX, "%s%s%s%s%s", root, has_root ? "/" : "",
			    *name == '/' ? "" : folder, *name == '/' || !*folder ? "" : "/", name);
	else if (reading == FROM_PROGRAM || reading == BESIDE_PROGRAM)
		text_format(path, PATH_MAX, "%s%.*s%s", root, folder_length(program), program,
			    reading == FROM_PROGRAM ? name : base_name(name));
	else if (reading == FROM_DEBUG_FILE && !has_root)
		text_format(path, PATH_MAX, "%.*s%s", folder_length(own), own, name);
	else if (reading >= BELOW_ROOT && has_root)
		text_format(path, PATH_MAX, "%s/%s", root,
			    reading == IN_ROOT		      ? base_name(name)
			    : starts_with(name, DEBUG_FOLDER) ? name + strlen(DEBUG_FOLDER)
							      : name);
	return true;
}

static struct debug_file *open_split(const char *path)
{
	struct image image;

	return *path && image_open_mapping(&image, file_map_path(path))
		       ? debug_adopt(&image, ".dwo")
		       : NULL;
}

static void find_package(struct debug_file *debug)
{
	char name[PATH_MAX], path[PATH_MAX];

	debug->sought_package = true;
	text_format(name, sizeof(name), "%s.dwp", debug->path);
	for (uint32_t i = 0; !debug->package && place_of(debug, "", name, i, path); i++)
		debug->package = open_split(path);
}

struct dwarf_file *debug_next_split(struct dwarf_file *file, const char *folder, const char *name,
				    uint32_t *attempt)
{
	struct debug_file *debug = CONTAINER_OF(file, struct debug_file, dwarf);
	char path[PATH_MAX];

	debug_close(debug->split);
	debug->split = NULL;
	if (!debug->sought_package)
		find_package(debug);
	if (!*attempt && ++*attempt && debug->package)
		return &debug->package->dwarf;
	while (!debug->split && place_of(debug, folder ? folder : "", name, (*attempt)++ - 1, path))
		debug->split = open_split(path);
	return debug->split ? &debug->split->dwarf : NULL;
}

/* The name and identity that a file gives for its supplement; of a supplement, its own identity. */
static const char *read_link(const struct image *image, struct build_id *id)
{
	struct section section;
	struct reader in;
	const char *name;
	bool is_gnu = image_find_section(image, ".gnu_debugaltlink", &section);

	*id = image->build_id;
	if (!is_gnu && !image_find_section(image, ".debug_sup", &section))
		return NULL;
	in = image_reader(image, section.bytes);
	reader_skip(&in, is_gnu ? 0 : 3);
	name = read_string(&in);
	*id = build_id_of(read_span(&in, is_gnu ? reader_left(&in) : read_uleb(&in)));
	return name;
}

static bool any_file(const struct image *image)
{
	return image->elf != NULL;
}

static bool find_supplement(const struct debug_file *debug, struct image *found)
{
	struct build_id wanted, id;
	const char *name = read_link(&debug->image, &wanted);
	char path[PATH_MAX];

	if (!name || !wanted.size)
		return false;
	for (uint32_t i = 0; place_of(debug, "", name, i, path); i++) {
		if (!*path || !image_open_path(found, path))
			continue;
		read_link(found, &id);
		/* The file that has the link gives the same identity, and may be found again. */
		if (build_id_equal(&id, &wanted) && found->file.size != debug->image.file.size)
			return true;
		image_close(found);
	}
	return locate_by_build_id(debug->paths, &wanted, any_file, found);
}

struct dwarf_file *debug_supplement(struct dwarf_file *file)
{
	struct debug_file *debug = CONTAINER_OF(file, struct debug_file, dwarf);
	struct image image;

	if (!debug->sought_supplement && find_supplement(debug, &image)) {
		file->stored_size += image.file.size;
		debug->supplement = debug_adopt(&image, "");
	}
	debug->sought_supplement = true;
	return debug->supplement ? &debug->supplement->dwarf : NULL;
}
