#include "elf/debug_links.h"

#include <string.h>

#include "base/text.h"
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

bool debug_link_path(const struct debug_file *debug, const char *folder, const char *name,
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

bool debug_link_supplement(const struct debug_file *debug, struct image *found)
{
	struct build_id wanted, id;
	const char *name = read_link(&debug->image, &wanted);
	char path[PATH_MAX];

	if (!name || !wanted.size)
		return false;
	for (uint32_t i = 0; debug_link_path(debug, "", name, i, path); i++) {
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
