/* Reads perf.data, in its file and its pipe form and in either byte order. */
#ifndef EVENT_FILE_DATA_READER_H
#define EVENT_FILE_DATA_READER_H

#include "base/input.h"
#include "event/record.h"

/* True if INPUT starts like perf.data. */
bool data_recognize(struct input *input);

/*
 * Fills RECORDING and hands each record to SINK in order of time. The events are known by the
 * time of the first record. A file that is cut short or damaged is read up to there, with a
 * warning.
 */
bool data_read(struct input *input, struct recording *recording, struct record_sink sink,
	       struct error *error);

#endif
