#include "elf/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/vma.h"
#include "elf/image.h"
#include "elf/perf_map.h"

#define HELD_BYTES_LIMIT (sizeof(void *) == 8 ? 64ULL << 30 : 512ULL << 20)

enum {
	HELD_LIMIT = 4096,
	MAP_FD_LIMIT = 128,
	VDSO_LIMIT = 1 << 20
};

uint64_t file_change_time(const struct stat *status)
{
	return timespec_ns(status->st_mtim) | 1;
}

/* A time in the future only shows that the board's clock is not set. */
static bool written_since(uint64_t modified, uint64_t time)
{
	return time && modified > time && modified <= clock_ns(CLOCK_REALTIME);
}

/* False, with nothing done, if DSO has been read before and this is another build. */
static bool read_file(struct dsos *dsos, struct dso *dso, int fd, uint64_t size, bool keep)
{
	struct span mapping = file_map(fd, size);
	struct image image;
	bool same;

	if (!image_open(&image, mapping)) {
		dso->problem = mapping.data || !size ? problem_of_errno() : PROBLEM_NONE;
		file_unmap(mapping);
		return true;
	}
	same = !dso->use || (build_id_equal(&dso->build_id, &image.build_id) &&
			     (!dso->code_hash || dso->code_hash == image_code_hash(&image)));
	if (same)
		dso->build_id = image.build_id;
	image_close(&image);
	if (!same || !keep || dsos->held_count == HELD_LIMIT ||
	    dsos->held_bytes + size > HELD_BYTES_LIMIT) {
		file_unmap(mapping);
		return same;
	}
	file_release_pages(mapping);
	dso->held = mapping;
	dsos->held_count++;
	dsos->held_bytes += size;
	return true;
}

static struct dso *hold_open_file(struct dsos *dsos, const struct dso_identity *identity,
				  const struct sighting *sighting, int fd,
				  const struct stat *status)
{
	uint64_t modified = file_change_time(status);
	struct dso *dso;

	for (dso = dsos_find(dsos, sighting->path, identity); dso; dso = dso->older) {
		if (!dso->modified || dso->real_device != status->st_dev)
			continue;
		if (dso->modified == modified && dso_generations_fit(&dso->identity, identity)) {
			if (dso->use == USE_OVER &&
			    !read_file(dsos, dso, fd, (uint64_t)status->st_size, sighting->keep))
				break;
			/* /proc does not give it, and is_held() needs it. */
			dso->identity.generation |= identity->generation;
			return dso;
		}
		/* A file that we hold keeps its inode, so this one was overwritten in place. */
		if (dso->use != USE_OVER && dso->real_inode == status->st_ino)
			dso->problem = PROBLEM_CHANGED;
		break;
	}
	dso = dsos_add(dsos, sighting->path, identity);
	if (dso) {
		dso->real_device = status->st_dev;
		dso->real_inode = status->st_ino;
		dso->modified = modified;
		read_file(dsos, dso, fd, (uint64_t)status->st_size, sighting->keep);
	}
	return dso;
}

/* Once a file has been let go, only the generation shows that its inode is still its own. */
static bool owns_inode(const struct dso *dso, const struct dso_identity *identity)
{
	return dso->held.data || (dso->use && dso->build_id.size && identity->generation &&
				  identity->generation == dso->identity.generation);
}

/* The file is out of reach now, but an earlier process may have led us to it. */
static struct dso *recall_file(struct dsos *dsos, const struct dso_identity *identity,
			       const struct sighting *sighting, enum dso_problem problem)
{
	struct dso *dso;

	for (dso = dsos_find(dsos, sighting->path, identity); dso; dso = dso->older)
		if (dso->identity.device == identity->device &&
		    dso_generations_fit(&dso->identity, identity) &&
		    (!dso->modified || (owns_inode(dso, identity) && problem != PROBLEM_CHANGED &&
					!written_since(dso->modified, sighting->mapped_at))))
			return dso;
	dso = dsos_add(dsos, sighting->path, identity);
	if (dso)
		dso->problem = problem;
	return dso;
}

