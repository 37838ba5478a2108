/* The VIEW options. */
#include "cmd/common/present.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "elf/lines.h"

#define UNLIMITED UINT64_MAX

enum {
	LEAST_MAX_BYTES = 2 << 10,
	SERIAL_MAX_BYTES = 56000, /* five seconds at 115200 baud */
	WORD_LIMIT = 32
};

static const struct word tree_shapes[] = {
	{ "graph", TREE_GRAPH },
	{ "fractal", TREE_FRACTAL },
	{ "flat", TREE_FLAT },
	{ "none", TREE_NONE },
	{ 0 },
};

static const struct word tree_orders[] = {
	{ "callee", NO },
	{ "caller", YES },
	{ 0 },
};

static const struct word tree_keys[] = {
	{ "function", TREE_BY_FUNCTION },
	{ "address", TREE_BY_ADDRESS },
	{ "srcline", TREE_BY_SRCLINE },
	{ 0 },
};

static const char *list_keys(struct choices *choices)
{
	for (uint32_t i = 0; i < key_count; i++)
		choices_add(choices, i ? "," : "a list of ", key_table[i].name);
	return choices->text;
}

static const char *flag_keys(const char *text, void *field)
{
	struct presentation *presentation = CONTAINER_OF(field, struct presentation, view.keys);
	struct sort_keys *keys = field;
	bool by_overhead = false;
	char word[WORD_LIMIT];

	*keys = (struct sort_keys){ 0 };
	while (list_next(&text, word, sizeof(word))) {
		int32_t key = key_find(word);

		if (key >= 0)
			keys_add(keys, (uint32_t)key);
		else if (!strcasecmp(word, "overhead")) /* Rows are always in this order. */
			by_overhead = true;
		else
			return list_keys(&presentation->choices);
	}
	return keys->count || by_overhead ? NULL : list_keys(&presentation->choices);
}

const char *flag_percent(const char *text, void *field)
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
	const struct word *found;

	tree->shape = TREE_GRAPH;
	while (text && list_next(&text, word, sizeof(word)))
		if ((found = word_find(tree_shapes, word)))
			tree->shape = found->value;
		else if ((found = word_find(tree_orders, word)))
			tree->caller_first = found->value;
		else if ((found = word_find(tree_keys, word)))
			tree->key = found->value;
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

static const char *list_formats(struct choices *choices)
{
	choices_add(choices, "", format_at(0)->name);
	for (size_t i = 1; format_at(i); i++)
		choices_add(choices, format_at(i + 1) ? ", " : " or ", format_at(i)->name);
	return choices->text;
}

static const char *flag_format(const char *text, void *field)
{
	struct presentation *presentation = CONTAINER_OF(field, struct presentation, format_name);

	presentation->format_name = text;
	presentation->view.format = format_find(text);
	return presentation->view.format ? NULL : list_formats(&presentation->choices);
}

static const char *flag_max_bytes(const char *text, void *field)
{
	uint64_t *size = field;

	if (flag_size(text, size) || (*size && *size < LEAST_MAX_BYTES))
		return "a size of at least 2K, or 0 for no limit";
	return NULL;
}

/* A bound that is left out stays as it is. */
static bool scan_bound(const char **text, bool is_percent, uint64_t *value)
{
	*text += strspn(*text, "+ ");
	if (!**text || **text == ',')
		return true;
	if (!scan_scaled(text, is_percent ? PERCENT : NS_PER_SECOND, value))
		return false;
	skip_prefix(text, is_percent ? "%" : "s");
	return !is_percent || *value <= 100 * PERCENT;
}

static const char *flag_time(const char *text, void *field)
{
	struct time_range *range = field;
	bool is_percent = strchr(text, '%');

	*range = (struct time_range){ is_percent	  ? RANGE_PERCENT
				      : strchr(text, '+') ? RANGE_SECONDS
							  : RANGE_STAMPS,
				      0, UINT64_MAX };
	if (scan_bound(&text, is_percent, &range->from) &&
	    (skip_prefix(&text, ",") || skip_prefix(&text, "-")) &&
	    scan_bound(&text, is_percent, &range->to) && !*text && range->from < range->to)
		return NULL;
	return "FROM,TO such as 2.5,4 or 40%,60%";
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
	VIEW_FLAG(0, "stdio", NO_VALUE, flag_true, wants_table),
	VIEW_FLAG(0, "format", VALUE, flag_format, format_name),
	VIEW_FLAG(0, "serial", NO_VALUE, flag_true, view.serial),
	VIEW_FLAG(0, "max-bytes", VALUE, flag_max_bytes, view.max_bytes),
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
	FLAG(0, "time", VALUE, flag_time, struct view, time),
	{ 0 },
};

