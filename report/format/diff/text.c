#include "report/format/diff/write.h"
#include "report/view/shorten.h"

enum {
	BRIEF_ROWS = 14 /* besides the sums */
};

static const char prefixes[][12] = {
	[SUM_ON_CPU] = "[on-cpu]",
	[SUM_OFF_CPU] = "[off-cpu]",
	[CHANGE_USER] = "[.] ",
	[CHANGE_KERNEL] = "[k] ",
	[CHANGE_UNNAMED] = "[unnamed] ",
	[CHANGE_WAIT] = "[wait] ",
	[CHANGE_PREEMPTED] = "[preempted]",
};

static const char marks[] = { [TREND_GREW] = '+', [TREND_SHRANK] = '-', [TREND_NOISE] = '~' };

static void write_change(struct out *out, const struct diff *diff, const struct change *change,
			 uint32_t columns)
{
	double unit = diff->is_clock ? NS_PER_MS : 1, old = change->mean[OLD],
	       new = change->mean[NEW];
	int decimals = diff->is_clock + diff->per_second;
	const char *name = strings_get(&diff->strings, change->name);
	uint64_t line_end = out->total + columns;
	char shorter[SHORT_NAME_SIZE];

	out_printf(out, "%+8.2f%% %c %7.2f%% %10.*f %10.*f %6.1f%% %6.1f%%  %s",
		   diff_share(diff, change->growth, OLD), marks[change->trend],
		   diff_share(diff, change->noise, OLD), decimals, old / unit, decimals, new / unit,
		   diff_share(diff, old, OLD), diff_share(diff, new, NEW),
		   change == diff_total(diff) ? "[total]" : prefixes[change->kind]);
	if (columns)
		name = shorten_scopes(name, (uint32_t)(line_end - MIN(out->total, line_end)),
				      shorter);
	out_name(out, name);
	out_char(out, '\n');
}

static void write_header(struct out *out, const struct diff *diff)
{
	const struct change *duration = diff_change(diff, SUM_DURATION);

	out_string(out, "# ");
	if (diff->is_clock)
		out_string(out, diff->wall ? "Running plus waiting in ms" : "CPU time in ms");
	else
		out_name(out, strings_get(&diff->strings, diff->event));
	out_printf(out, "%s, the mean of %u old and %u new captures\n",
		   diff->per_second ? " per second" : "", diff->counts[OLD], diff->counts[NEW]);
	if (diff_has_durations(diff))
		out_printf(out, "# Duration: %.2f s old, %.2f s new\n",
			   duration->mean[OLD] / NS_PER_SECOND,
			   duration->mean[NEW] / NS_PER_SECOND);
	out_string(out, "# Change and noise are shares of the old total; ~ is within noise\n#\n"
			"#  Change      Noise        Old        New    Old%    New%  Symbol\n");
}

void diff_write_text(struct out *out, const struct diff *diff, uint32_t columns)
{
	uint32_t count = diff->changes.count,
		 end = columns ? MIN(count, SUM_COUNT + BRIEF_ROWS) : count;

	write_header(out, diff);
	write_change(out, diff, diff_total(diff), columns);
	if (diff->wall)
		write_change(out, diff, diff_change(diff, SUM_ON_CPU), columns);
	if (diff_change(diff, SUM_OFF_CPU)->squares > 0)
		write_change(out, diff, diff_change(diff, SUM_OFF_CPU), columns);
	for (uint32_t i = SUM_COUNT; i < end; i++)
		write_change(out, diff, diff_change(diff, i), columns);
	if (end < count)
		out_printf(out, "# %u more rows; to see all, pipe this\n", count - end);
}
