#include "report/unsampled.h"

/* A damaged file must not make the totals wrap. */
#define MOST_WEIGHT BIT(52)

static uint64_t usual_period(const struct aggregator *aggregator, uint32_t event)
{
	const struct event_attr *attr =
		&recording_event(aggregator->session->recording, event)->attr;
	const struct totals *totals = profile_event(aggregator->profile, event);

	return attr_is_clock(attr) || !totals->samples ? attr_period(attr)
						       : MAX(totals->weight / totals->samples, 1);
}

void unsampled_add(struct aggregator *aggregator, const struct view *view, enum remark remark,
		   struct context context, uint64_t weight)
{
	struct totals *totals = profile_event(aggregator->profile, context.event);
	uint64_t *part =
		activity_is_off_cpu(context.activity) ? &totals->off_cpu : &totals->unsampled;
	uint64_t period = usual_period(aggregator, context.event);
	struct counted counted = { context, 1, (*part % period + weight) / period, weight };
	struct location key = { .grain = GRAIN_ADDRESS };

	if (!weight || weight > MOST_WEIGHT)
		return;
	*part += weight;
	totals_add(totals, &counted, STACK_WHOLE);
	key.object = session_remark(aggregator->session, remark);
	counted.context.comm = strings_add(&aggregator->profile->strings, "[unknown]");
	counted.context.pid = counted.context.tid = NO_PID;
	if (!view_admits(view, aggregator->profile, &counted.context))
		return;
	view_narrow(view, aggregator->session->recording->off_cpu, &counted.context);
	aggregator_add(aggregator, &counted, &key);
}

void unsampled_add_lost(struct aggregator *aggregator, const struct view *view, uint32_t cpu,
			uint64_t samples)
{
	const struct profile *profile = aggregator->profile;
	uint64_t kept = 0;

	samples = MIN(samples, UINT32_MAX);
	for (uint32_t i = 0; i < profile->events.count; i++)
		kept += profile_event(profile, i)->samples;
	for (uint32_t i = 0; samples && i < profile->events.count; i++) {
		uint64_t own = profile_event(profile, i)->samples;
		uint64_t share = own == kept ? samples : MIN(samples * own / kept, samples);

		kept -= own;
		samples -= share;
		unsampled_add(aggregator, view, REMARK_LOST,
			      (struct context){ .event = i, .cpu = cpu },
			      share * usual_period(aggregator, i));
	}
}
