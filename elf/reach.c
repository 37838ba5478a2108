#include "elf/reach.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "elf/loaded.h"

#define IOCTL_GET_GENERATION _IOR('v', 1, long)
#define BTRFS_MAGIC 0x9123683eU
#define OVERLAY_MAGIC 0x794c7630U
#define DELETED " (deleted)"

enum {
	COMPARED_START = 16 << 10
};

/* The ways to a mapped file, surest first. */
enum route {
	BY_MAPPING,
	BY_PROGRAM, /* old kernels have no map_files, and only root may follow them */
	BY_PROCESS_ROOT,
	BY_OUR_ROOT,
	ROUTE_COUNT
};

size_t mapped_path_length(const char *path)
{
	return strlen(path) - (ends_with(path, DELETED) ? strlen(DELETED) : 0);
}

static uint32_t file_system_of(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) ? 0 : (uint32_t)system.f_type;
}

/*
 * To stat(), an overlay's file keeps the inode of the lower one that it was copied up from, though
 * it may have been rewritten since. On Linux 6.1, a mapping shows the inode with the contents.
 */
static bool map_overlay_file(int fd, struct vma *vma)
{
	struct span page =
		file_system_of(fd) == OVERLAY_MAGIC ? file_map(fd, 1) : (struct span){ 0 };
	bool found = page.data && vma_find(0, (uintptr_t)page.data, vma);

	file_unmap(page);
	return found;
}

/* Two mappings of one inode always show the same bytes. Builds differ in their first few. */
static bool starts_otherwise(int fd, uint64_t size, struct span mapping)
{
	struct span start = file_map(fd, MIN(MIN(size, mapping.size), COMPARED_START));
	bool differs = start.data && memcmp(start.data, mapping.data, start.size) != 0;

	file_unmap(start);
	return differs;
}

bool file_was_copied_up(const char *path, struct span mapping)
{
	struct vma upper, lower;
	struct stat status;
	int fd = file_open_regular(path, 0, &status);
	bool differs;

	if (fd < 0)
		return false;
	differs = map_overlay_file(fd, &upper) && vma_find(0, (uintptr_t)mapping.data, &lower) &&
		  (upper.inode != lower.inode || upper.device != lower.device ||
		   starts_otherwise(fd, (uint64_t)status.st_size, mapping));
	close(fd);
	return differs;
}

bool file_has_inode(int fd, const struct stat *status, const struct dso_identity *identity)
{
	/* Some file systems store an int and some a long. */
	union {
		uint32_t as_int;
		unsigned long as_long;
	} generation = { .as_long = 0 };
	struct vma real;

	/* An overlay may put its layer's number in the top bits. */
	if (map_overlay_file(fd, &real) && (uint32_t)real.inode != (uint32_t)status->st_ino)
		return real.inode == identity->inode && real.device == identity->device;
	if ((uint32_t)status->st_ino != (uint32_t)identity->inode)
		return false;
	return !identity->generation || ioctl(fd, IOCTL_GET_GENERATION, &generation) ||
	       generation.as_int == (uint32_t)identity->generation ||
	       generation.as_long == identity->generation;
}

/* These show a device of their own in place of the one in the kernel's records. */
static bool hides_device(int fd)
{
	uint32_t type = file_system_of(fd);

	return type == BTRFS_MAGIC || type == OVERLAY_MAGIC;
}

static bool mapping_path(uint32_t pid, uint64_t start, uint64_t end, char *path, size_t size)
{
	return text_format(path, size, "/proc/%u/map_files/%llx-%llx", pid,
			   (unsigned long long)start, (unsigned long long)end);
}

bool reach_mapped_path(uint32_t pid, uint64_t address, char *path, size_t size)
{
	struct vma vma;

	return pid && vma_find(pid, address, &vma) &&
	       mapping_path(pid, vma.start, vma.end, path, size);
}

static int open_by(enum route route, const struct sighting *sighting, struct stat *status)
{
	char path[PATH_MAX + 32];

	if (route == BY_MAPPING)
		mapping_path(sighting->pid, sighting->start, sighting->end, path, sizeof(path));
	else if (route == BY_PROGRAM)
		text_format(path, sizeof(path), "/proc/%u/exe", sighting->pid);
	else if (route == BY_PROCESS_ROOT)
		text_format(path, sizeof(path), "/proc/%u/root%s", sighting->pid, sighting->path);
	return file_open_regular(route == BY_OUR_ROOT ? sighting->path : path, 0, status);
}

