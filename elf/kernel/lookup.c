#include "elf/kernel/lookup.h"

#include <string.h>

#include "base/clock.h"
#include "base/modules.h"
#include "elf/kernel/copy.h"
#include "elf/kernel/kernel.h"
#include "elf/kernel/module.h"
#include "elf/kernel/planted.h"
#include "elf/symbols.h"

/* A list gives no sizes. Outside any known module, a function is believed to be at most this. */
enum {
	LOOSE_FUNCTION_LIMIT = 16 << 10
};

/* For generated code, a live view reads the list again after so many times what that costs. */
enum {
	PAUSE = 15,
	PAUSE_IF_FUTILE = 100
};

struct list_search {
	const struct dsos *dsos;
	struct kernel_list list;
	bool skip_image; /* a vmlinux names the kernel's own addresses */
	struct kallsyms_copy *copy; /* of the list, or NULL */
	bool is_for_generated; /* the copy has just been read, for code outside image and modules */
	uint64_t image_start, image_end;
	uint64_t *module_starts; /* by DSO number, in the list's terms; 0 if it is not there */
};

/* The module counts as missing until the list has named something in it. */
static uint64_t find_module_start(const struct kernel_list *list, const struct array *loaded,
				  struct dso *dso)
{
	char name[MODULE_NAME_LIMIT];

	dso->problem = PROBLEM_MISSING;
	module_name(dso->path, name);
	for (uint32_t i = 0; i < loaded->count; i++) {
		const struct module *module = (const struct module *)loaded->items + i;
		struct build_id id;

		if (strcmp(module->name, name) != 0)
			continue;
		id = module_build_id(name);
		if (dso->build_id.size && id.size ? !build_id_equal(&id, &dso->build_id)
						  : module->start != dso->identity.module_start) {
			dso->problem = PROBLEM_OTHER_BUILD;
			return 0;
		}
		return module->start;
	}
	return list->is_running || !list->is_same_boot ? 0 : dso->identity.module_start;
}

static bool list_address(const void *context, const struct query *query, uint64_t *address)
{
	const struct list_search *search = context;

	if (dsos_at(search->dsos, query->dso)->identity.kind == DSO_MODULE) {
		*address = search->module_starts[query->dso] + query->offset;
		return search->module_starts[query->dso] != 0;
	}
	*address = query->offset + search->list.shift;
	return query->offset < search->image_start || query->offset >= search->image_end;
}

/* True if a symbol with TAG can be what an address of DSO lies in. */
static bool tag_fits(const struct list_search *search, const struct dso *dso, const char *tag,
		     uint64_t distance)
{
	const struct dso *module = dsos_next_named(search->dsos, tag, NULL);

	if (dso->identity.kind == DSO_MODULE)
		return !strcmp(tag, dso->name);
	if (!*tag)
		return !search->skip_image;
	/* An address outside a module whose place is known is not that module's. */
	return search->list.is_same_boot && distance < LOOSE_FUNCTION_LIMIT && !module;
}

static enum dso_problem scan_list(const void *context, struct batch *batch)
{
	const struct list_search *search = context;
	struct nearest *nearest = &batch->nearest;
	enum kallsyms_status status =
		search->copy ? kallsyms_copy_find(search->copy, nearest, &batch->arena)
			     : kallsyms_find(search->list.path, nearest, &batch->arena);

	if (status)
		return status == KALLSYMS_HIDDEN ? PROBLEM_HIDDEN : PROBLEM_MISSING;
	return PROBLEM_NONE;
}

static enum dso_problem search_list(const void *context, struct batch *batch)
{
	const struct list_search *search = context;
	const struct nearest *nearest = &batch->nearest;
	enum dso_problem problem = arch_of_name(search->dsos->origin.machine)->machine == EM_ARM
					   ? planted_search(scan_list, search, batch)
					   : scan_list(search, batch);

	if (problem)
		return problem;
	batch->owners = arena_array(&batch->arena, nearest->count, sizeof(*batch->owners));
	if (!batch->owners)
		return PROBLEM_NO_MEMORY;
	for (uint32_t i = 0; i < nearest->count; i++) {
		struct dso *dso = dsos_at(search->dsos, batch->placed[i].query->dso);
		struct candidate *found = &nearest->last[i];
		const char *tag = found->name ? kallsyms_tag(found) : "";

		if (!tag_fits(search, dso, tag, nearest->addresses[i] - found->start))
			found->name = NULL;
		else if (*tag && dso->identity.kind == DSO_KERNEL)
			batch->owners[i] = tag;
		else if (*tag)
			dso->problem = PROBLEM_NONE;
		if (batch->owners[i] && search->copy && search->is_for_generated)
			search->copy->was_futile = false;
	}
	return PROBLEM_NONE;
}

