/* The section of perf.data that holds copies of tracefs's descriptions of tracepoints. */
#ifndef EVENT_FILE_TRACING_DATA_H
#define EVENT_FILE_TRACING_DATA_H

#include "base/bytes.h"
#include "event/recording.h"

/* Gives each tracepoint of the recording its name and format. */
void tracing_data_read(struct recording *recording, struct reader in);

/* False if the recording has no tracepoint. */
bool tracing_data_write(const struct recording *recording, struct bytes *out);

#endif
