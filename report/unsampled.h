/* Rows for what gave no sample, so that the other rows keep their true shares. */
#ifndef REPORT_UNSAMPLED_H
#define REPORT_UNSAMPLED_H

#include "report/aggregator.h"
#include "report/view/view.h"

/* Adds WEIGHT of an event to REMARK's row. Of CONTEXT, the event, CPU and activity are used. */
void unsampled_add(struct aggregator *aggregator, const struct view *view, enum remark remark,
		   struct context context, uint64_t weight);

/* Adds SAMPLES that were dropped on CPU, shared among the events as those that were kept are. */
void unsampled_add_lost(struct aggregator *aggregator, const struct view *view, uint32_t cpu,
			uint64_t samples);

#endif
