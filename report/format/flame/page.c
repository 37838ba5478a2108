/*
 * Each frame is an <svg> of its own, placed in percent: it clips its text and fits any window
 * with no help from the script.
 */
#include "report/format/flame/narrow.h"
#include "report/format/flame/script.h"
#include "report/view/shorten.h"

enum {
	PAGE_WIDTH = 1200, /* that labels are made for, until the script knows better */
	ROW_HEIGHT = 16,
	TOP_MARGIN = 48,
	LEGEND_WIDTH = 90,
	LABEL_MARGINS = 8,
	LEAST_COLUMNS = 4,
	WIDEST_FORM = 100 /* columns */
};

#define COLUMN_WIDTH 6.65 /* of an 11-pixel monospaced font */

enum paint {
	PAINT_USER,
	PAINT_KERNEL,
	PAINT_INLINED,
	PAINT_OFF_CPU,
	PAINT_NO_CODE,
	PAINT_NARROW
};

static const struct {
	char name[12];
	uint32_t colour;
} paints[] = {
	[PAINT_USER] = { "user", 0xf6c85c },	    [PAINT_KERNEL] = { "kernel", 0xee8866 },
	[PAINT_INLINED] = { "inlined", 0x88cc99 },  [PAINT_OFF_CPU] = { "off-CPU", 0x88bbee },
	[PAINT_NO_CODE] = { "not code", 0xcccccc }, [PAINT_NARROW] = { "too narrow", 0xe8dfc8 },
};

static const char box[] = "<rect width='100%' height='16'/><text x='3' y='12'>";

/* Hides the end of a label that is too long for its frame, which would run into the next. */
static const char gap[] = "<rect class='gap' x='100%' y='1' width='5' height='14'/>";

struct page {
	struct out *out;
	struct graph graph;
	struct narrow narrow;
};

/* Where a frame goes. */
struct slot {
	uint64_t start, weight; /* the first is the weight to its left */
	uint32_t y;
};

static enum paint paint_of(const struct profile *profile, struct label label, bool off_cpu)
{
	uint32_t flags = label_flags(profile, label);

	if (label.kind == LABEL_OBJECT || label.kind == LABEL_OTHER || flags & FUNCTION_MARKER)
		return PAINT_NO_CODE;
	if (off_cpu)
		return PAINT_OFF_CPU;
	if (flags & FUNCTION_INLINED)
		return PAINT_INLINED;
	return flags & FUNCTION_KERNEL ? PAINT_KERNEL : PAINT_USER;
}

/* The characters that a label has room for; 0 if too few to tell anything. */
static uint32_t columns_of(const struct page *page, struct slot slot)
{
	double percent = MIN(percent_of(slot.weight, page->graph.weight), 100);
	double columns = (percent * PAGE_WIDTH / 100 - LABEL_MARGINS) / COLUMN_WIDTH;

	return columns < LEAST_COLUMNS ? 0 : (uint32_t)columns;
}

/* Leaves the tag open for more attributes. */
static void begin_frame(const struct page *page, struct slot slot, enum paint paint)
{
	out_printf(
		page->out,
		"<svg x='%.4f%%' y='%u' width='%.4f%%' height='16' fill='#%x' data-weight='%llu'",
		percent_of(slot.start, page->graph.weight), slot.y,
		percent_of(slot.weight, page->graph.weight), paints[paint].colour,
		(unsigned long long)slot.weight);
}

static void end_frame(const struct page *page, struct slot slot)
{
	out_printf(page->out, "</text>%s</svg>\n", columns_of(page, slot) ? gap : "");
}

static void write_share(const struct page *page, uint64_t weight)
{
	out_printf(page->out, "\n%.2f%%", percent_of(weight, page->graph.totals->weight));
	if (page->graph.totals->is_clock)
		out_printf(page->out, ", %.1f ms", (double)weight / NS_PER_MS);
}

static void write_name(const struct page *page, const struct branch *branch)
{
	if (branch->parent == TABLE_NONE)
		out_string(page->out, "all");
	else
		graph_write_name(page->out, &page->graph, branch->label);
}

static void write_tooltip(const struct page *page, uint32_t index, enum paint paint)
{
	const struct graph *graph = &page->graph;
	const struct branch *branch = calltree_at(&graph->tree, index);
	struct out *out = page->out;

	out_string(out, "<title>");
	write_name(page, branch);
	write_share(page, branch->weight);
	if (paint != PAINT_NO_CODE) {
		out_printf(out, "\n%s, ", paints[paint].name);
		out_name_in(out, label_object(graph->profile, branch->label), &in_xml);
	}
	if (graph->frames[index].source) {
		out_char(out, '\n');
		label_write_line(out, graph->profile, graph->frames[index].source,
				 graph->view->full_paths, &in_xml);
	}
	out_string(out, "</title>");
}

static const char *function_name(const struct page *page, const struct branch *branch)
{
	return label_name(page->graph.profile, branch->label);
}

/* Ever shorter forms of a function's name, a line each, for the script to choose a label from. */
static void write_forms(struct out *out, const char *name)
{
	size_t width = name_width(name);
	char text[SHORT_NAME_SIZE];
	bool any = false;

	while (width) {
		uint32_t columns = (uint32_t)MIN(width - 1, WIDEST_FORM);
		const char *form = shorten_scopes(name, columns, text);

		if (name_width(form) >= width)
			break;
		width = name_width(form);
		out_string(out, any ? "\n" : "<desc>");
		out_name_in(out, form, &in_xml);
		any = true;
	}
	out_string(out, any ? "</desc>" : "");
}

