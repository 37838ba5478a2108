/* No profile of the board edition has waits for a CPU. */
#include "report/format/pprof/delays.h"

void pprof_write_delays(struct writer *writer)
{
	(void)writer;
}

bool pprof_read_delays(struct reading *reading, const struct proto_field *field)
{
	(void)reading;
	(void)field;
	return true;
}

bool pprof_read_delay(struct reading *reading, const struct proto_field *field)
{
	return pprof_read_delays(reading, field);
}
