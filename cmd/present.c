#include "cmd/present.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "report/advice.h"
#include "report/format/format.h"

#define UNLIMITED UINT64_MAX

enum {
	WORD_LIMIT = 32,
	SEPARATOR_LIMIT = 8
};

static const char *flag_keys(const char *text, void *field)
{
	const char *expected = "a list of comm, pid, tid, cpu, dso, sym, srcline and srcfile";
	struct sort_keys *keys = field;
	bool by_overhead = false;
	char word[WORD_LIMIT];

	*keys = (struct sort_keys){ 0 };
	while (list_next(&text, word, sizeof(word))) {
		int32_t key = word_index("comm,pid,tid,cpu,dso,sym,srcline,srcfile", word);

		if (!word_index("symbol", word))
			key = KEY_SYM;
		/* Rows are always in this order. */
		if (!word_index("overhead", word)) {
			by_overhead = true;
			continue;
		}
		if (key < 0)
			return expected;
		if (!(keys->set & BIT(key)))
			keys->order[keys->count++] = (uint8_t)key;
		keys->set |= BIT(key);
	}
	return keys->count || by_overhead ? NULL : expected;
}

static const char *flag_percent(const char *text, void *field)
{
	uint64_t *value = field;

	if (scan_scaled(&text, PERCENT, value) && *value <= 100 * PERCENT &&
	    (!*text || !strcmp(text, "%")))
		return NULL;
	return "a percentage from 0 to 100";
}

static const char *flag_tree(const char *text, void *field)
{
	struct tree_options *tree = field;
	char word[WORD_LIMIT];
	int32_t index;

	tree->shape = TREE_GRAPH;
	while (text && list_next(&text, word, sizeof(word)))
		if ((index = word_index("graph,fractal,flat,none", word)) >= 0)
			tree->shape = TREE_GRAPH + index;
		else if ((index = word_index("callee,caller", word)) >= 0)
			tree->caller_first = NO + index;
		else if ((index = word_index("function,address,srcline", word)) >= 0)
			tree->key = index;
		else if (flag_percent(word, &tree->threshold))
			return "a list of graph|fractal|flat|none, a percentage, caller|callee and "
			       "function|address|srcline";
	return NULL;
}

static const char *flag_yes(const char *text, void *field)
{
	(void)text;
	*(enum choice *)field = YES;
	return NULL;
}

static const char *flag_no(const char *text, void *field)
{
	(void)text;
	*(enum choice *)field = NO;
	return NULL;
}

static const char *flag_format(const char *text, void *field)
{
	int32_t index = word_index("text,folded", text);

	*(enum format *)field = (enum format)MAX(index, 0);
	return index < 0 ? "text or folded" : NULL;
}

static const char *flag_separator(const char *text, void *field)
{
	if (!strcmp(text, "\\t"))
		text = "\t";
	return flag_text(text, field) || strlen(text) > SEPARATOR_LIMIT ? "1 to 8 characters"
									: NULL;
}

#define VIEW_FLAG(letter, name, value, parse, member) \
	FLAG(letter, name, value, parse, struct presentation, member)

const struct flag view_flags[] = {
	VIEW_FLAG('s', "sort", VALUE, flag_keys, view.keys),
	VIEW_FLAG('n', "show-nr-samples", NO_VALUE, flag_true, view.show_samples),
	VIEW_FLAG('q', "quiet", NO_VALUE, flag_true, view.quiet),
	VIEW_FLAG(0, "children", NO_VALUE, flag_yes, view.children),
	VIEW_FLAG(0, "no-children", NO_VALUE, flag_no, view.children),
	VIEW_FLAG(0, "inline", NO_VALUE, flag_true, view.inlines),
	VIEW_FLAG(0, "no-inline", NO_VALUE, flag_false, view.inlines),
	VIEW_FLAG(0, "full-source-path", NO_VALUE, flag_true, view.full_paths),
	VIEW_FLAG(0, "percent-limit", VALUE, flag_percent, view.percent_limit),
	VIEW_FLAG('t', "field-separator", VALUE, flag_separator, view.separator),
	VIEW_FLAG(0, "tree", VALUE, flag_tree, view.tree),
	VIEW_FLAG('g', "", OPTIONAL_VALUE, flag_tree, view.tree),
	VIEW_FLAG(0, "stdio", NO_VALUE, flag_ignored, view),
	VIEW_FLAG(0, "format", VALUE, flag_format, view.format),
	VIEW_FLAG('o', "output", VALUE, flag_text, path),
	{ 0 },
};

