/* The fields for --latency, both ways. */
#ifndef REPORT_FORMAT_PPROF_DELAYS_H
#define REPORT_FORMAT_PPROF_DELAYS_H

#include "report/format/pprof/reading.h"
#include "report/format/pprof/writer.h"

/* Writes nothing for a profile without them. */
void pprof_write_delays(struct writer *writer);

/* The second takes both kinds of field that hold a struct delay. */
field_reader pprof_read_delays, pprof_read_delay;

#endif
