/* A table for each event, in the layout of `perf report --stdio`. */
#include "report/format/text/text.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "report/format/text/page.h"
#include "report/format/text/page_delays.h"
#include "report/format/text/row_trees.h"
#include "report/format/threads/threads.h"

enum {
	BRIEF_ROWS = 25,
	BRIEF_LINES = 150,
	SHARE_WIDTH = 8,
	SAMPLES_WIDTH = 12,
};

/* A column's last share. Most rows repeat it, and printing a fraction is slow. */
struct share {
	uint64_t weight;
	char text[32];
};

struct text_table {
	struct out *out;
	const struct rows *rows;
	const char *separator; /* NULL for aligned columns */
	struct escaping escaping; /* what must not appear in a name */
	uint32_t widths[KEY_LIMIT];
	struct share total, self;
	bool children;
};

static struct cell_text cell_text_of(const struct text_table *table, struct out *out)
{
	return (struct cell_text){ out, table->escaping, table->separator != NULL, 0 };
}

/* Cells are measured by writing them to nowhere. */
static void measure(struct text_table *table, uint32_t count)
{
	const struct rows *rows = table->rows;
	const struct sort_keys *keys = &rows->view->keys;
	struct out nowhere;
	struct cell_text trial = cell_text_of(table, &nowhere);

	for (uint32_t k = 0; k < keys->count; k++) {
		const struct sort_key *key = &key_table[keys->order[k]];
		uint64_t width = strlen(key->title);

		for (uint32_t i = 0; i < count && width < key->widest; i++) {
			struct key_cell cell = rows_cell(rows, rows_at(rows, rows->order[i]));

			out_init(&nowhere, -1);
			key->write(&trial, &cell);
			width = MAX(width, nowhere.total);
		}
		table->widths[keys->order[k]] = (uint32_t)MIN(width, key->widest);
	}
}

static void write_title(const struct text_table *table, const char *title, uint32_t width,
			bool dotted, const char *before)
{
	out_string(table->out, before);
	if (dotted)
		out_repeat(table->out, '.', width);
	else
		out_string(table->out, table->separator ? title + strspn(title, " ") : title);
}

static void write_titles(const struct text_table *table, bool dotted)
{
	const struct view *view = table->rows->view;
	const char *gap = table->separator ? table->separator : "  ";
	uint64_t line_end = table->out->total + view->terminal.columns;

	write_title(table, table->children ? "Children" : "Overhead", SHARE_WIDTH, dotted, "# ");
	if (table->children)
		write_title(table, "    Self", SHARE_WIDTH, dotted, gap);
	if (view->show_samples)
		write_title(table, "     Samples", SAMPLES_WIDTH, dotted, gap);
	for (uint32_t k = 0; k < view->keys.count; k++) {
		uint32_t key = view->keys.order[k], width = table->widths[key];

		if (view->terminal.columns)
			width = (uint32_t)MIN(width,
					      line_end - MIN(table->out->total + 2, line_end));
		write_title(table, key_table[key].title, width, dotted, gap);
		if (!dotted && !table->separator && k + 1U < view->keys.count)
			out_repeat(table->out, ' ',
				   (int64_t)table->widths[key] -
					   (int64_t)strlen(key_table[key].title));
	}
	out_char(table->out, '\n');
}

static void write_share(const struct text_table *table, struct share *last, uint64_t weight,
			int32_t width)
{
	uint64_t whole = profile_event(table->rows->profile, table->rows->event)->weight;

	if (!*last->text || last->weight != weight)
		text_format(last->text, sizeof(last->text), "%*.2f%%", width,
			    percent_of(weight, whole));
	last->weight = weight;
	out_string(table->out, last->text);
}