const struct flag filter_flags[] = {
	FLAG('c', "comms", VALUE, flag_list, struct view, comms),
	FLAG('d', "dsos", VALUE, flag_list, struct view, dsos),
	FLAG('S', "symbols", VALUE, flag_list, struct view, symbols),
	FLAG(0, "pid", VALUE, flag_ranges, struct view, pids),
	FLAG(0, "tid", VALUE, flag_ranges, struct view, tids),
	FLAG('C', "cpu", VALUE, flag_ranges, struct view, cpus),
	{ 0 },
};

struct presentation presentation_default(void)
{
	return (struct presentation){ .view = { .tree.threshold = DEFAULT_TREE_THRESHOLD,
						.percent_limit = UNLIMITED } };
}

static bool to_stdout(const struct presentation *presentation)
{
	return !presentation->path || !strcmp(presentation->path, "-");
}

void presentation_settle(const struct command *command, struct presentation *presentation)
{
	struct view *view = &presentation->view;

	if (view->format != FORMAT_TEXT && (view->keys.count || view->separator ||
					    view->tree.shape || view->percent_limit != UNLIMITED))
		usage_error(command, "-s, --tree, --percent-limit and --field-separator shape the "
				     "table; leave them out, or use --format text");
	if (!view->keys.count)
		flag_keys("comm,dso,sym", &view->keys);
	if (view->percent_limit != UNLIMITED)
		return;
	view->percent_limit = 0;
	view->brief = !view->separator && to_stdout(presentation) && isatty(STDOUT_FILENO);
}

bool presentation_needs_stdout(const struct presentation *presentation)
{
	return to_stdout(presentation) &&
	       (presentation->view.format != FORMAT_TEXT || presentation->view.separator);
}

/* What the text format says in its header, the others have no place for. */
static void warn_of_gaps(const struct view *view, const struct profile *profile)
{
	uint32_t event = view_main_event(profile), sampled = 0;
	const struct totals *totals = profile_event(profile, event);

	for (uint32_t i = 0; i < profile->events.count; i++)
		sampled += profile_event(profile, i)->samples != 0;
	if (!sampled || (!totals->unplaced && !view_admits_any(view, profile)))
		advise_of_no_samples(sampled);
	if (view->format == FORMAT_TEXT && !view->quiet)
		return;
	if (sampled > 1 && view->format != FORMAT_TEXT)
		warn("this format holds one event; showing %s", totals->name);
	if (profile->lost || profile->throttles)
		warn("%llu samples were lost and sampling was throttled %llu times; lower -F or raise -m",
		     (unsigned long long)profile->lost, (unsigned long long)profile->throttles);
	if (totals->unplaced)
		warn("%.2f%% of samples are left out; raise --max-memory",
		     percent_of(totals->unplaced, totals->weight));
}

bool present(struct collector *collector, struct output *output, struct error *error)
{
	const struct profile *profile = &collector->profile;
	const struct view *view = collector->view;
	struct out *out;

	if (!collector_finish(collector))
		return fail_memory(error);
	out = output_begin(output);
	if (!(view->format == FORMAT_TEXT ? text_write : folded_write)(out, view, profile))
		return fail_memory(error);
	if (out_flush(out)) {
		warn_of_gaps(view, profile);
		advise(profile, &collector->session.dsos);
	}
	return true;
}
