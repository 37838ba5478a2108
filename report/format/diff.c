#include "report/format/diff.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/sort.h"
#include "report/view/rows.h"

enum {
	BRIEF_ROWS = 20,
	DEVIATIONS = 3
};

/* The two totals are always there, and are the first rows. */
enum row_kind {
	ROW_TOTAL,
	ROW_OFF_CPU,
	ROW_USER,
	ROW_KERNEL,
	ROW_UNNAMED
};

struct cell {
	uint32_t name, kind;
	uint32_t capture, unused;
	uint64_t weight, samples;
};

static struct change *change_at(const struct diff *diff, uint32_t index)
{
	return (struct change *)diff->changes.items + index;
}

/* Without what a compiler appends to the copies and pieces of a function: builds differ in it. */
static size_t stem_length(const char *name)
{
	static const char suffixes[][12] = { ".constprop.", ".isra.", ".part.",
					     ".lto_priv.",  ".llvm.", ".cold" };
	size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *found = strstr(name, suffixes[i]);

		/* A letter would make it a name in a Go package. */
		if (found && found > name && (uint8_t)found[strlen(suffixes[i])] <= '9')
			length = MIN(length, (size_t)(found - name));
	}
	return length;
}

static bool add_to_cell(struct diff *diff, struct cell part)
{
	struct cell *cell = table_get(&diff->cells, &part);

	if (cell) {
		cell->weight += part.weight;
		cell->samples += part.samples;
	}
	return cell != NULL;
}

static bool add_row(struct diff *diff, const struct profile *profile, const struct row *row,
		    uint64_t *samples)
{
	const struct context *context = profile_context(profile, row->context);
	uint32_t activity = context->activity;
	const char *name = label_name(profile, row->label);
	struct cell cell = { .kind = activity_is_off_cpu(activity) ? ROW_OFF_CPU : ROW_TOTAL,
			     .capture = diff->captures[OLD] + diff->captures[NEW],
			     .weight = row->self,
			     .samples = row->samples };

	/* In a pprof file made without contexts, only its pid gives the idle task away. */
	if (activity == ACTIVITY_IDLE ||
	    (!activity && !context->pid && profile_event(profile, context->event)->idle))
		return true;
	if (!add_to_cell(diff, cell))
		return false;
	if (cell.kind == ROW_OFF_CPU)
		return true;
	*samples += row->samples;
	cell.kind = label_flags(profile, row->label) & FUNCTION_KERNEL ? ROW_KERNEL : ROW_USER;
	if (!*name) {
		cell.kind = ROW_UNNAMED;
		name = label_object(profile, row->label);
	}
	cell.name = strings_add_bytes(&diff->strings, name, stem_length(name));
	return (cell.name || !*name) && add_to_cell(diff, cell);
}

bool diff_add(struct diff *diff, enum side side, const struct view *view,
	      const struct profile *profile, uint64_t *samples)
{
	struct rows rows;
	bool ok = rows_build(&rows, view, profile, view_main_event(profile));

	if (!diff->captures[OLD])
		diff->cells = TABLE_OF(struct cell, weight);
	*samples = 0;
	for (uint32_t i = 0; ok && i < rows.table.count; i++)
		ok = add_row(diff, profile, rows_at(&rows, i), samples);
	diff->captures[side]++;
	rows_free(&rows);
	return ok;
}

static bool sum_cells(struct diff *diff)
{
	table_clear(&diff->changes);
	for (uint32_t kind = ROW_TOTAL; kind <= ROW_OFF_CPU; kind++)
		if (!table_get(&diff->changes, &(struct cell){ .kind = kind }))
			return false;
	for (uint32_t i = 0; i < diff->cells.count; i++) {
		const struct cell *cell = table_at(&diff->cells, i);
		enum side side = cell->capture >= diff->captures[OLD];
		double weight = (double)cell->weight, part = weight / diff->captures[side];
		struct change *change;

		if (!cell->samples)
			continue;
		if (!(change = table_get(&diff->changes, cell)))
			return false;
		change->mean[side] += part;
		change->squares += weight * weight;
		change->variance += part * part / (double)cell->samples;
	}
	return true;
}

static bool is_on_both_sides(const struct change *change)
{
	return change->mean[OLD] > 0 && change->mean[NEW] > 0;
}

/* An object that one side lacks may only have been renamed, so its unnamed code is pooled. */
static bool pool_unnamed(struct diff *diff)
{
	for (uint32_t i = 0; i < diff->cells.count; i++) {
		struct cell *cell = table_at(&diff->cells, i), moved = *cell;

		if (cell->kind != ROW_UNNAMED || !cell->name || !cell->samples ||
		    is_on_both_sides(change_at(diff, table_find(&diff->changes, cell))))
			continue;
		cell->samples = moved.name = 0;
		if (!add_to_cell(diff, moved))
			return false;
	}
	return true;
}