/*
 * The image's symbols stay, and those of modules stay while the modules do. Nothing shows that
 * generated code has been replaced, so only a copy that has just been read may name it.
 */
static void use_copy(struct list_search *search, struct kallsyms_copy *copy, struct queries queries)
{
	uint64_t pause = copy->cost * (copy->was_futile ? PAUSE_IF_FUTILE : PAUSE);
	bool in_module = false, is_generated = false, is_stale;

	for (uint32_t i = 0; i < queries.count; i++) {
		const struct query *query = &queries.items[i];

		if (dsos_at(search->dsos, query->dso)->identity.kind == DSO_MODULE)
			in_module |= search->module_starts[query->dso] != 0;
		else if (query->offset < copy->text_start || query->offset > copy->text_last)
			is_generated = true;
	}
	is_stale = !copy->read_at ||
		   (is_generated && clock_ns(CLOCK_MONOTONIC) - copy->read_at >= pause) ||
		   (in_module && (!copy->modules || copy->modules != modules_stamp()));
	if (is_stale && !kallsyms_copy_read(copy, KALLSYMS_PATH))
		return;
	search->copy = copy;
	search->list.is_same_boot = is_stale;
	search->is_for_generated = is_stale && is_generated;
	copy->was_futile |= search->is_for_generated;
}

static enum dso_problem lookup_in_list(struct list_search *search, struct queries queries)
{
	struct kallsyms_copy *copy = search->dsos->paths.kallsyms_copy;
	struct array loaded = { 0 };
	struct arena arena = { 0 };
	enum dso_problem problem = PROBLEM_NO_MEMORY;

	search->module_starts = arena_array(&arena, search->dsos->all.count, sizeof(uint64_t));
	if (search->list.is_running)
		modules_read(&loaded);
	for (struct queries rest = queries; search->module_starts && rest.count;) {
		struct dso *dso = dsos_at(search->dsos, queries_take_dso(&rest).items->dso);

		if (dso->identity.kind == DSO_MODULE)
			search->module_starts[dso->number] =
				find_module_start(&search->list, &loaded, dso);
	}
	if (search->module_starts && search->list.is_running && copy && copy->limit)
		use_copy(search, copy, queries);
	if (search->module_starts)
		problem = batch_run(queries, list_address, search, search_list, search);
	array_free(&loaded);
	arena_free(&arena);
	return problem;
}

static enum dso_problem search_image(const void *image, struct batch *batch)
{
	symbols_find(image, NULL, &batch->nearest, &batch->arena);
	return PROBLEM_NONE;
}

static enum dso_problem search_vmlinux(const void *context, struct batch *batch)
{
	const struct image *image = context;

	return image->arch->machine == EM_ARM ? planted_search(search_image, image, batch)
					      : search_image(image, batch);
}

static enum dso_problem lookup_in_vmlinux(struct list_search *search, struct queries queries)
{
	struct section text;
	struct image image;
	uint64_t shift;
	enum dso_problem problem = kernel_open_image(search->dsos, &image, &shift);

	if (problem)
		return problem;
	if (image_find_section(&image, ".text", &text)) {
		search->image_start = text.header.sh_addr - shift;
		search->image_end = search->image_start + text.header.sh_size;
	}
	problem = batch_run(queries, batch_shifted, &shift, search_vmlinux, &image);
	image_close(&image);
	return problem;
}

static void lookup_in_module_file(const struct dsos *dsos, struct dso *dso, struct queries queries)
{
	struct module_file file;

	if (!module_open(dsos, dso, image_has_symtab, &file))
		return;
	dso->problem = batch_run(queries, module_place, &file, search_image, &file.image);
	image_close(&file.image);
}

void kernel_lookup(const struct dsos *dsos, struct queries queries)
{
	struct list_search search = { .dsos = dsos };
	enum dso_problem problem = kernel_open_list(dsos, &search.list);

	search.skip_image = dsos->paths.vmlinux || problem;
	for (struct queries rest = queries; rest.count;) {
		struct queries part = queries_take_dso(&rest);
		struct dso *dso = dsos_at(dsos, part.items->dso);

		dso->problem = problem;
		if (dso->identity.kind == DSO_KERNEL && search.skip_image) {
			enum dso_problem second = lookup_in_vmlinux(&search, part);

			if (dsos->paths.vmlinux || second != PROBLEM_MISSING)
				dso->problem = second;
		}
	}
	problem = problem ? PROBLEM_NONE : lookup_in_list(&search, queries);
	while (queries.count) {
		struct queries part = queries_take_dso(&queries);
		struct dso *dso = dsos_at(dsos, part.items->dso);

		if (problem)
			dso->problem = problem;
		if (dso->identity.kind == DSO_MODULE && dso->problem)
			lookup_in_module_file(dsos, dso, part);
	}
}
