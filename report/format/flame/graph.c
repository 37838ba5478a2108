#include "report/format/flame/graph.h"

#include <stdlib.h>
#include <string.h>

/* The weight that a branch has at one source line. */
struct line {
	uint32_t branch, source;
	uint64_t weight;
};

uint32_t graph_chain(const struct graph *graph, const struct count *count, struct chain *chain)
{
	const struct profile *profile = graph->profile;
	struct step steps[STEP_LIMIT];
	uint32_t whose, depth = profile_steps(profile, count, steps, &whose), length = 0;
	const struct context *context = profile_context(profile, whose);

	if (count->is_correction || profile_event(profile, context->event) != graph->totals ||
	    !view_admits_stack(graph->view, profile, steps, depth))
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
	const struct graph *graph = context;
	struct chain chain;

	for (uint32_t i = 0; i < graph->profile->counts.count; i++) {
		const struct count *count = profile_count_at(graph->profile, i);
		uint32_t length = graph_chain(graph, count, &chain);

		if (length)
			calltree_add(tree, 0, chain.labels, length, 1, count->weight);
	}
}

static int by_name(const void *left, const void *right, const void *context)
{
	const struct profile *profile = ((const struct graph *)context)->profile;
	struct label a = ((const struct branch *)left)->label;
	struct label b = ((const struct branch *)right)->label;

	if (a.kind == LABEL_OTHER && b.kind == LABEL_OTHER && a.what == HOLDS_COMMAND)
		return strcmp(profile_string(profile, a.where), profile_string(profile, b.where));
	return label_compare(profile, a, b);
}

uint32_t graph_callee(const struct graph *graph, uint32_t parent, struct label label)
{
	const struct calltree *tree = &graph->tree;
	uint32_t branch =
		table_find(&tree->branches, &(struct branch){ .parent = parent, .label = label });

	return branch == TABLE_NONE || calltree_at(tree, branch)->weight < tree->least ? TABLE_NONE
										       : branch;
}

/* Follows COUNT through the finished tree, to find its depth and fill in its frames. */
static bool retrace(struct graph *graph, const struct count *count, struct table *lines)
{
	struct chain chain;
	uint32_t length = graph_chain(graph, count, &chain), branch = graph->root;

	for (uint32_t i = 0; i < length; i++) {
		uint32_t callee = graph_callee(graph, branch, chain.labels[i]);
		struct graph_frame *frame;
		struct line *line;

		graph->depth = MAX(graph->depth, i + 1);
		if (callee == TABLE_NONE) {
			graph->frames[branch].narrow += count->weight;
			break;
		}
		branch = callee;
		frame = &graph->frames[branch];
		line = table_get(lines, &(struct line){ branch, chain.sources[i], 0 });
		if (!line)
			return false;
		line->weight += count->weight;
		if (line->source && line->weight > frame->at_source) {
			frame->source = line->source;
			frame->at_source = line->weight;
		}
	}
	return true;
}

bool graph_build(struct graph *graph, const struct view *view, const struct profile *profile)
{
	struct table lines = TABLE_OF(struct line, weight);
	struct chain chain;
	bool ok;

	*graph = (struct graph){ .view = view,
				 .profile = profile,
				 .totals = profile_event(profile, view_main_event(profile)) };
	for (uint32_t i = 0; i < profile->counts.count; i++)
		if (graph_chain(graph, profile_count_at(profile, i), &chain))
			graph->weight += profile_count_at(profile, i)->weight;
	ok = calltree_build(&graph->tree, least_weight(graph->weight, view->percent_limit),
			    profile->counts.count, feed, by_name, graph) &&
	     (graph->frames = calloc(graph->tree.branches.count + 1, sizeof(*graph->frames)));
	graph->root = calltree_root(&graph->tree, 0);
	for (uint32_t i = 0; ok && i < profile->counts.count; i++)
		ok = retrace(graph, profile_count_at(profile, i), &lines);
	table_free(&lines);
	return ok;
}

void graph_write_name(struct out *out, const struct graph *graph, struct label label)
{
	if (label.kind != LABEL_OTHER)
		label_write(out, graph->profile, label, &in_xml);
	else if (label.what == HOLDS_ACTIVITY)
		out_printf(out, "[%s]", activity_name(label.where));
	else
		out_name_in(out, profile_string(graph->profile, label.where), &in_xml);
}

void graph_free(struct graph *graph)
{
	free(graph->frames);
	calltree_free(&graph->tree);
}