struct presentation presentation_default(void)
{
	return (struct presentation){ .view = { .format = &format_text,
						.tree.threshold = DEFAULT_TREE_THRESHOLD,
						.percent_limit = UNLIMITED,
						.max_bytes = UNLIMITED } };
}

static bool to_stdout(const struct presentation *presentation)
{
	return !presentation->path || !strcmp(presentation->path, "-");
}

static void settle_binary(const struct command *command, struct presentation *presentation)
{
	struct view *view = &presentation->view;

	if (view->serial && presentation->format_name && view->format != &format_pprof)
		usage_error(command, "--serial carries a pprof file; give --format on the host");
	if (view->serial)
		view->format = &format_pprof;
	if (view->max_bytes != UNLIMITED && !view->format->encode)
		usage_error(command, "--max-bytes needs --serial or --format pprof");
	if (view->max_bytes == UNLIMITED)
		view->max_bytes = view->serial ? SERIAL_MAX_BYTES : 0;
	if (view->format->encode && !view->serial && to_stdout(presentation) &&
	    isatty(STDOUT_FILENO))
		usage_error(command, "%s is a binary format; give -o FILE, or use --serial",
			    view->format->name);
}

static bool format_takes_options(const struct view *view)
{
	const struct format *format = view->format;

	return (format->is_text || (!view->separator && !view->tree.shape)) &&
	       (format->is_table || format->is_capture || !(view->keys.set & ~BIT(KEY_CONTEXT))) &&
	       (format->takes_limit || view->percent_limit == UNLIMITED);
}

static _Noreturn void refuse_lines(const struct command *command, const char *what)
{
	usage_error(command,
		    "%s needs source lines, which this build does not read; save with "
		    "--format pprof or --serial, then run `prof report --symfs DIR %s` on a host",
		    what, what);
}

void require_lines(const struct command *command, const char *what)
{
	if (!lines_available)
		usage_error(command,
			    "%s needs source lines, which this build does not read; copy the "
			    "file to a host, and run this there with --symfs DIR",
			    what);
}

static void check_lines(const struct command *command, const struct view *view)
{
	char option[WORD_LIMIT];

	for (uint32_t i = 0; i < key_count; i++)
		if (view_has(view, i) && (key_table[i].detail & (DETAIL_LINES | DETAIL_INLINES))) {
			text_format(option, sizeof(option), "-s %s", key_table[i].name);
			refuse_lines(command, option);
		}
	if (view->inlines)
		refuse_lines(command, "--inline");
	if (view->tree.key == TREE_BY_SRCLINE)
		refuse_lines(command, "--tree srcline");
}

static bool has_options(const struct presentation *presentation)
{
	const struct view *view = &presentation->view;

	return presentation->wants_table || presentation->format_name || presentation->path ||
	       view->serial || view->keys.count || view->tree.shape || view->children ||
	       view->show_samples || view->inlines || view->full_paths || view->quiet ||
	       view->percent_limit != UNLIMITED || view->time.kind || view->comms || view->dsos ||
	       view->symbols || view->pids || view->tids || view->cpus;
}

void presentation_settle(const struct command *command, struct presentation *presentation)
{
	struct view *view = &presentation->view;

	if (!view->separator && to_stdout(presentation) && isatty(STDOUT_FILENO))
		view->terminal = terminal_size();
	view->summary = view->terminal.rows && !has_options(presentation);
	if (view->format == &format_left_out)
		usage_error(command,
			    "this build has no %s format; save with --format pprof or --serial, "
			    "then run `prof report --format %s` on a host",
			    presentation->format_name, presentation->format_name);
	settle_binary(command, presentation);
	if (!format_takes_options(view))
		usage_error(command, "-s, --tree, --percent-limit and --field-separator shape the "
				     "table; leave them out, or use --format text");
	if (view_is_table(view) && !view_is_text(view))
		view->tree.shape = TREE_NONE;
	if (!view->keys.count)
		flag_keys("comm,dso,sym", &view->keys);
	/* A capture gets its lines on the host. */
	if (!lines_available && !view->format->is_capture)
		check_lines(command, view);
	if (view->percent_limit != UNLIMITED)
		return;
	view->percent_limit = view->format->default_limit;
	view->brief = view->terminal.rows != 0;
}

bool presentation_needs_stdout(const struct presentation *presentation)
{
	return to_stdout(presentation) &&
	       (!view_is_text(&presentation->view) || presentation->view.separator);
}