/* A file that we hold keeps its inode. If it is also unchanged, the slow ways to it are spared. */
static bool is_held(const struct dso *dso, const struct dso_identity *identity,
		    const struct sighting *sighting)
{
	struct stat status;

	return dso && dso->held.data && !dso->problem && identity->inode &&
	       dso->identity.device == identity->device && file_status(sighting->path, &status) &&
	       status.st_dev == dso->real_device && status.st_ino == dso->real_inode &&
	       file_change_time(&status) == dso->modified &&
	       dso->identity.generation == identity->generation &&
	       !written_since(dso->modified, sighting->mapped_at) &&
	       !file_changed_since_mapping(&status, sighting);
}

static struct dso *hold_file(struct dsos *dsos, const struct dso_identity *identity,
			     const struct sighting *sighting)
{
	struct dso *dso = dsos_find(dsos, sighting->path, identity);
	struct dso_identity contents;
	struct stat status;
	int fd;

	if (is_held(dso, identity, sighting))
		return dso;
	fd = reach_file(identity, sighting, &status, &contents);
	/* An earlier process may have led us to the very file. */
	if (contents.kind && dso && dso->held.data && !dso->problem && contents.build_id.size &&
	    build_id_equal(&dso->build_id, &contents.build_id)) {
		if (fd >= 0)
			close(fd);
		return dso;
	}
	/* We do not hold the inode that ran, so a copy goes by its contents alone. */
	if (contents.kind)
		identity = &contents;
	if (fd < 0)
		return recall_file(dsos, identity, sighting, problem_of_errno());
	if (!contents.kind && written_since(file_change_time(&status), sighting->mapped_at))
		dso = recall_file(dsos, identity, sighting, PROBLEM_CHANGED);
	else
		dso = hold_open_file(dsos, identity, sighting, fd, &status);
	close(fd);
	return dso;
}

struct span own_vdso(void)
{
	const uint8_t *start = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
	struct reader header = reader_of((struct span){ start, start ? 64 : 0 }, HOST_BIG_ENDIAN);
	uint64_t size;

	/* It ends with its section headers. */
	reader_seek(&header, 24 + 2 * sizeof(void *));
	size = read_sized(&header, sizeof(void *));
	reader_skip(&header, 10);
	size += (uint64_t)read_u16(&header) * read_u16(&header);
	return (struct span){ start, (size_t)size };
}

/* A task of the other word size has another vdso, which only its own memory holds. */
static struct span copy_vdso(struct dsos *dsos, const struct sighting *sighting)
{
	size_t size = (size_t)MIN(sighting->end - sighting->start, VDSO_LIMIT);
	struct span copy = { 0 };
	int fd = vma_open_memory(sighting->pid);
	char magic[SELFMAG];
	uint8_t *bytes;

	if (fd < 0)
		return copy;
	if (pread(fd, magic, sizeof(magic), (off_t)sighting->start) == sizeof(magic) &&
	    (bytes = arena_alloc(&dsos->arena, size + 1)) &&
	    pread(fd, bytes, size, (off_t)sighting->start) == (ssize_t)size)
		copy = (struct span){ bytes, size };
	close(fd);
	return copy;
}

static void hold_vdso(struct dsos *dsos, struct dso *dso, const struct sighting *sighting)
{
	struct image image;

	if (dso->identity.word_bits == 8 * sizeof(void *))
		dso->held = own_vdso();
	else
		dso->held = copy_vdso(dsos, sighting);
	if (image_open(&image, dso->held))
		dso->build_id = image.build_id;
	image_close(&image);
}

struct dso *dsos_hold(struct dsos *dsos, const struct dso_identity *identity,
		      const struct sighting *sighting)
{
	struct dso *dso;

	if (identity->kind == DSO_FILE)
		return hold_file(dsos, identity, sighting);
	dso = dsos_get(dsos, sighting->path, identity);
	if (dso && identity->kind == DSO_VDSO && !dso->held.data)
		hold_vdso(dsos, dso, sighting);
	if (dso && identity->kind == DSO_JIT && dso->map_fd < 0 && sighting->keep &&
	    dsos->fd_count < MAP_FD_LIMIT) {
		dso->process_started = sighting->process_started;
		dso->map_fd = perf_map_open_live(sighting->pid, sighting->namespace_pid);
		dsos->fd_count += dso->map_fd >= 0;
	}
	return dso;
}