static void write_row(struct text_table *table, const struct row *row)
{
	const struct view *view = table->rows->view;
	const char *gap = table->separator ? table->separator : "  ";
	int32_t aligned = !table->separator;
	struct out *out = table->out;
	uint64_t line_start = out->total;
	struct cell_text text = cell_text_of(table, out);
	struct key_cell cell = rows_cell(table->rows, row);

	write_share(table, &table->total, row->total, aligned * (SHARE_WIDTH + 1));
	if (table->children) {
		out_string(out, gap);
		write_share(table, &table->self, row->self, aligned * (SHARE_WIDTH - 1));
	}
	if (view->show_samples) {
		out_string(out, gap);
		out_number(out, row->samples, 10, aligned * SAMPLES_WIDTH);
	}
	for (uint32_t k = 0; k < view->keys.count; k++) {
		uint32_t key = view->keys.order[k];
		uint64_t start;

		out_string(out, gap);
		start = out->total;
		if (view->terminal.columns)
			text.end = k + 1U < view->keys.count ? start + key_table[key].widest
							     : line_start + view->terminal.columns;
		key_table[key].write(&text, &cell);
		if (aligned && k + 1U < view->keys.count)
			out_repeat(out, ' ', (int64_t)(table->widths[key] + start - out->total));
	}
	out_char(out, '\n');
}

static void write_remark(struct out *out, const char *title, uint64_t part, uint64_t whole,
			 const char *meaning)
{
	if (part)
		out_printf(out, "# %s: %.2f%% %s\n", title, percent_of(part, whole), meaning);
}

void text_write_split(struct out *out, const struct totals *totals)
{
	uint64_t whole = totals->weight;

	out_printf(out, "%.1f%% user, %.1f%% kernel, %.1f%% idle",
		   percent_of(whole - totals->kernel - totals->idle - totals->off_cpu -
				      totals->unsampled,
			      whole),
		   percent_of(totals->kernel, whole), percent_of(totals->idle, whole));
	if (totals->off_cpu)
		out_printf(out, ", %.1f%% off-cpu", percent_of(totals->off_cpu, whole));
	if (totals->unsampled)
		out_printf(out, ", %.1f%% unsampled", percent_of(totals->unsampled, whole));
}

static void write_header(struct out *out, const struct profile *profile, uint32_t event)
{
	const struct totals *totals = profile_event(profile, event);
	uint64_t whole = totals->weight;

	out_printf(out, "# Samples: %llu of event '", (unsigned long long)totals->samples);
	out_name(out, totals->name);
	out_printf(out, "'\n# Event count (approx.): %llu\n", (unsigned long long)whole);
	out_string(out, "# Split: ");
	text_write_split(out, totals);
	out_char(out, '\n');
	write_remark(out, "Cut", totals->cut, whole, "of stacks end early, at [cut]");
	write_remark(out, "Copy too small", totals->cut_by_copy, whole,
		     "of stacks; raise it with --call-graph dwarf,BYTES");
	write_remark(out, "Pruned", profile_pruned(profile, event), whole,
		     "of stacks are estimates; raise --max-memory or --max-bytes");
	write_remark(out, "Left out", totals->unplaced, whole,
		     "of samples are in no row; raise --max-memory");
	out_string(out, "#\n");
}

static void write_rows(struct text_table *table, struct row_trees *trees)
{
	const struct rows *rows = table->rows;
	uint32_t count = rows->view->brief ? MIN(rows->shown, BRIEF_ROWS) : rows->shown;
	uint32_t done = 0;

	measure(table, count);
	if (!rows->view->quiet) {
		write_header(table->out, rows->profile, rows->event);
		write_titles(table, false);
		if (!table->separator)
			write_titles(table, true);
		out_string(table->out, "#\n");
	}
	for (uint32_t lines = 0; done < count && !table->out->error; done++) {
		if (rows->view->brief && lines > BRIEF_LINES)
			trees = NULL;
		write_row(table, rows_at(rows, rows->order[done]));
		if (trees)
			lines += row_trees_write(table->out, trees, done);
	}
	if (done < rows->shown)
		out_printf(table->out,
			   "# %u more rows; to see all, pipe this or add --percent-limit 0\n",
			   rows->shown - done);
}

