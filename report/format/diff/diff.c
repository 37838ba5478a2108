#include "report/format/diff/diff.h"

#include <math.h>
#include <string.h>

#include "base/sort.h"
#include "report/view/rows.h"

enum {
	DEVIATIONS = 3
};

struct cell {
	uint32_t name, kind;
	uint32_t capture, unused;
	double weight;
	uint64_t samples;
};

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

static bool add_row(struct diff *diff, struct diff_capture *capture, const struct profile *profile,
		    const struct row *row)
{
	const struct context *context = profile_context(profile, row->context);
	uint32_t activity = context->activity;
	bool waits = activity_is_off_cpu(activity);
	const char *name = label_name(profile, row->label);
	double seconds = diff->per_second ? (double)capture->duration / NS_PER_SECOND : 1;
	struct cell cell = { .kind = waits ? SUM_OFF_CPU : SUM_ON_CPU,
			     .capture = diff->captures.count - 1,
			     .weight = (double)row->self / seconds,
			     .samples = row->samples };

	/* In a pprof file made without contexts, only its pid gives the idle task away. */
	if (activity == ACTIVITY_IDLE ||
	    (!activity && !context->pid && profile_event(profile, context->event)->idle))
		return true;
	if (!add_to_cell(diff, cell))
		return false;
	cell.kind = SUM_WALL;
	if (!add_to_cell(diff, cell))
		return false;
	if (waits && !diff->wall)
		return true;
	capture->samples += row->samples;
	cell.kind =
		label_flags(profile, row->label) & FUNCTION_KERNEL ? CHANGE_KERNEL : CHANGE_USER;
	if (!*name) {
		cell.kind = CHANGE_UNNAMED;
		name = label_object(profile, row->label);
	}
	if (activity == ACTIVITY_OFF_CPU)
		cell.kind = CHANGE_WAIT;
	if (activity == ACTIVITY_PREEMPTED) {
		cell.kind = CHANGE_PREEMPTED;
		name = "";
	}
	cell.name = strings_add_bytes(&diff->strings, name, stem_length(name));
	return (cell.name || !*name) && add_to_cell(diff, cell);
}

struct diff_capture *diff_add(struct diff *diff, enum side side, const char *path,
			      const struct view *view, const struct profile *profile)
{
	struct diff_capture *capture = array_push(&diff->captures, sizeof(*capture));
	uint32_t event = view_main_event(profile);
	struct rows rows;
	bool ok;

	if (!capture)
		return NULL;
	*capture = (struct diff_capture){ .path = path,
					  .side = side,
					  .duration = profile->duration,
					  .has_waits = profile_event(profile, event)->off_cpu };
	if (diff->captures.count == 1)
		diff->cells = TABLE_OF(struct cell, weight);
	diff->counts[side]++;
	ok = rows_build(&rows, view, profile, event) &&
	     add_to_cell(diff, (struct cell){ .kind = SUM_DURATION,
					      .capture = diff->captures.count - 1,
					      .weight = (double)profile->duration });
	for (uint32_t i = 0; ok && i < rows.table.count; i++)
		ok = add_row(diff, capture, profile, rows_at(&rows, i));
	rows_free(&rows);
	return ok ? capture : NULL;
}

/*
 * Samples are taken to arrive at random, so N of them are uncertain by the root of N. Waits are
 * measured, and uncertain only by one sample's time.
 */
static double relative_variance(const struct cell *cell)
{
	double samples = (double)MAX(cell->samples, 1);

	if (cell->kind == SUM_DURATION)
		return 0;
	return cell->kind == SUM_OFF_CPU || cell->kind >= CHANGE_WAIT ? 1 / (samples * samples)
								      : 1 / samples;
}

static bool sum_cells(struct diff *diff)
{
	table_clear(&diff->changes);
	for (uint32_t kind = 0; kind < SUM_COUNT; kind++)
		if (!table_get(&diff->changes, &(struct cell){ .kind = kind }))
			return false;
	for (uint32_t i = 0; i < diff->cells.count; i++) {
		const struct cell *cell = table_at(&diff->cells, i);
		enum side side = diff_capture_at(diff, cell->capture)->side;
		double part = cell->weight / diff->counts[side];
		struct change *change;

		if (part <= 0)
			continue;
		if (!(change = table_get(&diff->changes, cell)))
			return false;
		change->mean[side] += part;
		change->squares += cell->weight * cell->weight;
		change->variance += part * part * relative_variance(cell);
	}
	diff_change(diff, SUM_WALL)->variance =
		diff_change(diff, SUM_ON_CPU)->variance + diff_change(diff, SUM_OFF_CPU)->variance;
	return true;
}

/* An object that one side lacks may only have been renamed, so its unnamed code is pooled. */
static bool pool_unnamed(struct diff *diff)
{
	for (uint32_t i = 0; i < diff->cells.count; i++) {
		struct cell *cell = table_at(&diff->cells, i), moved = *cell;

		if (cell->kind != CHANGE_UNNAMED || !cell->name || cell->weight <= 0 ||
		    change_is_on_both_sides(diff_change(diff, table_find(&diff->changes, cell))))
			continue;
		cell->weight = 0;
		moved.name = 0;
		if (!add_to_cell(diff, moved))
			return false;
	}
	return true;
}

/*
 * Captures may spread more than counting explains. The fewer they are, the wider the margin, as
 * with Student's t.
 */
static double noise_of(const struct diff *diff, const struct change *change)
{
	double old = diff->counts[OLD], new = diff->counts[NEW], freedom = old + new - 2;
	double spread = change->squares - old * change->mean[OLD] * change->mean[OLD] -
			new * change->mean[NEW] * change->mean[NEW];
	double noise = DEVIATIONS * sqrt(change->variance);

	if (freedom < 1 || spread <= 0)
		return noise;
	spread = (DEVIATIONS + 4 / freedom) * sqrt(spread / freedom * (1 / old + 1 / new));
	return MAX(noise, spread);
}

static int by_change(const void *left, const void *right, const void *strings)
{
	const struct change *a = left, *b = right;
	int order = COMPARE(a->trend, b->trend);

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
		struct change *change = diff_change(diff, i);

		change->growth = change->mean[NEW] - change->mean[OLD];
		change->noise = noise_of(diff, change);
		if (fabs(change->growth) <= change->noise)
			change->trend = TREND_NOISE;
		else
			change->trend = change->growth > 0 ? TREND_GREW : TREND_SHRANK;
	}
	sort(diff_change(diff, SUM_COUNT), diff->changes.count - SUM_COUNT, sizeof(struct change),
	     by_change, &diff->strings);
	return true;
}

double diff_share(const struct diff *diff, double weight, enum side side)
{
	double whole = diff_total(diff)->mean[side];

	return whole > 0 ? 100 * weight / whole : 0;
}

bool diff_has_durations(const struct diff *diff)
{
	for (uint32_t i = 0; i < diff->captures.count; i++)
		if (!diff_capture_at(diff, i)->duration)
			return false;
	return true;
}

void diff_free(struct diff *diff)
{
	strings_free(&diff->strings);
	table_free(&diff->cells);
	table_free(&diff->changes);
	array_free(&diff->captures);
}
