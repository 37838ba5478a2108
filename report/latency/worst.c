#include "report/latency/worst.h"

void worst_add(struct worst *worst, const struct delay *delay, const struct runner *who,
	       const struct history *history, struct profile *profile)
{
	struct listed *place = &worst->list[WORST_DELAYS - 1];

	parts_free(&place->parts);
	for (; place > worst->list && place[-1].delay.length < delay->length; place--)
		*place = place[-1];
	*place = (struct listed){ *delay, *who, { 0 } };
	history_explain(history, delay->at, delay->at + delay->length, &place->parts);
	for (uint32_t i = 0; i < place->parts.count; i++) {
		const struct slice *part = (const struct slice *)place->parts.items + i;

		for (uint32_t j = 0; j < part->depth && profile_make_room(profile, 1); j++)
			table_intern(&profile->locations, &part->keys[j]);
	}
}

static void count_part(struct aggregator *aggregator, const struct slice *part, uint32_t number)
{
	struct profile *profile = aggregator->profile;
	struct totals *totals = profile_event(profile, 0);
	bool is_idle = part->depth ? part->activity == ACTIVITY_IDLE : !part->runner.tid;
	struct counted counted = { { .comm = strings_add(&profile->strings, part->runner.comm),
				     .pid = part->runner.pid,
				     .tid = part->runner.tid,
				     .cpu = delay_at(&profile->delays.worst, number - 1)->cpu,
				     .activity = is_idle ? ACTIVITY_IDLE : part->activity,
				     .delay = number },
				   MAX(part->depth, 1),
				   MAX(part->samples, 1),
				   part->length };
	struct location remark = { .grain = GRAIN_ADDRESS };
	bool is_cut = part->depth && part->keys[part->depth - 1].grain == GRAIN_MARKER;

	totals_add(totals, &counted, is_cut ? STACK_CUT : STACK_WHOLE);
	if (is_idle)
		totals->idle += part->length;
	else if (!part->depth)
		totals->unsampled += part->length;
	else if (part->activity != ACTIVITY_USER)
		totals->kernel += part->length;
	if (!part->depth)
		remark.object =
			session_remark(aggregator->session, is_idle	       ? REMARK_IDLE
							    : part->is_overdue ? REMARK_LOST
									       : REMARK_BRIEF);
	aggregator_add(aggregator, &counted, part->depth ? part->keys : &remark);
}

bool worst_report(const struct worst *worst, struct aggregator *aggregator)
{
	struct profile *profile = aggregator->profile;

	for (uint32_t i = 0; i < WORST_DELAYS && worst->list[i].delay.length; i++) {
		const struct listed *listed = &worst->list[i];
		const struct slice *parts = listed->parts.items;
		struct delay delay = listed->delay;
		struct slice rest = { .length = delay.length,
				      .runner = { NO_PID, NO_PID, "[unknown]" },
				      .is_overdue = true };

		delay.comm = strings_add(&profile->strings, listed->who.comm);
		delay.pid = listed->who.pid;
		delay.tid = listed->who.tid;
		if (!array_append(&profile->delays.worst, &delay, 1, sizeof(delay)))
			return false;
		for (uint32_t j = 0; j < listed->parts.count; j++) {
			count_part(aggregator, &parts[j], i + 1);
			rest.length -= parts[j].length;
		}
		if (rest.length)
			count_part(aggregator, &rest, i + 1);
	}
	return true;
}

void worst_free(struct worst *worst)
{
	for (uint32_t i = 0; i < WORST_DELAYS; i++)
		parts_free(&worst->list[i].parts);
	*worst = (struct worst){ 0 };
}