static void write_label(const struct page *page, const struct branch *branch, uint32_t columns)
{
	const char *name = function_name(page, branch);
	char text[SHORT_NAME_SIZE];

	if (columns && *name)
		out_name_in(page->out, shorten(name, columns, text), &in_xml);
	else if (columns)
		write_name(page, branch);
}

/* One frame for all the callees of branch INDEX that are not drawn. */
static void write_narrow(const struct page *page, uint32_t index, struct slot slot)
{
	static const char name[] = "[too narrow]";
	struct out *out = page->out;

	begin_frame(page, slot, PAINT_NARROW);
	out_string(out, " data-calls='");
	narrow_write_calls(out, &page->narrow, index);
	out_printf(out, "'><title>%s", name);
	write_share(page, slot.weight);
	out_printf(out, "</title>%s%s", box,
		   columns_of(page, slot) >= sizeof(name) - 1 ? name : "");
	end_frame(page, slot);
}

/* Writes a branch and all above it. START is the weight to its left. */
static void write_frames(const struct page *page, uint32_t index, uint64_t start, uint32_t y,
			 bool off_cpu)
{
	const struct graph *graph = &page->graph;
	const struct branch *branch = calltree_at(&graph->tree, index);
	enum paint paint = paint_of(graph->profile, branch->label, off_cpu);
	struct slot slot = { start, branch->weight, y };
	uint32_t child;

	begin_frame(page, slot, paint);
	out_char(page->out, '>');
	write_tooltip(page, index, paint);
	write_forms(page->out, function_name(page, branch));
	out_string(page->out, box);
	write_label(page, branch, columns_of(page, slot));
	end_frame(page, slot);
	if (branch->label.kind == LABEL_OTHER && branch->label.what == HOLDS_ACTIVITY)
		off_cpu = activity_is_off_cpu(branch->label.where);
	for (uint32_t i = 0; (child = calltree_child(&graph->tree, index, i)) != TABLE_NONE; i++) {
		write_frames(page, child, start, y - ROW_HEIGHT, off_cpu);
		start += calltree_at(&graph->tree, child)->weight;
	}
	if (graph->frames[index].narrow)
		write_narrow(page, index,
			     (struct slot){ start, graph->frames[index].narrow, y - ROW_HEIGHT });
}

static void write_head(struct out *out, const struct graph *graph, uint32_t height)
{
	out_printf(out,
		   "<svg xmlns='http://www.w3.org/2000/svg' width='%u' height='%u' "
		   "font-family='monospace' font-size='11'>"
		   "<style>:root{width:100%%}text{fill:#000}g{cursor:pointer}"
		   "rect{stroke:#fff;stroke-width:.6}.gap{stroke:none;transform:translate(-5.3px)}"
		   "input{box-sizing:border-box;width:100%%;font:inherit}</style>"
		   "<rect width='100%%' height='100%%' fill='#fff'/>"
		   "<text x='3' y='16'>%llu samples of ",
		   PAGE_WIDTH, height, (unsigned long long)graph->totals->samples);
	out_name_in(out, graph->totals->name, &in_xml);
	out_printf(out,
		   ", %llu lost</text><foreignObject x='75%%' y='2' width='24.5%%' height='22'/>"
		   "<text id='result' x='99.5%%' y='36' text-anchor='end'/>\n",
		   (unsigned long long)graph->profile->lost);
	for (uint32_t i = 0; i < ARRAY_SIZE(paints); i++)
		out_printf(out,
			   "<svg x='%u' y='24' width='%u' height='16' fill='#%x'>%s%s</text></svg>",
			   i * LEGEND_WIDTH, LEGEND_WIDTH, paints[i].colour, box, paints[i].name);
}

static void write_page(const struct page *page)
{
	uint32_t bottom = TOP_MARGIN + page->graph.depth * ROW_HEIGHT;
	struct out *out = page->out;

	write_head(out, &page->graph, bottom + ROW_HEIGHT);
	out_string(out, "<g>\n");
	if (page->graph.root != TABLE_NONE)
		write_frames(page, page->graph.root, 0, bottom, false);
	out_printf(out, "</g><metadata data-unit='%llu'>", (unsigned long long)page->narrow.unit);
	narrow_write_names(out, &page->narrow);
	out_string(out, "</metadata><script><![CDATA[{\n");
	out_string(out, flame_script);
	out_string(out, "}]]></script></svg>\n");
}

static bool flame_write(struct out *out, const struct view *view, const struct profile *profile)
{
	struct page page = { .out = out };
	bool ok =
		graph_build(&page.graph, view, profile) && narrow_build(&page.narrow, &page.graph);

	if (ok)
		write_page(&page);
	narrow_free(&page.narrow);
	graph_free(&page.graph);
	return ok;
}

const struct format format_flame = {
	.name = "flame",
	.detail = DETAIL_SYMBOLS | DETAIL_LINES,
	.default_limit = PERCENT / 20,
	.holds_one_event = true,
	.takes_limit = true,
	.write = flame_write,
};
