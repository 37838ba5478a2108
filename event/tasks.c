#include "event/tasks.h"

#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/vma.h"
#include "event/process/procfs.h"

static int compare_tid(const void *key, const struct tree_node *node)
{
	return COMPARE(*(const uint32_t *)key, CONST_CONTAINER_OF(node, struct task, node)->tid);
}

void tasks_init(struct tasks *tasks, struct strings *names)
{
	*tasks = (struct tasks){ .names = names };
}

void tasks_free(struct tasks *tasks)
{
	mapped_files_free(&tasks->pool.files);
	arena_free(&tasks->pool.arena);
	arena_free(&tasks->arena);
}

static struct task *find_task(struct tasks *tasks, uint32_t tid)
{
	struct task **last = &tasks->last_found[tid % ARRAY_SIZE(tasks->last_found)];

	if (!*last || (*last)->tid != tid)
		*last = (struct task *)tree_find(tasks->by_tid, &tid, compare_tid);
	return *last;
}

struct task *tasks_next(const struct tasks *tasks, uint32_t after)
{
	uint32_t tid = after + 1;

	return tid ? (struct task *)tree_first_from(tasks->by_tid, &tid, compare_tid) : NULL;
}

static void unmark_exit(struct tasks *tasks, struct task *task)
{
	if (task->exit_slot)
		tasks->exited[task->exit_slot - 1] = NULL;
	task->exit_slot = 0;
}

static void forget_task(struct tasks *tasks, struct task *task)
{
	struct process *process = task->process;

	unmark_exit(tasks, task);
	tree_remove(&tasks->by_tid, &task->tid, compare_tid);
	task->node.child[0] = tasks->unused_tasks;
	tasks->unused_tasks = &task->node;
	tasks->last_found[task->tid % ARRAY_SIZE(tasks->last_found)] = NULL;
	if (--process->threads)
		return;
	maps_clear(&process->maps, &tasks->pool);
	process->next_unused = tasks->unused_processes;
	tasks->unused_processes = process;
}

static void mark_exit(struct tasks *tasks, struct task *task)
{
	unmark_exit(tasks, task);
	if (tasks->exited[tasks->next_exit])
		forget_task(tasks, tasks->exited[tasks->next_exit]);
	tasks->exited[tasks->next_exit] = task;
	task->exit_slot = tasks->next_exit + 1;
	tasks->next_exit = task->exit_slot % EXITS_KEPT;
}

static struct process *new_process(struct tasks *tasks, uint32_t pid)
{
	struct process *process = tasks->unused_processes;

	if (process)
		tasks->unused_processes = process->next_unused;
	else if (!(process = arena_alloc(&tasks->arena, sizeof(*process))))
		return NULL;
	*process = (struct process){ .pid = pid };
	return process;
}

/* Adds a task to PROCESS, in the place of any that had its number. */
static struct task *new_task(struct tasks *tasks, struct process *process, uint32_t tid)
{
	struct task *task = find_task(tasks, tid);

	if (process)
		process->threads++;
	if (task)
		forget_task(tasks, task);
	if (!process)
		return NULL;
	task = (struct task *)tasks->unused_tasks;
	if (task)
		tasks->unused_tasks = task->node.child[0];
	else if (!(task = arena_alloc(&tasks->arena, sizeof(*task))))
		return NULL;
	*task = (struct task){ .process = process, .tid = tid };
	task->comm = tid ? 0 : strings_add(tasks->names, "swapper");
	tree_insert(&tasks->by_tid, &task->node, &tid, compare_tid);
	return task;
}

struct task *tasks_get(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct task *task = find_task(tasks, tid), *leader;

	if (task && (task->process->pid == pid || pid == NO_PID)) {
		if (task->exit_slot && task->exit_slot % EXITS_KEPT != tasks->next_exit)
			mark_exit(tasks, task);
		task->gone_by = 0;
		return task;
	}
	if (pid == tid || pid == NO_PID)
		return new_task(tasks, new_process(tasks, tid), tid);
	leader = tasks_get(tasks, pid, pid);
	return leader ? new_task(tasks, leader->process, tid) : NULL;
}

