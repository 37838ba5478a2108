#include "report/session.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/vma.h"
#include "elf/hold.h"
#include "elf/kernel/running.h"
#include "event/process/procfs.h"
#include "event/process/snapshot.h"
#include "event/process/task_stat.h"

/* Of the budget. A DSO has an object in the profile too, which is about half its size. */
enum {
	MAPS_PART = 10,
	DSOS_PART = 8,
	UNWINDER_PART = 8
};

/* A JIT can make thousands of mappings. A program that moves its code does so first. */
enum {
	VAIN_LOOKS_LIMIT = 64
};

static bool add_first_objects(struct dsos *dsos)
{
	return dsos_add(dsos, "[unknown]", &(struct dso_identity){ .kind = DSO_UNKNOWN }) &&
	       dsos_add(dsos, KERNEL_MAP_NAME, &(struct dso_identity){ .kind = DSO_KERNEL });
}

bool session_init(struct session *session, struct recording *recording, struct strings *names,
		  const struct search_paths *paths)
{
	*session = (struct session){ .recording = recording, .keep_files = true };
	tasks_init(&session->tasks, names);
	dsos_init(&session->dsos, paths);
	text_format(session->dsos.origin.anchor, sizeof(session->dsos.origin.anchor), "_text");
	return add_first_objects(&session->dsos);
}

void session_limit(struct session *session, uint64_t budget)
{
	size_t bytes = (size_t)MIN(budget, SIZE_MAX);

	unwinder_limit(&session->unwinder, bytes / UNWINDER_PART);
	session->maps_limit = bytes / MAPS_PART;
	/* A recording on disk has an end, which bounds its files. */
	if (session->recording->live)
		session->dsos.limit = bytes / DSOS_PART;
}

static void forget_objects(const struct maps *maps)
{
	for (struct map *map = maps_next(maps, 0); map; map = maps_next(maps, map->end))
		map->object = 0;
}

bool session_forget_files(struct session *session)
{
	struct dsos old = session->dsos;

	unwinder_free(&session->unwinder);
	dsos_init(&session->dsos, &old.paths);
	session->dsos.origin = old.origin;
	session->dsos.limit = old.limit;
	dsos_free(&old);
	forget_objects(&session->tasks.kernel);
	for (const struct task *task = tasks_next(&session->tasks, 0); task;
	     task = tasks_next(&session->tasks, task->tid))
		forget_objects(&task->process->maps);
	return add_first_objects(&session->dsos);
}

void session_free(struct session *session)
{
	unwinder_free(&session->unwinder);
	tasks_free(&session->tasks);
	dsos_free(&session->dsos);
}

static void note_kernel_map(struct origin *origin, const struct mapping *mapping)
{
	const char *anchor = mapping->path;

	if (!skip_prefix(&anchor, KERNEL_MAP_NAME) || !*anchor)
		return;
	text_format(origin->anchor, sizeof(origin->anchor), "%s", anchor);
	origin->anchor_address = mapping->offset;
	origin->kernel_id = mapping->identity.build_id;
}

void session_update(struct session *session, const struct record *record)
{
	if (record->type == RECORD_LOST)
		session->lost_in_ring += record->lost;
	else if (record->type == RECORD_LOST_SAMPLES && record->time)
		session->lost_by_pmu += record->lost;
	else if (record->type == RECORD_LOST_SAMPLES)
		session->lost_as_summed += record->lost;
	else if (record->type == RECORD_THROTTLE)
		session->throttles++;
	else if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
		 (record->misc & MODE_MASK) == MODE_KERNEL)
		note_kernel_map(&session->dsos.origin, &record->mapping);
	tasks_update(&session->tasks, record);
}

void session_restart(struct session *session)
{
	session->lost_in_ring = session->lost_as_summed = session->lost_by_pmu =
		session->throttles = 0;
	for (uint32_t i = 0; i < session->dsos.all.count; i++) {
		struct dso *dso = dsos_at(&session->dsos, i);

		dso->cut_stacks = dso->untabled_stacks = dso->switched_stacks = dso->deep_stacks =
			0;
	}
}