/*
 * Samples are taken to arrive at random, so N of them are uncertain by the root of N. Captures that
 * spread more say otherwise; the fewer they are, the wider the margin, as with Student's t.
 */
static double noise_of(const struct diff *diff, const struct change *change)
{
	double old = diff->captures[OLD], new = diff->captures[NEW], freedom = old + new - 2;
	double spread = change->squares - old * change->mean[OLD] * change->mean[OLD] -
			new * change->mean[NEW] * change->mean[NEW];
	double noise = DEVIATIONS * sqrt(change->variance);

	if (freedom < 1 || spread <= 0)
		return noise;
	spread = (DEVIATIONS + 4 / freedom) * sqrt(spread / freedom * (1 / old + 1 / new));
	return MAX(noise, spread);
}

/* 0 for what has grown, 1 for what has shrunk, 2 if noise can explain it. */
static int trend_of(const struct change *change)
{
	return fabs(change->growth) <= change->noise ? 2 : change->growth < 0;
}

static int by_change(const void *left, const void *right, const void *strings)
{
	const struct change *a = left, *b = right;
	int order = trend_of(a) - trend_of(b);

	if (!order)
		order = COMPARE(fabs(b->growth), fabs(a->growth));
	return order ? order : strcmp(strings_get(strings, a->name), strings_get(strings, b->name));
}

bool diff_settle(struct diff *diff)
{
	diff->changes = TABLE_OF(struct change, mean);
	if (!sum_cells(diff) || !pool_unnamed(diff) || !sum_cells(diff))
		return false;
	for (uint32_t i = 0; i < diff->changes.count; i++) {
		struct change *change = change_at(diff, i);

		change->growth = change->mean[NEW] - change->mean[OLD];
		change->noise = noise_of(diff, change);
	}
	sort(change_at(diff, ROW_USER), diff->changes.count - ROW_USER, sizeof(struct change),
	     by_change, &diff->strings);
	return true;
}

static double share(const struct diff *diff, double weight, enum side side)
{
	double whole = change_at(diff, ROW_TOTAL)->mean[side];

	return whole > 0 ? 100 * weight / whole : 0;
}

static void write_change(struct out *out, const struct diff *diff, const struct change *change)
{
	static const char prefixes[][11] = { "[total]", "[off-cpu]", "[.] ", "[k] ", "[unnamed] " };
	double unit = diff->is_clock ? NS_PER_MS : 1;
	int decimals = diff->is_clock;

	out_printf(out, "%+8.2f%% %c %7.2f%% %10.*f %10.*f %6.1f%% %6.1f%%  %s",
		   share(diff, change->growth, OLD), "+-~"[trend_of(change)],
		   share(diff, change->noise, OLD), decimals, change -> mean[OLD] / unit, decimals,
		   change -> mean[NEW] / unit, share(diff, change->mean[OLD], OLD),
		   share(diff, change->mean[NEW], NEW), prefixes[change->kind]);
	out_name(out, strings_get(&diff->strings, change->name));
	out_char(out, '\n');
}

void diff_write(struct out *out, const struct diff *diff, bool brief)
{
	uint32_t count = brief ? MIN(diff->changes.count, BRIEF_ROWS) : diff->changes.count;

	out_string(out, "# ");
	out_name(out, diff->is_clock ? "CPU time in ms" : strings_get(&diff->strings, diff->event));
	out_printf(out,
		   ", the mean of %u old and %u new captures\n"
		   "# Change and noise are shares of the old total; ~ is within noise\n#\n"
		   "#  Change      Noise        Old        New    Old%%    New%%  Symbol\n",
		   diff->captures[OLD], diff->captures[NEW]);
	for (uint32_t i = 0; i < count; i++)
		if (i != ROW_OFF_CPU || change_at(diff, i)->squares > 0)
			write_change(out, diff, change_at(diff, i));
	if (count < diff->changes.count)
		out_printf(out, "# %u more rows; to see all, pipe this\n",
			   diff->changes.count - count);
}

/* A function on one side alone may be a new name for old work, so it counts only in the total. */
bool diff_finds_regression(const struct diff *diff, uint64_t millionths)
{
	double limit = (double)millionths / PERCENT;
	double noise = share(diff, change_at(diff, ROW_TOTAL)->noise, OLD);

	for (uint32_t i = 0; i < diff->changes.count; i++) {
		const struct change *change = change_at(diff, i);
		double growth = share(diff, change->growth, OLD);

		if (trend_of(change) || growth <= limit ||
		    (i && (!change->name || !is_on_both_sides(change))))
			continue;
		warn("regression: %s grew by %.1f%% of the old total",
		     i ? strings_get(&diff->strings, change->name) : "the total", growth);
		return true;
	}
	if (noise > limit)
		warn("noise can hide a growth of up to %.1f%%; give longer or more captures",
		     noise);
	return false;
}

void diff_free(struct diff *diff)
{
	strings_free(&diff->strings);
	table_free(&diff->cells);
	table_free(&diff->changes);
}