static bool write_event(struct out *out, const struct view *view, const struct profile *profile,
			uint32_t event)
{
	struct rows rows;
	struct text_table table = { .out = out,
				    .rows = &rows,
				    .separator = view->separator,
				    .children = view_has_children(view, profile) };
	struct row_trees trees = { .rows = &rows };
	bool ok = rows_build(&rows, view, profile, event);
	bool has_trees = ok && view_has_trees(view, profile);

	if (view->separator)
		text_format(table.escaping.special, sizeof(table.escaping.special), "\"%s",
			    view->separator);
	if (ok)
		write_rows(&table, has_trees ? &trees : NULL);
	row_trees_free(&trees);
	rows_free(&rows);
	return ok;
}

static void write_gaps(struct out *out, const struct profile *profile)
{
	const struct totals *totals = profile_event(profile, view_main_event(profile));

	if (profile->window_to)
		out_printf(out, "# Window: %.3f to %.3f s",
			   (double)profile->window_from / NS_PER_SECOND,
			   (double)profile->window_to / NS_PER_SECOND);
	else if (profile->duration)
		out_printf(out, "# Duration: %.3f s", (double)profile->duration / NS_PER_SECOND);
	if (profile->duration)
		out_printf(out, totals->is_clock ? ", %.1f%% of a CPU\n" : "\n",
			   percent_of(totals_busy(totals), profile->duration));
	out_printf(out, "# Total Lost Samples: %llu\n", (unsigned long long)profile->lost);
	if (profile->throttles)
		out_printf(out, "# Throttled: %llu times, which leaves gaps; lower the rate\n",
			   (unsigned long long)profile->throttles);
	out_string(out, "#\n");
}

static bool write_summary(struct out *out, const struct view *view, const struct profile *profile)
{
	struct page page = { .out = out,
			     .profile = profile,
			     .totals = profile_event(profile, view_main_event(profile)),
			     .columns = view->terminal.columns,
			     .lines_left = (int32_t)view->terminal.rows - 1 };
	bool ok = trails_init(&page.trails, profile) &&
		  (page.totals->off_cpu ? page_write_threads(&page) : page_write_functions(&page));

	if (ok) {
		page_printf(
			&page,
			"For the full table with call trees, add --no-children to prof's options.");
		page_end_line(&page);
	}
	trails_free(&page.trails);
	return ok;
}

static bool text_write(struct out *out, const struct view *view, const struct profile *profile)
{
	uint32_t first = view_main_event(profile);

	if (profile->delays.coverage && !view->separator) {
		if (!page_write_delays(out, view, profile))
			return false;
		if (view->summary || !profile->delays.worst.count)
			return true;
	} else if (view->summary) {
		return write_summary(out, view, profile);
	} else if (!view->quiet) {
		write_gaps(out, profile);
	}
	for (uint32_t i = first; i < profile->events.count; i++) {
		if (i != first && !profile_event(profile, i)->samples)
			continue;
		if (i != first)
			out_char(out, '\n');
		if (!write_event(out, view, profile, i))
			return false;
	}
	return true;
}

/* Columns keep their width from one call to the next, so that little has to be drawn again. */
bool text_write_top(struct out *out, const struct view *view, const struct profile *profile)
{
	struct rows rows;
	struct text_table table = { .out = out,
				    .rows = &rows,
				    .children = view_has_children(view, profile) };
	bool ok = rows_build(&rows, view, profile, view_main_event(profile));

	for (uint32_t key = 0; key < key_count; key++)
		table.widths[key] = key_table[key].fixed_width ? key_table[key].fixed_width
							       : key_table[key].widest;
	write_titles(&table, false);
	for (uint32_t i = 0; i < MIN(rows.shown, view->row_limit); i++)
		write_row(&table, rows_at(&rows, rows.order[i]));
	rows_free(&rows);
	return ok;
}

const struct format format_text = {
	.name = "text",
	.is_table = true,
	.is_text = true,
	.takes_limit = true,
	.can_repeat = true,
	.write = text_write,
	.write_threads = threads_write_text,
};