/* perf ends a file with the sum of what the rings have already reported. */
uint64_t session_lost(const struct session *session)
{
	return MAX(session->lost_in_ring, session->lost_as_summed) + session->lost_by_pmu;
}

void session_complete(struct session *session)
{
	struct recording *recording = session->recording;
	struct origin *origin = &session->dsos.origin;

	origin->live = recording->live;
	origin->finished = recording->finished;
	origin->machine = recording->machine;
	origin->release = recording->release;
	if (recording->live && !session->began)
		kernel_describe_running(origin);
	else if (!origin->kernel_id.size)
		origin->kernel_id = recording_build_id(recording, KERNEL_MAP_NAME);
	dsos_at(&session->dsos, OBJECT_KERNEL)->build_id = origin->kernel_id;
	session->began = true;
}

/* Takes a build ID that the record of FILE lacks from the recording's table, which is by path. */
static void add_recorded_id(struct recording *recording, struct mapped_file *file)
{
	struct dso_identity *identity = &file->identity;

	if (identity->build_id.size || identity->code_hash)
		return;
	/* The table has one ID for "[vdso]", that of the recorder's own. */
	if (identity->kind == DSO_VDSO && identity->word_bits != 64 &&
	    arch_of_name(recording->machine)->address_size == 8)
		return;
	identity->build_id = recording_build_id(recording, file->path);
	identity->build_id_by_path = identity->kind == DSO_FILE;
}

/* A record's time by the wall clock; 0 if that cannot be told. */
static uint64_t wall_time(const struct session *session, uint64_t time)
{
	if (!time || !(recording_event(session->recording, 0)->attr.flags & ATTR_USE_CLOCKID))
		return 0;
	return clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - time);
}

static struct dso *find_dso(struct session *session, const char *path,
			    const struct dso_identity *identity, const struct process *process,
			    const struct map *map)
{
	struct sighting sighting = {
		.path = path, .start = map->start, .end = map->end, .keep = session->keep_files
	};

	if (!session->recording->live || !process)
		return dsos_get(&session->dsos, path, identity);
	sighting.pid = process->pid;
	sighting.mapped_at = wall_time(session, map->time);
	sighting.process_started = wall_time(session, process->started);
	if (identity->kind == DSO_JIT)
		sighting.namespace_pid = procfs_status(process->pid, "NSpid:");
	return dsos_hold(&session->dsos, identity, &sighting);
}

/* Programs copy their code to anonymous memory to have it in huge pages. */
static struct dso *find_moved_code(struct session *session, const struct process *process,
				   struct map *map)
{
	struct moved_code moved;

	if (!reach_moved_code(process->pid, map->start, map->end, &moved))
		return NULL;
	moved.sighting.keep = session->keep_files;
	map->offset = moved.offset;
	return dsos_hold(&session->dsos, &moved.identity, &moved.sighting);
}

/*
 * The process of a recording may still run, and have its perf map in a container. One with its
 * pid is taken for it if it is older than the recording and has code where MAP is.
 */
static void hold_recorded_jit(struct session *session, const struct dso *dso, const struct map *map)
{
	struct sighting sighting = { .path = dso->path,
				     .pid = dso->identity.process.pid,
				     .keep = true };
	struct task_stat stat;
	struct vma vma;

	if (!task_stat_get(sighting.pid, 0, &stat))
		return;
	sighting.process_started = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
				   stat.started * STAT_TICK_US * NS_PER_US;
	sighting.namespace_pid = procfs_status(sighting.pid, "NSpid:");
	if (sighting.process_started <= session->recording->finished &&
	    vma_find(sighting.pid, map->start, &vma) && (vma.protection & PROT_EXEC))
		dsos_hold(&session->dsos, &dso->identity, &sighting);
}

