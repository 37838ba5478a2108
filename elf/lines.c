#include "elf/lines.h"

#include "base/file.h"
#include "base/sort.h"
#include "elf/batch.h"
#include "elf/debug.h"
#include "elf/go/go.h"
#include "elf/kernel/kernel.h"
#include "elf/kernel/module.h"

/* A DSO's file, and the way from a query to an address in it. */
struct source {
	struct module_file file; /* of any other DSO, only the image counts */
	uint64_t shift; /* of the kernel */
	batch_place *place;
	const void *place_context;
};

struct asking {
	const struct line_sink *sink;
	struct span file; /* that the answers are from */
	const struct placed_query *placed;
};

static void pass_on(void *context, uint32_t index, const struct dwarf_answer *found)
{
	const struct asking *asking = context;
	const struct placed_query *placed = &asking->placed[index];
	struct dwarf_answer answer = *found;

	answer.start = placed->query->offset - (found->start ? placed->address - found->start : 0);
	if (!file_shrank(asking->file))
		asking->sink->take(asking->sink->context, placed->query, &answer);
}

/* DEBUG may be NULL, and GO empty. */
static enum dwarf_trouble ask(struct debug_file *debug, const struct go_table *go,
			      struct queries queries, const struct source *source,
			      const struct line_sink *sink)
{
	struct arena arena = { 0 };
	struct placed_query *placed = arena_array(&arena, queries.count, sizeof(*placed));
	uint64_t *addresses = arena_array(&arena, queries.count, sizeof(*addresses));
	struct asking asking = { sink, debug ? debug->image.file : source->file.image.file,
				 placed };
	enum dwarf_trouble trouble = TROUBLE_NO_MEMORY;
	struct dwarf_request request = { addresses, 0, sink->functions, pass_on, &asking };

	if (placed && addresses) {
		request.count = queries_place(queries, source->place, source->place_context, placed,
					      addresses);
		/* The rows of MIPS16 code have odd addresses, and no instruction is a single byte.
		 */
		for (uint32_t i = 0; source->file.image.arch == &arch_mips && i < request.count;
		     i++)
			addresses[i] |= 1;
		trouble = go_lookup_lines(go, debug ? debug->reader : NULL, &request);
	}
	arena_free(&arena);
	return debug ? MAX(debug->dwarf.trouble, trouble) : trouble;
}

static bool open_source(const struct dsos *dsos, struct dso *dso, struct source *source)
{
	switch (dso->identity.kind) {
	case DSO_FILE:
	case DSO_VDSO:
		source->place = batch_in_file;
		source->place_context = &source->file.image;
		return locate_file(dsos, dso, &source->file.image);
	case DSO_KERNEL:
		source->place = batch_shifted;
		source->place_context = &source->shift;
		return !kernel_open_image(dsos, &source->file.image, &source->shift);
	case DSO_MODULE:
		source->place = module_place;
		source->place_context = &source->file;
		return module_open(dsos, dso, image_has_dwarf, &source->file);
	default:
		return false;
	}
}

static void lookup_in_dso(const struct dsos *dsos, struct dso *dso, struct queries queries,
			  const struct line_sink *sink)
{
	struct source source;
	struct image *image = &source.file.image;
	struct debug_file *debug;
	struct go_table go;

	if (!open_source(dsos, dso, &source))
		return;
	debug = debug_open(&dsos->paths,
			   dso_is_kernel(dso) && image->path ? image->path : dso->path, image);
	dso->has_dwarf = go_open(&go, image) || debug;
	if (dso->has_dwarf) {
		enum dwarf_trouble trouble = ask(debug, &go, queries, &source, sink);

		dso->trouble = MAX(dso->trouble, trouble);
	}
	debug_close(debug);
	if (dso->identity.kind == DSO_FILE && dso->held.data)
		file_release_pages(dso->held);
	image_close(image);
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

		lookup_in_dso(dsos, dsos_at(dsos, part.items->dso), part, sink);
	}
}