static void on_fork(struct tasks *tasks, const struct record *record)
{
	struct task *parent = tasks_get(tasks, record->parent.pid, record->parent.tid), *child;
	struct process *process;
	uint32_t comm;

	if (!parent)
		return;
	comm = parent->comm;
	process = parent->process;
	if (record->pid != record->tid && record->pid != process->pid) {
		/* perf describes a thread that already runs as a child of any process. */
		parent = tasks_get(tasks, record->pid, record->pid);
		process = parent ? parent->process : NULL;
	} else if (record->pid == record->tid && (process = new_process(tasks, record->pid))) {
		process->started = record->time;
		if (!(record->misc & MISC_FORK_WITHOUT_MAPS))
			maps_copy(&process->maps, &tasks->pool, &parent->process->maps);
	}
	child = new_task(tasks, process, record->tid);
	if (child && record->tid)
		child->comm = comm;
}

static void on_comm(struct tasks *tasks, const struct record *record)
{
	struct task *task;

	/* A fresh process, as threads of the old program may still be on their way out. */
	if ((record->misc & MISC_COMM_EXEC) && record->time && record->pid == record->tid) {
		task = new_task(tasks, new_process(tasks, record->pid), record->tid);
		if (task) {
			task->process->started = record->time;
			task->process->has_execed = true;
		}
	} else {
		task = tasks_get(tasks, record->pid, record->tid);
		if (task && record->pid == record->tid)
			task->process->renamed = record->time;
	}
	if (!task)
		return;
	unmark_exit(tasks, task);
	task->comm = strings_add(tasks->names, record->comm);
}

static enum dso_kind kind_of(const char *path)
{
	if (vma_is_anonymous(path))
		return DSO_JIT;
	if (!strcmp(path, "[vdso]"))
		return DSO_VDSO;
	return path[0] == '/' ? DSO_FILE : DSO_UNKNOWN;
}

/* Puts MAP, of the file that MODEL describes, into MAPS. */
static void add_map(struct tasks *tasks, struct maps *maps, struct map *map,
		    const struct mapped_file *model)
{
	map->file = mapped_files_take(&tasks->pool.files, model);
	if (map->file)
		maps_add(maps, &tasks->pool, map);
	else
		maps_erase(maps, &tasks->pool, map->start, map->end);
	mapped_files_drop(&tasks->pool.files, map->file);
}

static void inherit_maps(struct tasks *tasks, struct maps *maps, const struct tree_node *node)
{
	for (; node; node = node->child[1]) {
		struct map map = *CONST_CONTAINER_OF(node, struct map, node);

		map.object = 0;
		add_map(tasks, maps, &map, map.file);
		inherit_maps(tasks, maps, node->child[0]);
	}
}

void tasks_inherit(struct tasks *tasks, struct tasks *old, uint64_t read_until)
{
	inherit_maps(tasks, &tasks->kernel, old->kernel.root);
	for (const struct task *from = tasks_next(old, 0); from;
	     from = tasks_next(old, from->tid)) {
		const struct process *process = from->process;
		struct task *task, *leader = find_task(old, process->pid);

		if ((from->gone_by && from->gone_by < read_until) ||
		    (leader && leader->process != process) ||
		    !(task = tasks_get(tasks, process->pid, from->tid)))
			continue;
		task->comm = strings_add(tasks->names, strings_get(old->names, from->comm));
		task->process->started = process->started;
		if (from->exit_slot)
			continue;
		if (!task->process->maps.root)
			inherit_maps(tasks, &task->process->maps, process->maps.root);
		/* The record of its exit is yet to come, or was lost. */
		if (!procfs_is_running(from->tid))
			task->gone_by = clock_ns(CLOCK_MONOTONIC);
	}
	for (uint32_t i = 0; i < EXITS_KEPT; i++) {
		struct task *task = old->exited[(old->next_exit + i) % EXITS_KEPT];

		if (task && (task = find_task(tasks, task->tid)))
			mark_exit(tasks, task);
	}
}

