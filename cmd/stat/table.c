#include "cmd/stat/table.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

enum hardware_event {
	CYCLES,
	INSTRUCTIONS,
	CACHE_REFERENCES,
	CACHE_MISSES,
	BRANCHES,
	BRANCH_MISSES
};

enum {
	CACHE_MISS = 1 << 16,
	NAME_WIDTH = 33,
	METRIC_WIDTH = 35
};

/* What is derived from a count. */
struct metric {
	double value;
	const char *unit; /* NULL if there is none; one that starts with % is a share */
	int32_t decimals;
};

static void series_add(struct series *series, uint32_t number, double value)
{
	double step = value - series->mean;

	series->mean += step / number;
	series->squares += step * (value - series->mean);
}

/* The standard error of the mean. */
static double series_error(const struct series *series, uint32_t count)
{
	return count > 1 ? sqrt(series->squares / (count - 1) / count) : 0;
}

static double spread_of(const struct series *series, uint32_t count)
{
	return series->mean > 0 ? 100 * series_error(series, count) / series->mean : 0;
}

void stat_table_add(struct stat_table *table, const struct reading *readings, uint64_t elapsed)
{
	series_add(&table->elapsed, ++table->runs, (double)elapsed);
	for (uint32_t i = 0; i < table->recording->events.count; i++) {
		struct tally *tally = &table->tallies[i];

		series_add(&tally->count, table->runs, (double)readings[i].count);
		tally->enabled += readings[i].enabled;
		tally->running += readings[i].running;
		tally->supported |= readings[i].supported;
	}
}

void stat_table_clear(struct stat_table *table)
{
	memset(table->tallies, 0, table->recording->events.count * sizeof(*table->tallies));
	table->elapsed = (struct series){ 0 };
	table->runs = 0;
}

/* The count of the event like ATTR with another CONFIG, or of any clock if ATTR is NULL; or 0. */
static double count_of(const struct stat_table *table, const struct event_attr *attr,
		       uint64_t config)
{
	for (uint32_t i = 0; i < table->recording->events.count; i++) {
		const struct event_attr *other = &recording_event(table->recording, i)->attr;

		if (attr ? other->type == attr->type && other->config == config &&
				    other->flags == attr->flags
			 : attr_is_clock(other))
			return table->tallies[i].count.mean;
	}
	return 0;
}

static struct metric ratio(double part, double whole, const char *unit, int32_t decimals)
{
	return whole > 0 ? (struct metric){ part / whole, unit, decimals } : (struct metric){ 0 };
}

static struct metric rate_of(double count, double nanoseconds)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	struct metric metric = ratio(count * 1e9, nanoseconds, units[0], 3);

	for (size_t i = 1; i < ARRAY_SIZE(units) && metric.value >= 1000; i++)
		metric = (struct metric){ metric.value / 1000, units[i], 3 };
	return metric;
}

static struct metric metric_of(const struct stat_table *table, const struct event_attr *attr,
			       double count)
{
	uint64_t kind = attr->type == TYPE_HARDWARE ? attr->config : UINT64_MAX;
	double time = count_of(table, NULL, 0);
	struct metric metric = { 0 };

	if (attr_is_clock(attr))
		metric = ratio(count, table->elapsed.mean, "CPUs utilized", 3);
	else if (kind == CYCLES)
		metric = ratio(count, time, "GHz", 3);
	else if (kind == INSTRUCTIONS)
		metric = ratio(count, count_of(table, attr, CYCLES), "insn per cycle", 2);
	else if (kind == BRANCH_MISSES || kind == CACHE_MISSES)
		metric = ratio(100 * count, count_of(table, attr, kind - 1),
			       kind == CACHE_MISSES ? "%of all cache refs" : "%of all branches", 2);
	else if (attr->type == TYPE_CACHE && (attr->config & CACHE_MISS))
		metric = ratio(100 * count, count_of(table, attr, attr->config - CACHE_MISS),
			       "%of all accesses", 2);
	return metric.unit ? metric : rate_of(count, time);
}

