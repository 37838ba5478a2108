#include "elf/locate.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "elf/hold.h"
#include "elf/kernel/running.h"

/* What a candidate for a debug file must match. */
struct wanted {
	const struct image *image;
	const char *link; /* from .gnu_debuglink, or NULL */
	uint32_t crc;
	locate_test *useful;
	struct image *found;
};

bool locate_debug_folder(const struct search_paths *paths, uint32_t index, char *folder,
			 size_t size)
{
	if (index < paths->debug_dir_count)
		return text_format(folder, size, "%s", paths->debug_dirs[index]);
	index -= paths->debug_dir_count;
	if (paths->symfs && index < 2)
		return text_format(folder, size, "%s%s", paths->symfs, index ? "" : DEBUG_FOLDER);
	return index == (paths->symfs ? 2 : 0) && text_format(folder, size, DEBUG_FOLDER);
}

bool image_has_symtab(const struct image *image)
{
	struct section section;

	return image_find_section(image, ".symtab", &section) && section.bytes.size;
}

static bool has_code(const struct image *image)
{
	struct section section;

	return !image_find_section(image, ".text", &section) || section.bytes.size;
}

/* WHOLE is empty if only ID is known. */
static bool has_id(const struct image *image, const struct build_id *id, struct span whole)
{
	return build_id_equal(&image->build_id, id) &&
	       (whole.size <= BUILD_ID_LIMIT ||
		(image->whole_id.size == whole.size &&
		 !memcmp(image->whole_id.data, whole.data, whole.size)));
}

/*
 * NAME is that of an ID which may have been cut. Writes to REST what the files in FOLDER add to it,
 * unless they differ in that.
 */
static void guess_rest(const char *folder, const char *name, char rest[NAME_MAX])
{
	DIR *list = shortage_if_null(opendir(folder));
	bool is_unique = true;

	*rest = '\0';
	if (!list)
		return;
	for (const struct dirent *entry; is_unique && (entry = readdir(list));) {
		const char *more = entry->d_name;
		char digits[NAME_MAX];

		if (!skip_prefix(&more, name))
			continue;
		text_format(digits, sizeof(digits), "%.*s", (int)strcspn(more, "."), more);
		is_unique = !*rest || !*digits || !strcmp(rest, digits);
		if (*digits)
			text_format(rest, NAME_MAX, "%s", is_unique ? digits : "");
	}
	closedir(list);
}

static bool find_by_id(const struct search_paths *paths, const struct build_id *id,
		       struct span whole, locate_test *useful, struct image *found)
{
	/* The last three are the layout of perf's cache and of `perf archive`. */
	static const char *const endings[] = { ".debug", "", "/elf", "/debug", "/vdso" };
	char root[PATH_MAX], folder[PATH_MAX], path[PATH_MAX], text[BUILD_ID_TEXT];
	char rest[NAME_MAX] = "";

	build_id_text(id, text);
	for (size_t i = BUILD_ID_LIMIT; i < MIN(whole.size, NAME_MAX / 2); i++)
		text_format(rest + 2 * (i - BUILD_ID_LIMIT), 3, "%02x", whole.data[i]);
	for (uint32_t i = 0; id->size > 1 && locate_debug_folder(paths, i, root, sizeof(root));
	     i++) {
		size_t count = i < paths->debug_dir_count ? ARRAY_SIZE(endings) : 2;

		text_format(folder, sizeof(folder), "%s/.build-id/%.2s", root, text);
		if (id->size == BUILD_ID_LIMIT && !whole.size)
			guess_rest(folder, text + 2, rest);
		/* perf names its copies by the cut ID. */
		for (size_t j = 0; j < (*rest ? 2 * count : count); j++) {
			text_format(path, sizeof(path), "%s/%s%s%s", folder, text + 2,
				    j < count ? rest : "", endings[j % count]);
			if (image_open_path(found, path) && has_id(found, id, whole) &&
			    useful(found))
				return true;
			image_close(found);
		}
	}
	return false;
}

bool locate_by_build_id(const struct search_paths *paths, const struct build_id *id,
			locate_test *useful, struct image *found)
{
	return find_by_id(paths, id, (struct span){ 0 }, useful, found);
}

static uint32_t crc_of(const struct image *image)
{
	struct span file = image->file;
	uLong crc = 0;

	for (size_t done = 0, part; done < file.size; done += part) {
		part = MIN(file.size - done, 1 << 20);
		crc = crc32(crc, file.data + done, (uInt)part);
		if (image->is_mapped)
			file_release_pages(span_part(file, done, part));
	}
	return (uint32_t)crc;
}

