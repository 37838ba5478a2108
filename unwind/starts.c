#include "unwind/starts.h"

#include <stdlib.h>

#include "arch/analyse/sweep.h"
#include "arch/exidx.h"
#include "base/file.h"
#include "unwind/tables.h"

struct finder {
	struct tables tables;
	struct cfi_entry entry; /* the latest that was found */
	struct code code; /* the same */
	uint64_t swept; /* the latest start that the sweep gave, and that no entry covers */
	struct sweep *sweep;
};

static bool has_entry(void *tables, uint64_t address)
{
	struct cfi_entry entry;

	return tables_find_entry(tables, address, &entry);
}

static bool find_start(struct finder *finder, uint64_t address, uint64_t *start)
{
	struct tables *tables = &finder->tables;
	const struct image *image = &tables->image;
	struct cfi_entry entry;
	struct exidx_entry arm;

	if (address - finder->entry.start >= finder->entry.size &&
	    tables_find_entry(tables, address, &entry))
		finder->entry = entry;
	*start = finder->entry.start & ~(uint64_t)image->arch->mode_bit;
	if (address - finder->entry.start < finder->entry.size)
		return true;
	arm = exidx_find(image_reader(image, tables->exidx), tables->exidx_start,
			 (uint32_t)address);
	*start = arm.start;
	if (arm.is_of_one_function)
		return true;
	if ((address - finder->code.start >= finder->code.bytes.size &&
	     !image_code_segment(image, address, &finder->code)) ||
	    !sweep_find_start(finder->sweep, image->arch->frames, &finder->code, address, start))
		return false;
	/* The tables may show that the sweep has missed a start. */
	if (*start < arm.start) {
		*start = arm.start;
		return arm.description != 0;
	}
	if (*start != finder->swept && has_entry(tables, *start))
		return false;
	finder->swept = *start;
	return true;
}

void starts_find(const struct dsos *dsos, struct queries queries)
{
	struct dso *dso = dsos_at(dsos, queries.items->dso);
	struct finder finder = { 0 };
	const struct image *image = &finder.tables.image;
	uint64_t address, start;

	if (dso->problem ||
	    !(finder.sweep = shortage_if_null(sweep_new(has_entry, &finder.tables))))
		return;
	tables_open(&finder.tables, dsos, dso);
	for (const struct query *query = queries.items;
	     image->elf && image->arch->frames && query < queries.items + queries.count; query++)
		if (image_address_of(image, query->offset, &address) &&
		    find_start(&finder, address, &start) && address - start <= query->offset &&
		    !file_shrank(image->file))
			queries.sink->symbol(queries.sink->context, query,
					     &(struct symbol_answer){ .start = query->offset -
									       (address - start) });
	free(finder.sweep);
	tables_close(&finder.tables);
	if (dso->identity.kind == DSO_FILE && dso->held.data)
		file_release_pages(dso->held);
}
