/*
 * Each frame is an <svg> of its own, placed in percent: it clips its text and fits any window
 * with no help from the script. The script is constant, and reads names from the tooltips.
 */
#include <stdlib.h>
#include <string.h>

#include "report/view/calltree.h"
#include "report/view/view.h"

enum {
	ROW_HEIGHT = 16,
	TOP_MARGIN = 48,
	LEGEND_WIDTH = 60,
	LEAST_NAMED_PERCENT = 2, /* of the width; the script has the same number */
	CHAIN_LIMIT = STEP_LIMIT + 2
};

/* What a label of the kind LABEL_OTHER holds in `where`. */
enum {
	HOLDS_COMMAND,
	HOLDS_ACTIVITY
};

enum paint {
	PAINT_USER,
	PAINT_KERNEL,
	PAINT_INLINED,
	PAINT_OFF_CPU,
	PAINT_NO_CODE
};

static const struct {
	char name[8];
	uint32_t colour;
} paints[] = {
	[PAINT_USER] = { "user", 0xf6c85c },	   [PAINT_KERNEL] = { "kernel", 0xee8866 },
	[PAINT_INLINED] = { "inlined", 0x88cc99 }, [PAINT_OFF_CPU] = { "off-CPU", 0x88bbee },
	[PAINT_NO_CODE] = { "", 0xcccccc },
};

static const char box[] = "<rect width='100%' height='16'/><text x='3' y='12'>";

/*
 * F: the frames, root first; each has its name (n), left edge (l), width (w) and height on the page
 * (t). Z zooms to a frame. S marks what matches, and counts a match within a match once.
 */
static const char script[] =
	"<script><![CDATA[\n"
	"let D=document,Q=D.querySelector('#search'),F=[...D.querySelectorAll('g>svg')],"
	"A=(f,a)=>parseFloat(f.getAttribute(a)),"
	"Z=z=>F.forEach(f=>{"
	"let l=Math.max(f.l,z.l),w=Math.min(f.l+f.w,z.l+z.w)-l;"
	"f.style.display=w>Math.min(f.w,z.w)/2?'':'none';"
	"f.style.opacity=f.t>z.t?.5:1;"
	"f.setAttribute('x',(l-z.l)/z.w*100+'%');"
	"f.setAttribute('width',(w=Math.max(w,0)/z.w*100)+'%');"
	"f.lastChild.textContent=w<2?'':f.n}),"
	"S=s=>{let e=0,m=0;"
	"for(let f of F){"
	"let h=s&&f!=F[0]&&f.n.toLowerCase().includes(s.toLowerCase());"
	"f.style.fill=h?'#e6e':'';"
	"if(h&&f.l+f.w/2>e)m+=f.w,e=f.l+f.w}"
	"Q.textContent=s?`Matched: ${m.toFixed(1)}%`:'Search'};"
	"for(let f of F)f.n=f.firstChild.textContent.split('\\n')[0],"
	"f.l=A(f,'x'),f.w=A(f,'width'),f.t=A(f,'y'),f.onclick=_=>Z(f);"
	"Q.onclick=_=>S(prompt('Part of a name'));"
	"onkeyup=e=>e.key=='/'?Q.onclick():e.key=='Escape'&&S(Z(F[0]));"
	"S()]]></script></svg>\n";

/* The weight that a branch has at one source line. */
struct line {
	uint32_t branch, source;
	uint64_t weight;
};

struct flame {
	struct out *out;
	const struct view *view;
	const struct profile *profile;
	const struct totals *totals;
	struct calltree tree;
	struct table lines;
	struct line *hottest; /* for each branch */
	uint32_t root, depth;
};

/* A stack from its command to its leaf. */
struct chain {
	struct label labels[CHAIN_LIMIT];
	uint32_t sources[CHAIN_LIMIT];
};

