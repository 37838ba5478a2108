#include "elf/lines.h"

#include "base/file.h"
#include "base/sort.h"
#include "elf/batch.h"
#include "elf/debug.h"
#include "elf/kernel.h"
#include "elf/module.h"

struct asking {
	const struct line_sink *sink;
	const struct debug_file *debug;
	const struct placed_query *placed;
};

static void pass_on(void *context, uint32_t index, const struct dwarf_answer *found)
{
	const struct asking *asking = context;
	const struct placed_query *placed = &asking->placed[index];
	struct dwarf_answer answer = *found;

	answer.start = placed->query->offset - (found->start ? placed->address - found->start : 0);
	if (!file_shrank(asking->debug->image.file))
		asking->sink->take(asking->sink->context, placed->query, &answer);
}

static enum dwarf_trouble ask(struct debug_file *debug, struct queries queries, batch_place *place,
			      const void *place_context, const struct line_sink *sink)
{
	struct arena arena = { 0 };
	struct placed_query *placed = arena_array(&arena, queries.count, sizeof(*placed));
	uint64_t *addresses = arena_array(&arena, queries.count, sizeof(*addresses));
	struct asking asking = { sink, debug, placed };
	struct dwarf_request request = { addresses, 0, sink->functions, pass_on, &asking };

	if (placed && addresses) {
		request.count = queries_place(queries, place, place_context, placed, addresses);
		dwarf_lookup(debug->reader, &request);
	}
	arena_free(&arena);
	return placed && addresses ? debug->dwarf.trouble : TROUBLE_NO_MEMORY;
}

static void lookup_in_module(const struct dsos *dsos, struct dso *dso, struct queries queries,
			     const struct line_sink *sink)
{
	struct module_file file;
	struct debug_file *debug;

	if (!module_open(dsos, dso, image_has_dwarf, &file))
		return;
	debug = debug_open(&dsos->paths, file.image.path ? file.image.path : "", &file.image);
	dso->has_dwarf = debug != NULL;
	if (debug) {
		enum dwarf_trouble trouble = ask(debug, queries, module_place, &file, sink);

		dso->trouble = MAX(dso->trouble, trouble);
	}
	debug_close(debug);
	image_close(&file.image);
}

static void lookup_in_dso(const struct dsos *dsos, struct dso *dso, struct queries queries,
			  const struct line_sink *sink)
{
	enum dso_kind kind = dso->identity.kind;
	enum dwarf_trouble trouble = TROUBLE_NONE;
	struct debug_file *debug;
	struct image image;
	uint64_t shift;

	if (kind == DSO_KERNEL
		    ? kernel_open_image(dsos, &image, &shift) != PROBLEM_NONE
		    : (kind != DSO_FILE && kind != DSO_VDSO) || !locate_file(dsos, dso, &image))
		return;
	debug = debug_open(&dsos->paths,
			   kind == DSO_KERNEL && image.path ? image.path : dso->identity.path,
			   &image);
	dso->has_dwarf = debug != NULL;
	if (debug && kind == DSO_KERNEL)
		trouble = ask(debug, queries, batch_shifted, &shift, sink);
	else if (debug)
		trouble = ask(debug, queries, batch_in_file, &image, sink);
	dso->trouble = MAX(dso->trouble, trouble);
	debug_close(debug);
	if (kind == DSO_FILE && dso->held.data)
		file_release_pages(dso->held);
	image_close(&image);
}

static int by_dso(const void *a, const void *b, const void *context)
{
	(void)context;
	return COMPARE(((const struct query *)a)->dso, ((const struct query *)b)->dso);
}

void lookup_lines(struct dsos *dsos, struct query *queries, uint32_t count,
		  const struct line_sink *sink)
{
	struct queries rest = { queries, count, NULL };

	sort(queries, count, sizeof(*queries), by_dso, NULL);
	while (rest.count) {
		struct queries part = queries_take_dso(&rest);
		struct dso *dso = dsos_at(dsos, part.items->dso);

		if (dso->identity.kind == DSO_MODULE)
			lookup_in_module(dsos, dso, part, sink);
		else
			lookup_in_dso(dsos, dso, part, sink);
	}
}