/*
 * Kernels without MMAP2 records do not tell an exec from a process that renames itself. What is
 * mapped next does: only an exec brings the program itself, a loader, or the kernel's own pages.
 */
static void infer_exec(struct tasks *tasks, const struct task *task, const char *path)
{
	struct process *process = task->process;

	if (!process->renamed ||
	    !(list_has("[vdso],[sigpage]", path) || starts_with(base_name(path), "ld-") ||
	      !strncmp(base_name(path), strings_get(tasks->names, task->comm), COMM_SIZE - 1)))
		return;
	maps_erase_older(&process->maps, &tasks->pool, process->renamed);
	process->started = process->renamed;
	process->renamed = 0;
}

static void on_user_mapping(struct tasks *tasks, const struct record *record, struct map *map,
			    struct mapped_file *file)
{
	struct task *task = tasks_get(tasks, record->pid, record->tid);

	if (!task)
		return;
	if (record->misc & MISC_MMAP_DATA) {
		maps_erase(&task->process->maps, &tasks->pool, map->start, map->end);
		return;
	}
	if (record->type == RECORD_MMAP)
		infer_exec(tasks, task, file->path);
	file->identity.kind = kind_of(file->path);
	if (file->identity.kind == DSO_JIT) {
		file->path = "//anon";
		file->identity =
			(struct dso_identity){ .kind = DSO_JIT,
					       .process = { record->pid, task->process->started } };
		map->offset = map->start;
	} else if (file->identity.kind != DSO_FILE) {
		/* 32-bit and 64-bit tasks have different vdsos. */
		file->identity.word_bits = map->end > BIT(32) ? 64 : 32;
		map->offset = 0;
	}
	add_map(tasks, &task->process->maps, map, file);
}

static void on_mapping(struct tasks *tasks, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	struct mapped_file file = { .path = mapping->path, .identity = mapping->identity };
	struct map map = { .start = mapping->start,
			   .end = mapping->start + mapping->size,
			   .offset = mapping->offset,
			   .time = record->time,
			   .is_private = (mapping->flags & MAP_PRIVATE) != 0 };
	enum cpu_mode mode = record->misc & MODE_MASK;

	if (mode == MODE_USER || mode == MODE_UNKNOWN) {
		on_user_mapping(tasks, record, &map, &file);
	} else if (mode == MODE_KERNEL && (file.path[0] == '/' || file.path[0] == '[') &&
		   !starts_with(file.path, "[kernel.kallsyms")) {
		file.identity.kind = DSO_MODULE;
		file.identity.module_start = map.start;
		map.offset = 0;
		add_map(tasks, &tasks->kernel, &map, &file);
	}
}

static void on_kernel_code(struct tasks *tasks, const struct kernel_code *code)
{
	struct mapped_file file = { .path = code->name, .identity.kind = DSO_KERNEL_CODE };
	struct map map = { .start = code->start, .end = code->start + code->size };

	if (code->freed)
		maps_erase(&tasks->kernel, &tasks->pool, map.start, map.end);
	else
		add_map(tasks, &tasks->kernel, &map, &file);
}

void tasks_update(struct tasks *tasks, const struct record *record)
{
	struct task *task;

	switch (record->type) {
	case RECORD_FORK:
		on_fork(tasks, record);
		break;
	case RECORD_EXIT:
		task = find_task(tasks, record->tid);
		if (task && task->process->has_execed && !task->process->maps.root)
			tasks->unmapped_exec = task->comm;
		if (task)
			mark_exit(tasks, task);
		break;
	case RECORD_COMM:
		on_comm(tasks, record);
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		on_mapping(tasks, record);
		break;
	case RECORD_KSYMBOL:
		on_kernel_code(tasks, &record->code);
		break;
	default:
		break;
	}
}