/* Gives the chain's length, which is 0 if the view leaves COUNT out. */
static uint32_t chain_of(const struct flame *flame, const struct count *count, struct chain *chain)
{
	const struct profile *profile = flame->profile;
	struct step steps[STEP_LIMIT];
	uint32_t whose, depth = profile_steps(profile, count, steps, &whose), length = 0;
	const struct context *context = profile_context(profile, whose);

	if (count->is_correction || profile_event(profile, context->event) != flame->totals ||
	    !view_admits_stack(flame->view, profile, steps, depth))
		return 0;
	chain->sources[0] = chain->sources[1] = 0;
	chain->labels[length++] = (struct label){ HOLDS_COMMAND, LABEL_OTHER, context->comm };
	if (context->activity)
		chain->labels[length++] =
			(struct label){ HOLDS_ACTIVITY, LABEL_OTHER, context->activity };
	while (depth--) {
		chain->sources[length] = label_line(profile, steps[depth]);
		chain->labels[length++] = label_of_function(profile, steps[depth]);
	}
	return length;
}

static void feed(const void *context, struct calltree *tree)
{
	const struct flame *flame = context;
	struct chain chain;

	for (uint32_t i = 0; i < flame->profile->counts.count; i++) {
		const struct count *count = profile_count_at(flame->profile, i);
		uint32_t length = chain_of(flame, count, &chain);

		if (length)
			calltree_add(tree, 0, chain.labels, length, 1, count->weight);
	}
}

static int by_name(const void *left, const void *right, const void *context)
{
	const struct profile *profile = ((const struct flame *)context)->profile;
	struct label a = ((const struct branch *)left)->label;
	struct label b = ((const struct branch *)right)->label;

	if (a.kind == LABEL_OTHER && b.kind == LABEL_OTHER && a.what == HOLDS_COMMAND)
		return strcmp(profile_string(profile, a.where), profile_string(profile, b.where));
	return label_compare(profile, a, b);
}

/* Follows COUNT through the finished tree, to find its depth and each branch's hottest line. */
static bool retrace(struct flame *flame, const struct count *count)
{
	struct chain chain;
	uint32_t length = chain_of(flame, count, &chain), branch = flame->root;

	for (uint32_t i = 0; i < length; i++) {
		struct line *line;

		branch = table_find(&flame->tree.branches,
				    &(struct branch){ .parent = branch, .label = chain.labels[i] });
		if (branch == TABLE_NONE ||
		    calltree_at(&flame->tree, branch)->weight < flame->tree.least)
			break;
		flame->depth = MAX(flame->depth, i + 1);
		line = table_get(&flame->lines, &(struct line){ branch, chain.sources[i], 0 });
		if (!line)
			return false;
		line->weight += count->weight;
		if (line->source && line->weight > flame->hottest[branch].weight)
			flame->hottest[branch] = *line;
	}
	return true;
}

static void write_name(const struct flame *flame, const struct branch *branch)
{
	struct label label = branch->label;

	if (branch->parent == TABLE_NONE)
		out_string(flame->out, "all");
	else if (label.kind != LABEL_OTHER)
		label_write(flame->out, flame->profile, label, &in_xml);
	else if (label.what == HOLDS_ACTIVITY)
		out_printf(flame->out, "[%s]", activity_name(label.where));
	else
		out_name_in(flame->out, profile_string(flame->profile, label.where), &in_xml);
}

static void write_tooltip(const struct flame *flame, uint32_t index, enum paint paint)
{
	const struct branch *branch = calltree_at(&flame->tree, index);
	struct out *out = flame->out;

	write_name(flame, branch);
	out_printf(out, "\n%.2f%%", percent_of(branch->weight, flame->totals->weight));
	if (flame->totals->is_clock)
		out_printf(out, ", %.1f ms", (double)branch->weight / NS_PER_MS);
	if (paint != PAINT_NO_CODE) {
		out_printf(out, "\n%s, ", paints[paint].name);
		out_name_in(out, label_object(flame->profile, branch->label), &in_xml);
	}
	if (flame->hottest[index].source) {
		out_char(out, '\n');
		label_write_line(out, flame->profile, flame->hottest[index].source,
				 flame->view->full_paths, &in_xml);
	}
}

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