static struct dso *find_jit(struct session *session, const struct process *process, struct map *map)
{
	struct dso_identity identity = { .kind = DSO_JIT,
					 .process = { process->pid, process->started } };
	bool live = session->recording->live, may_look;
	struct dso *dso;
	char path[32];

	text_format(path, sizeof(path), "/tmp/perf-%u.map", process->pid);
	dso = dsos_find(&session->dsos, path, &identity);
	may_look = !dso || dso->vain_looks < VAIN_LOOKS_LIMIT;
	if (live && may_look && (dso = find_moved_code(session, process, map)))
		return dso;
	dso = find_dso(session, path, &identity, process, map);
	if (!dso || !may_look)
		return dso;
	dso->vain_looks++;
	if (!live && dso->map_fd < 0 && !session->dsos.paths.symfs)
		hold_recorded_jit(session, dso, map);
	return dso;
}

static struct dso *resolve(struct session *session, const struct process *process, struct map *map)
{
	struct mapped_file file = *map->file;
	char path[PATH_MAX];
	struct dso *dso;

	if (file.identity.kind == DSO_JIT)
		return find_jit(session, process, map);
	if (!session->recording->live)
		add_recorded_id(session->recording, &file);
	else if (process && file.identity.kind == DSO_FILE && !file.identity.inode)
		snapshot_identify(process->pid, map->start, &file);
	text_format(path, sizeof(path), "%.*s", (int)mapped_path_length(file.path), file.path);
	dso = find_dso(session, path, &file.identity, process, map);
	/* Some JIT compilers write their code to a memory file, through a shared map. */
	if (dso && process && starts_with(path, "/memfd:") && !dso->build_id.size &&
	    !dso->held.data && !map->is_private)
		return find_jit(session, process, map);
	return dso;
}

static struct dso *other_files(struct dsos *dsos)
{
	struct dso *dso =
		dsos_get(dsos, "[other files]", &(struct dso_identity){ .kind = DSO_UNKNOWN });

	if (dso)
		dso->problem = PROBLEM_OVER_BUDGET;
	return dso;
}

static struct dso *attach_dso(struct session *session, const struct process *process,
			      struct map *map)
{
	struct dso *dso = resolve(session, process, map);

	if (!dso && dsos_are_full(&session->dsos))
		dso = other_files(&session->dsos);
	if (!dso)
		return dsos_at(&session->dsos, OBJECT_UNKNOWN);
	if (process) {
		if (!dso->mapper_address || map->offset < dso->code_offset)
			dso->code_offset = map->offset;
		dso->pid = dso->mapper = process->pid;
		dso->mapper_address = map->start;
	}
	map->object = dso->number;
	/* Live, each mapping is looked at anew, as the file may have been overwritten since. */
	if (!session->recording->live && dso->identity.kind != DSO_JIT)
		map->file->object = dso->number;
	return dso;
}

struct dso *session_dso(struct session *session, const struct process *process, struct map *map)
{
	struct dso *dso = NULL;

	if (map->object || (map->object = map->file->object))
		dso = dsos_at(&session->dsos, map->object);
	if (!dso || dso->use == USE_OVER)
		dso = attach_dso(session, process, map);
	dso->use = USE_FRESH;
	return dso;
}

uint32_t session_remark(struct session *session, enum remark remark)
{
	struct dso_identity identity = { .kind = remark_is_kernel(remark) ? DSO_KERNEL_CODE
									  : DSO_REMARK };
	const struct dso *dso = dsos_get(&session->dsos, remark_name(remark), &identity);

	return dso ? dso->number : OBJECT_UNKNOWN;
}

uint32_t session_comm(struct session *session, struct task *task)
{
	char text[16];

	if (!task->comm) {
		text_format(text, sizeof(text), ":%d", (int32_t)task->tid);
		task->comm = strings_add(session->tasks.names, text);
	}
	return task->comm;
}
