/* The board edition has no reader of source lines. A host adds them to its captures. */
#include "elf/lines.h"

const bool lines_available = false;

void lookup_lines(struct dsos *dsos, struct query *queries, uint32_t count,
		  const struct line_sink *sink)
{
	(void)dsos;
	(void)queries;
	(void)count;
	(void)sink;
}