/* Writes a branch and all above it. START is the weight to its left. */
static void write_frames(const struct flame *flame, uint32_t index, uint64_t start, uint32_t y,
			 bool off_cpu)
{
	const struct branch *branch = calltree_at(&flame->tree, index);
	uint64_t whole = calltree_at(&flame->tree, flame->root)->weight;
	enum paint paint = paint_of(flame->profile, branch->label, off_cpu);
	double width = percent_of(branch->weight, whole);
	uint32_t child;

	out_printf(flame->out,
		   "<svg x='%.4f%%' y='%u' width='%.4f%%' height='16' fill='#%x'><title>",
		   percent_of(start, whole), y, width, paints[paint].colour);
	write_tooltip(flame, index, paint);
	out_string(flame->out, "</title>");
	out_string(flame->out, box);
	if (width >= LEAST_NAMED_PERCENT)
		write_name(flame, branch);
	out_string(flame->out, "</text></svg>\n");
	if (branch->label.kind == LABEL_OTHER && branch->label.what == HOLDS_ACTIVITY)
		off_cpu = activity_is_off_cpu(branch->label.where);
	for (uint32_t i = 0; (child = calltree_child(&flame->tree, index, i)) != TABLE_NONE; i++) {
		write_frames(flame, child, start, y - ROW_HEIGHT, off_cpu);
		start += calltree_at(&flame->tree, child)->weight;
	}
}

static void write_page(const struct flame *flame)
{
	const struct totals *totals = flame->totals;
	uint32_t bottom = TOP_MARGIN + flame->depth * ROW_HEIGHT;
	struct out *out = flame->out;

	out_printf(
		out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='1200' height='%u' "
		"font-family='sans-serif' font-size='12'>"
		"<style>:root{width:100%%}text{fill:#000}g,#search{cursor:pointer}rect{stroke:#fff;stroke-width:.6}</style>"
		"<rect width='100%%' height='100%%' fill='#fff'/>"
		"<text x='3' y='16'>%llu samples of ",
		bottom + ROW_HEIGHT, (unsigned long long)totals->samples);
	out_name_in(out, totals->name, &in_xml);
	out_printf(out, ", %llu lost</text><text id='search' x='99%%' y='16' text-anchor='end'/>\n",
		   (unsigned long long)flame->profile->lost);
	for (uint32_t i = 0; i < PAINT_NO_CODE; i++)
		out_printf(out,
			   "<svg x='%u' y='24' width='60' height='16' fill='#%x'>%s%s</text></svg>",
			   i * LEGEND_WIDTH, paints[i].colour, box, paints[i].name);
	out_string(out, "<g>\n");
	if (flame->root != TABLE_NONE)
		write_frames(flame, flame->root, 0, bottom, false);
	out_string(out, "</g>");
	out_string(out, script);
}

static bool flame_write(struct out *out, const struct view *view, const struct profile *profile)
{
	struct flame flame = { .out = out,
			       .view = view,
			       .profile = profile,
			       .totals = profile_event(profile, view_main_event(profile)),
			       .lines = TABLE_OF(struct line, weight) };
	uint64_t shown = 0;
	struct chain chain;
	bool ok;

	for (uint32_t i = 0; i < profile->counts.count; i++)
		if (chain_of(&flame, profile_count_at(profile, i), &chain))
			shown += profile_count_at(profile, i)->weight;
	ok = calltree_build(&flame.tree, least_weight(shown, view->percent_limit),
			    profile->counts.count, feed, by_name, &flame) &&
	     (flame.hottest = calloc(flame.tree.branches.count + 1, sizeof(*flame.hottest)));
	flame.root = calltree_root(&flame.tree, 0);
	for (uint32_t i = 0; ok && i < profile->counts.count; i++)
		ok = retrace(&flame, profile_count_at(profile, i));
	if (ok)
		write_page(&flame);
	free(flame.hottest);
	table_free(&flame.lines);
	calltree_free(&flame.tree);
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
