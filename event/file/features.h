/* The parts of perf.data that describe the capture: build IDs, event names, tracepoint formats. */
#ifndef EVENT_FILE_FEATURES_H
#define EVENT_FILE_FEATURES_H

#include "base/bytes.h"
#include "event/recording.h"

/* Takes what we use from one section; others and damaged ones are passed over. */
void feature_read(struct recording *recording, uint64_t feature, struct reader in);

/* Appends one section. False if the recording has nothing of that kind. */
bool feature_write(const struct recording *recording, enum feature feature, struct bytes *out);

/* Appends the numbers that the kernel gave an event, and returns how many. */
uint32_t feature_write_ids(const struct recording *recording, uint32_t event, struct bytes *out);

#endif