static bool belongs(const struct wanted *wanted, const struct image *candidate)
{
	uint64_t hash;

	if (wanted->image->build_id.size && candidate->build_id.size)
		return has_id(candidate, &wanted->image->build_id, wanted->image->whole_id);
	if (wanted->link && crc_of(candidate) == wanted->crc)
		return true;
	hash = has_code(candidate) ? image_code_hash(candidate) : 0;
	return hash && hash == image_code_hash(wanted->image);
}

/* Tries the places below ROOT where FOLDER/NAME's debug file is put. */
static bool try_places(const struct wanted *wanted, const char *root, const char *folder,
		       const char *name)
{
	static const char *const places[][2] = { { "", "" }, { ".debug/", "" }, { "", ".debug" } };
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (text_format(path, sizeof(path), "%s%s%s%s%s", root, folder, places[i][0], name,
				places[i][1]) &&
		    image_open_path(wanted->found, path) && wanted->useful(wanted->found) &&
		    belongs(wanted, wanted->found))
			return true;
		image_close(wanted->found);
	}
	return false;
}

static bool try_names(const struct wanted *wanted, const char *root, const char *folder,
		      const char *name)
{
	return (wanted->link && try_places(wanted, root, folder, wanted->link)) ||
	       try_places(wanted, root, folder, name);
}

bool locate_debug_file(const struct search_paths *paths, const char *path,
		       const struct image *image, locate_test *useful, struct image *found)
{
	struct wanted wanted = { .image = image, .useful = useful, .found = found };
	char root[PATH_MAX], folder[PATH_MAX];
	const char *name = base_name(path);
	struct section link;

	if (find_by_id(paths, &image->build_id, image->whole_id, useful, found))
		return true;
	if (image_find_section(image, ".gnu_debuglink", &link)) {
		struct reader in = image_reader(image, link.bytes);

		wanted.link = base_name(read_string(&in));
		reader_seek(&in, ALIGN_UP(in.position, 4));
		wanted.crc = read_u32(&in);
	}
	text_format(folder, sizeof(folder), "%.*s", (int)(name - path), path);
	if (!paths->symfs && try_names(&wanted, "", folder, name))
		return true;
	for (uint32_t i = 0; locate_debug_folder(paths, i, root, sizeof(root)); i++) {
		/* With /lib merged into /usr/lib, packages still use either path. */
		const char *unmerged = starts_with(folder, "/usr/") ? folder + 4 : NULL;

		if (try_names(&wanted, root, folder, name) ||
		    (unmerged && try_names(&wanted, root, unmerged, name)) ||
		    (i < paths->debug_dir_count && try_names(&wanted, root, "/", name)))
			return true;
	}
	return false;
}

bool locate_symbols(const struct search_paths *paths, const char *path, const struct image *image,
		    struct image *found)
{
	struct section packed;

	return !image_has_symtab(image) &&
	       (locate_debug_file(paths, path, image, image_has_symtab, found) ||
		(image_find_section(image, ".gnu_debugdata", &packed) &&
		 image_open_packed(found, packed.bytes)));
}

/* Without a build ID, only the inode and the time of change say that a file is the same. */
static bool is_same_inode(const struct dsos *dsos, const struct dso *dso, int fd,
			  const struct stat *status)
{
	uint64_t modified = file_change_time(status);

	if (dso->identity.inode && !file_has_inode(fd, status, &dso->identity))
		return false;
	if (dsos->origin.live)
		return modified == dso->modified;
	return !dsos->origin.finished || modified <= dsos->origin.finished ||
	       modified > clock_ns(CLOCK_REALTIME);
}

static enum dso_problem open_checked(const struct dsos *dsos, const struct dso *dso,
				     const char *path, bool is_copy, struct image *image)
{
	bool sure_id = dso->build_id.size &&
		       !(dso->identity.build_id_by_path && dsos_path_is_shared(dsos, dso));
	struct stat status;
	int fd = file_open_regular(path, 0, &status);
	bool same;

	if (fd < 0)
		return problem_of_errno();
	same = sure_id || dso->identity.code_hash ||
	       (is_copy ? !dso->build_id.size && !dsos->origin.live
			: is_same_inode(dsos, dso, fd, &status));
	image_open_mapping(image, file_map(fd, (uint64_t)status.st_size));
	close(fd);
	if (!image->elf)
		return problem_of_errno();
	if (dso->build_id.size)
		same &= build_id_equal(&dso->build_id, &image->build_id);
	else if (dso->identity.code_hash)
		same = image_has_code_hash(image, dso->identity.code_hash);
	if (same && has_code(image))
		return PROBLEM_NONE;
	image_close(image);
	return PROBLEM_OTHER_BUILD;
}

