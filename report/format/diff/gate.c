#include "report/format/diff/gate.h"

#include "base/error.h"

/*
 * A function on one side alone may be a new name for old work, and a thread waits longer for work
 * when that gets faster. So these count only in the total.
 */
bool gate_stops(const struct diff *diff, const struct change *change, double limit)
{
	bool counts = change == diff_total(diff) || (change->name && change->kind != CHANGE_WAIT &&
						     change_is_on_both_sides(change));

	return counts && change->trend == TREND_GREW &&
	       diff_share(diff, change->growth, OLD) > limit;
}

const struct change *gate_find(const struct diff *diff, double limit)
{
	for (uint32_t i = 0; i < diff->changes.count; i++)
		if (gate_stops(diff, diff_change(diff, i), limit))
			return diff_change(diff, i);
	return NULL;
}

/* In percent of its own old value; 0 if it has not grown, or noise can explain it. */
static double own_growth(const struct change *change)
{
	if (change->trend != TREND_GREW || change->mean[OLD] <= 0)
		return 0;
	return 100 * change->growth / change->mean[OLD];
}

static bool all_have_waits(const struct diff *diff)
{
	for (uint32_t i = 0; i < diff->captures.count; i++)
		if (!diff_capture_at(diff, i)->has_waits)
			return false;
	return true;
}

static void tell_of_waiting(const struct diff *diff, double limit)
{
	const struct change *duration = diff_change(diff, SUM_DURATION);
	double wall = own_growth(diff_change(diff, SUM_WALL));

	if (all_have_waits(diff)) {
		if (!diff->wall && wall > limit &&
		    diff_change(diff, SUM_OFF_CPU)->trend == TREND_GREW)
			warn("running plus waiting grew by %.1f%%, but the gate is on CPU time; "
			     "to count waiting, add --wall",
			     wall);
	} else if (!diff->per_second && diff_has_durations(diff) &&
		   own_growth(duration) - own_growth(diff_change(diff, SUM_ON_CPU)) > limit) {
		warn("the new side took %.2f s in place of %.2f s, which the gate does not see; "
		     "to count waiting, capture with --off-cpu and compare with --wall",
		     duration->mean[NEW] / NS_PER_SECOND, duration->mean[OLD] / NS_PER_SECOND);
	}
}

void gate_explain(const struct diff *diff, const struct gate *gate)
{
	const struct change *change = gate_find(diff, gate->limit);
	double noise = diff_share(diff, diff_total(diff)->noise, OLD);

	if (gate->verdict == VERDICT_REGRESSION)
		warn("regression: %s grew by %.1f%% of the old total",
		     change->name ? strings_get(&diff->strings, change->name) : "the total",
		     diff_share(diff, change->growth, OLD));
	if (gate->verdict == VERDICT_PASS && noise > gate->limit)
		warn("noise can hide a growth of up to %.1f%%; give longer or more captures",
		     noise);
	if (gate->verdict == VERDICT_PASS)
		tell_of_waiting(diff, gate->limit);
}