/* One event's line, before it is laid out. */
struct row {
	char count[32];
	const char *unit, *name;
	struct metric metric;
	double spread, share; /* the second is of the time in which it was counted */
	uint64_t running;
	bool counted;
};

static struct row row_of(const struct stat_table *table, uint32_t index)
{
	const struct event *event = recording_event(table->recording, index);
	const struct tally *tally = &table->tallies[index];
	bool is_clock = attr_is_clock(&event->attr);
	struct row row = { .unit = is_clock ? "msec" : "",
			   .name = event->name,
			   .spread = spread_of(&tally->count, table->runs),
			   .share = tally->enabled
					    ? 100 * (double)tally->running / (double)tally->enabled
					    : 100,
			   .running = tally->running / table->runs,
			   .counted = tally->running != 0 };

	text_format(row.count, sizeof(row.count),
		    tally->supported ? "<not counted>" : "<not supported>");
	if (!row.counted)
		return row;
	text_format(row.count, sizeof(row.count), "%.*f", is_clock ? 2 : 0,
		    tally->count.mean / (is_clock ? 1e6 : 1));
	row.metric = metric_of(table, &event->attr, tally->count.mean);
	return row;
}

static void write_aligned(const struct stat_table *table, const struct row *row, struct out *out)
{
	const struct metric *metric = &row->metric;
	bool has_spread = table->runs > 1 && row->spread > 0,
	     scaled = row->counted && row->share < 99.995;
	bool is_share = metric->unit && metric->unit[0] == '%';
	uint64_t start;

	out_printf(out, "%18s %-4s ", row->count, row->unit);
	out_name(out, row->name);
	if (metric->unit || has_spread || scaled)
		out_repeat(out, ' ', MAX(NAME_WIDTH - (int64_t)name_width(row->name), 1));
	start = out->total;
	if (metric->unit)
		out_printf(out, "# %*.*f%s %s", 5 + metric->decimals, metric->decimals,
			   metric->value,
			   is_share		   ? "%"
			   : metric->decimals == 2 ? " "
						   : "",
			   metric->unit + is_share);
	if (has_spread || scaled)
		out_repeat(out, ' ', (int64_t)(start + METRIC_WIDTH - out->total));
	if (has_spread)
		out_printf(out, "  ( +-%6.2f%% )", row->spread);
	if (scaled)
		out_printf(out, "  (%.2f%%)", row->share);
}

static void write_separated(const struct stat_table *table, const struct row *row, struct out *out)
{
	const struct metric *metric = &row->metric;
	const char *gap = table->separator;

	out_printf(out, "%s%s%s%s", row->count, gap, row->unit, gap);
	out_name(out, row->name);
	if (table->runs > 1)
		out_printf(out, "%s%.2f%%", gap, row->spread);
	out_printf(out, "%s%llu%s%.2f%s", gap, (unsigned long long)row->running, gap, row->share,
		   gap);
	if (metric->unit)
		out_printf(out, "%.*f", metric->decimals, metric->value);
	out_printf(out, "%s%s", gap, metric->unit ? metric->unit + (metric->unit[0] == '%') : "");
}

void stat_table_write(const struct stat_table *table, uint64_t time, struct out *out)
{
	for (uint32_t i = 0; i < table->recording->events.count; i++) {
		struct row row = row_of(table, i);

		if (time)
			out_printf(out, "%16.9f%s", (double)time / 1e9,
				   table->separator ? table->separator : " ");
		(table->separator ? write_separated : write_aligned)(table, &row, out);
		out_char(out, '\n');
	}
}

void stat_table_write_elapsed(const struct stat_table *table, struct out *out)
{
	const struct series *elapsed = &table->elapsed;

	if (table->runs > 1)
		out_printf(out, "\n%18.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n\n",
			   elapsed->mean / 1e9, series_error(elapsed, table->runs) / 1e9,
			   spread_of(elapsed, table->runs));
	else
		out_printf(out, "\n%18.9f seconds time elapsed\n\n", elapsed->mean / 1e9);
}