/* Passes FD on if it is the file of IDENTITY, and else closes it. */
static int checked(int fd, const struct stat *status, const struct dso_identity *identity,
		   bool any_device)
{
	if (fd < 0 || !identity->inode ||
	    (file_has_inode(fd, status, identity) &&
	     (any_device || status->st_dev == identity->device || hides_device(fd))))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

static int open_same(const struct dso_identity *identity, const struct sighting *sighting,
		     struct stat *status)
{
	int fd = -1;

	/* Without an inode to check, the mapping may by now be of another program. */
	for (enum route route = identity->inode ? BY_MAPPING : BY_PROCESS_ROOT;
	     fd < 0 && route < ROUTE_COUNT; route++)
		fd = checked(open_by(route, sighting, status), status, identity,
			     route == BY_MAPPING || route == BY_PROCESS_ROOT);
	return fd;
}

/* Whoever loads a memory file often keeps it open, and this way needs no privilege. */
static int open_by_descriptor(const struct dso_identity *identity, const struct sighting *sighting,
			      struct stat *status)
{
	char path[64], link[PATH_MAX];
	DIR *folder;
	int fd = -1;

	text_format(path, sizeof(path), "/proc/%u/fd", sighting->pid);
	folder = shortage_if_null(opendir(path));
	if (!folder)
		return -1;
	for (const struct dirent *entry; fd < 0 && (entry = readdir(folder));) {
		ssize_t length;

		text_format(path, sizeof(path), "/proc/%u/fd/%s", sighting->pid, entry->d_name);
		length = readlink(path, link, sizeof(link) - 1);
		link[MAX(length, 0)] = '\0';
		/* To open any other could block, or break a lease. */
		if (starts_with(link, sighting->path))
			fd = checked(file_open_regular(path, 0, status), status, identity, false);
	}
	closedir(folder);
	return fd;
}

/*
 * What is left of a mapping. A loader first maps a whole library as its first segment, and then
 * lays the others over it. HEADERS is left empty if the file's start is not mapped.
 */
static bool find_remains(const struct dso_identity *identity, const struct sighting *sighting,
			 struct vma *code, struct vma *headers)
{
	struct lines lines;
	bool found = false;

	*headers = (struct vma){ 0 };
	if (!identity->inode || !vma_open(&lines, sighting->pid))
		return false;
	while (!found && vma_next(&lines, code) && code->start < sighting->end) {
		if (code->inode != identity->inode || code->device != identity->device ||
		    !starts_with(code->path, sighting->path))
			continue;
		if (!code->offset)
			*headers = *code;
		found = code->end > sighting->start && (code->protection & PROT_EXEC);
	}
	close(lines.fd);
	return found;
}

static bool is_whole_segment(const struct vma *code, const struct image *image)
{
	uint64_t address;

	return !image_address_of(image, code->offset - 1, &address) &&
	       !image_address_of(image, code->offset + (code->end - code->start), &address);
}

/* Without a build ID in CONTENTS, the file's code must be what CODE maps, and then fills it in. */
static bool is_copy(int fd, const struct stat *status, uint32_t pid, const struct vma *code,
		    struct dso_identity *contents)
{
	struct image image;
	bool same = image_open_mapping(&image, file_map(fd, (uint64_t)status->st_size)) &&
		    (contents->build_id.size ? build_id_equal(&image.build_id, &contents->build_id)
					     : is_whole_segment(code, &image) &&
						       loaded_has_code(pid, code, &image));

	if (same) {
		contents->build_id = image.build_id;
		contents->code_hash = image.build_id.size ? 0 : image_code_hash(&image);
	}
	image_close(&image);
	return same;
}

bool file_changed_since_mapping(const struct stat *status, const struct sighting *sighting)
{
	uint64_t now = clock_ns(CLOCK_REALTIME), changed = timespec_ns(status->st_ctim);

	return changed > MAX(sighting->mapped_at, now - clock_ns(CLOCK_BOOTTIME)) && changed <= now;
}

/*
 * Later kernels give a rewritten file of an overlay the inode of the one below it everywhere, so
 * only the process's memory tells them apart. If they differ, ID is the one in memory.
 */
static bool covers_mapped_file(int fd, const struct stat *status,
			       const struct dso_identity *identity, const struct sighting *sighting,
			       struct build_id *id)
{
	struct vma code, headers;

	return file_changed_since_mapping(status, sighting) &&
	       file_system_of(fd) == OVERLAY_MAGIC &&
	       find_remains(identity, sighting, &code, &headers) && headers.end &&
	       loaded_build_id(sighting->pid, &headers, id) &&
	       !is_copy(fd, status, sighting->pid, &code,
			&(struct dso_identity){ .build_id = *id });
}

static int open_copy(const struct sighting *sighting, const struct vma *code, struct stat *status,
		     struct dso_identity *contents)
{
	for (enum route route = BY_PROCESS_ROOT; route < ROUTE_COUNT; route++) {
		int fd = open_by(route, sighting, status);

		if (fd < 0)
			continue;
		if (is_copy(fd, status, sighting->pid, code, contents))
			return fd;
		close(fd);
	}
	return -1;
}

/* True if the inode has gone to a later file, which the process may have mapped in its place. */
static bool inode_was_reused(const struct dso_identity *identity, const struct sighting *sighting)
{
	struct stat status;
	int fd = open_by(BY_PROCESS_ROOT, sighting, &status);
	bool reused = fd >= 0 && status.st_ino == identity->inode &&
		      file_system_of(fd) != OVERLAY_MAGIC && !file_has_inode(fd, &status, identity);

	if (fd >= 0)
		close(fd);
	return reused;
}

static int open_file_or_copy(const struct dso_identity *identity, const struct sighting *sighting,
			     struct stat *status, struct dso_identity *contents)
{
	int fd = open_same(identity, sighting, status), cause = errno;
	struct sighting now = *sighting;
	struct vma code, headers;

	*contents = (struct dso_identity){ .kind = DSO_UNKNOWN };
	if (fd < 0 && find_remains(identity, sighting, &code, &headers)) {
		now.start = code.start;
		now.end = code.end;
		fd = checked(open_by(BY_MAPPING, &now, status), status, identity, true);
		if (fd < 0 && headers.end && !inode_was_reused(identity, &now) &&
		    loaded_build_id(now.pid, &headers, &contents->build_id) &&
		    (fd = open_by_descriptor(identity, &now, status)) < 0) {
			fd = open_copy(&now, &code, status, contents);
			if (fd >= 0 || contents->build_id.size)
				contents->kind = DSO_FILE;
		}
	}
	errno = cause;
	return fd;
}

int reach_file(const struct dso_identity *identity, const struct sighting *sighting,
	       struct stat *status, struct dso_identity *contents)
{
	int fd = open_file_or_copy(identity, sighting, status, contents);

	if (fd < 0 || contents->kind ||
	    !covers_mapped_file(fd, status, identity, sighting, &contents->build_id))
		return fd;
	close(fd);
	contents->kind = DSO_FILE;
	errno = ESTALE;
	return -1;
}

static void note_neighbour(struct moved_code *moved, const struct vma *vma)
{
	text_format(moved->path, sizeof(moved->path), "%.*s", (int)mapped_path_length(vma->path),
		    vma->path);
	moved->identity = (struct dso_identity){ .kind = DSO_FILE,
						 .device = vma->device,
						 .inode = vma->inode };
	moved->sighting.start = vma->start;
	moved->sighting.end = vma->end;
}

static bool came_from(struct moved_code *moved, struct vma *code, const struct vma *neighbour)
{
	struct stat status;
	struct image image;
	int fd = neighbour->end ? open_same(&moved->identity, &moved->sighting, &status) : -1;
	bool same;

	if (fd < 0)
		return false;
	same = image_open_mapping(&image, file_map(fd, (uint64_t)status.st_size)) &&
	       loaded_has_moved_code(moved->sighting.pid, code, neighbour, &image);
	moved->offset = code->offset;
	image_close(&image);
	close(fd);
	return same;
}

/* The file is the last that is mapped before the code, or the first after it. */
bool reach_moved_code(uint32_t pid, uint64_t start, uint64_t end, struct moved_code *moved)
{
	struct vma vma, code = { .start = start, .end = end }, before = { 0 };
	struct lines lines;
	bool found;

	moved->sighting = (struct sighting){ .path = moved->path, .pid = pid };
	if (!vma_open(&lines, pid))
		return false;
	while ((found = vma_next(&lines, &vma))) {
		if (*vma.path != '/' || vma_is_anonymous(vma.path))
			continue;
		if (vma.end > start)
			break;
		before = vma;
		note_neighbour(moved, &vma);
	}
	close(lines.fd);
	if (found && vma.start < end)
		return false;
	if (came_from(moved, &code, &before))
		return true;
	if (found)
		note_neighbour(moved, &vma);
	return found && came_from(moved, &code, &vma);
}
