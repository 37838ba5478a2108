#include "event/process/snapshot.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/modules.h"
#include "base/text.h"
#include "base/vma.h"
#include "event/process/procfs.h"

static struct mapping mapping_of(const struct vma *vma)
{
	return (struct mapping){
		.start = vma->start,
		.size = vma->end - vma->start,
		.offset = vma->offset,
		.path = *vma->path ? vma->path : "//anon",
		.identity = { .kind = DSO_FILE, .device = vma->device, .inode = vma->inode },
		.protection = vma->protection,
		.flags = vma->is_shared ? MAP_SHARED : MAP_PRIVATE,
	};
}

/* Counts the mappings in *FOUND. */
static bool announce_maps(uint32_t pid, uint32_t tid, struct record_sink sink, uint32_t *found)
{
	struct lines lines;
	bool ok = true;

	if (!vma_open(&lines, tid))
		return true;
	for (struct vma vma; ok && vma_next(&lines, &vma);) {
		struct record record = {
			.type = RECORD_MMAP2, .misc = MODE_USER, .pid = pid, .tid = tid
		};

		record.mapping = mapping_of(&vma);
		if (!(record.mapping.protection & PROT_EXEC))
			record.misc |= MISC_MMAP_DATA;
		ok = sink.take(sink.context, &record);
		++*found;
	}
	close(lines.fd);
	return ok;
}

bool snapshot_process(uint32_t pid, struct record_sink sink)
{
	struct array threads = { 0 };
	const uint32_t *tids;
	uint32_t maps = 0;
	bool ok = true;

	procfs_list(pid, &threads);
	tids = threads.items;
	for (uint32_t i = 0; ok && i < threads.count; i++) {
		char comm[COMM_SIZE];
		struct record record = {
			.type = RECORD_COMM, .pid = pid, .tid = tids[i], .comm = comm
		};

		if (procfs_comm(tids[i], comm))
			ok = sink.take(sink.context, &record);
	}
	/* If the first thread has exited, only the others show the maps. */
	for (uint32_t i = 0; ok && !maps && i < MIN(threads.count, 2); i++)
		ok = announce_maps(pid, tids[i], sink, &maps);
	array_free(&threads);
	return ok;
}

void snapshot_maps(uint32_t pid, uint32_t tid, struct record_sink sink)
{
	announce_maps(pid, tid, sink, &(uint32_t){ 0 });
}

struct wanted_file {
	uint64_t address;
	struct mapped_file *file;
};

static bool take_identity(void *context, const struct record *record)
{
	const struct wanted_file *wanted = context;
	const char *rest = record->mapping.path;

	if (wanted->address - record->mapping.start >= record->mapping.size)
		return true;
	if (skip_prefix(&rest, wanted->file->path) && (!*rest || !strcmp(rest, " (deleted)")))
		wanted->file->identity = record->mapping.identity;
	return false;
}

void snapshot_identify(uint32_t pid, uint64_t address, struct mapped_file *file)
{
	struct wanted_file wanted = { address, file };

	snapshot_maps(pid, pid, (struct record_sink){ take_identity, &wanted });
}

static bool announce_module(const struct module *module, uint64_t time, struct record_sink sink)
{
	struct record record = {
		.type = RECORD_MMAP2, .misc = MODE_KERNEL, .pid = NO_PID, .time = time
	};
	char path[MODULE_NAME_LIMIT + 2];

	text_format(path, sizeof(path), "[%s]", module->name);
	record.mapping = (struct mapping){ .start = module->start,
					   .size = module->size,
					   .path = path,
					   .protection = PROT_READ | PROT_EXEC };
	record.mapping.identity =
		(struct dso_identity){ .kind = DSO_FILE,
				       .build_id = module_build_id(module->name) };
	return sink.take(sink.context, &record);
}

static bool is_listed(const struct array *list, const struct module *module)
{
	const struct module *other = list->items;

	for (uint32_t left = list->count; left--; other++)
		if (other->start == module->start && !strcmp(other->name, module->name))
			return true;
	return false;
}

/* True if MODULE lies over any part of one that was named BEFORE and is gone NOW. */
static bool replaces_another(const struct module *module, const struct array *before,
			     const struct array *now)
{
	const struct module *old = before->items;

	for (uint32_t left = before->count; left--; old++)
		if (old->start < module->start + module->size &&
		    module->start < old->start + old->size &&
		    strcmp(old->name, UNKNOWN_MODULE) != 0 && !is_listed(now, old))
			return true;
	return false;
}

static bool announce_new(struct module_list *list, bool forget, uint64_t time,
			 struct record_sink sink)
{
	const struct module *old = list->modules.items;
	struct array now = { 0 };
	bool ok = true;

	list->absent = !modules_read(&now);
	for (uint32_t i = 0; ok && i < now.count; i++) {
		struct module *module = (struct module *)now.items + i;

		if (is_listed(&list->modules, module))
			continue;
		if (replaces_another(module, &list->modules, &now))
			text_format(module->name, sizeof(module->name), UNKNOWN_MODULE);
		ok = announce_module(module, time, sink);
	}
	for (uint32_t left = list->modules.count; !forget && left--; old++)
		if (!is_listed(&now, old))
			array_append(&now, old, 1, sizeof(*old));
	array_free(&list->modules);
	list->modules = now;
	return ok;
}

bool snapshot_modules(struct module_list *list, uint64_t time, struct record_sink sink)
{
	return list->absent || announce_new(list, true, time, sink);
}

void snapshot_newest_modules(struct module_list *list, uint64_t time, struct record_sink sink)
{
	struct module newest;

	if (!list->absent && modules_newest(&newest) && !is_listed(&list->modules, &newest))
		announce_new(list, false, time, sink);
}

void module_list_free(struct module_list *list)
{
	array_free(&list->modules);
}