static enum dso_problem open_recorded(const struct dsos *dsos, const struct dso *dso,
				      struct image *image)
{
	const struct search_paths *paths = &dsos->paths;
	bool is_copy = paths->symfs && !dsos->origin.live;
	const char *file = dso->path;
	enum dso_problem problem;
	char path[2 * PATH_MAX];

	text_format(path, sizeof(path), "%s%s", is_copy ? paths->symfs : "", file);
	problem = open_checked(dsos, dso, path, is_copy, image);
	text_format(path, sizeof(path), "/proc/%u/root%s", dso->pid, file);
	if (!problem || (!is_copy && (dso->build_id.size || dso->identity.inode) &&
			 !open_checked(dsos, dso, path, false, image)))
		return PROBLEM_NONE;
	if (!is_copy && (dso->build_id.size || dso->identity.code_hash || dso->identity.inode) &&
	    reach_mapped_path(dso->mapper, dso->mapper_address, path, sizeof(path)) &&
	    !open_checked(dsos, dso, path, false, image))
		return PROBLEM_NONE;
	if (!dso->build_id.size && !dso->identity.code_hash)
		return problem;
	for (uint32_t i = 0; i < 2 * paths->debug_dir_count; i++) {
		text_format(path, sizeof(path), "%s/%s", paths->debug_dirs[i / 2],
			    i % 2 ? base_name(file) : file);
		if (!open_checked(dsos, dso, path, true, image))
			return PROBLEM_NONE;
	}
	if (dso->identity.build_id_by_path && dsos_path_is_shared(dsos, dso))
		return problem;
	return locate_by_build_id(paths, &dso->build_id, has_code, image) ? PROBLEM_NONE : problem;
}

static enum dso_problem open_held(const struct dso *dso, struct image *image)
{
	struct stat status;
	/* A file that was only touched still has its size and its build ID. */
	bool rewritten = dso->identity.kind == DSO_FILE && file_status(dso->path, &status) &&
			 status.st_dev == dso->real_device && status.st_ino == dso->real_inode &&
			 ((uint64_t)status.st_size != dso->held.size ||
			  (!dso->build_id.size && file_change_time(&status) != dso->modified)) &&
			 !file_was_copied_up(dso->path, dso->held);

	if (!rewritten && image_open(image, dso->held) &&
	    build_id_equal(&image->build_id, &dso->build_id) && !file_shrank(dso->held))
		return PROBLEM_NONE;
	image_close(image);
	return PROBLEM_CHANGED;
}

static enum dso_problem open_vdso(const struct dsos *dsos, const struct dso *dso,
				  struct image *image)
{
	bool ours = dso->identity.word_bits == 8 * sizeof(void *) && image_open(image, own_vdso());

	if (ours && (dso->build_id.size ? build_id_equal(&dso->build_id, &image->build_id)
					: kernel_is_running(&dsos->origin)))
		return PROBLEM_NONE;
	image_close(image);
	return locate_by_build_id(&dsos->paths, &dso->build_id, has_code, image) ? PROBLEM_NONE
										 : PROBLEM_MISSING;
}

bool locate_file(const struct dsos *dsos, struct dso *dso, struct image *image)
{
	enum dso_problem earlier = dso->problem;

	*image = (struct image){ 0 };
	if (earlier && !dso->build_id.size)
		return false;
	if (dso->held.data && !earlier)
		earlier = dso->problem = open_held(dso, image);
	if (image->elf)
		return true;
	if (dso->identity.kind == DSO_VDSO)
		dso->problem = open_vdso(dsos, dso, image);
	else if (!earlier || dso->build_id.size)
		dso->problem = open_recorded(dsos, dso, image);
	if (dso->problem && earlier)
		dso->problem = earlier;
	return !dso->problem;
}

uint64_t locate_code_hash(const struct dsos *dsos, struct dso *dso)
{
	struct image image;

	if (!dso->code_hash && !dso->build_id.size && locate_file(dsos, dso, &image)) {
		dso->build_id = image.build_id;
		dso->code_hash = image.build_id.size ? 0 : image_code_hash(&image);
		image_close(&image);
	}
	return dso->code_hash;
}
