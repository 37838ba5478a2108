/*
 * The board edition inflates nothing. Its one use would be a compressed .debug_frame, and the
 * unwinder takes its next method where that cannot be read.
 */
#include "base/inflater.h"

#include <string.h>

struct inflater *inflater_open(struct span compressed, uint64_t size, bool is_zstd)
{
	(void)compressed;
	(void)size;
	(void)is_zstd;
	return NULL;
}

enum inflater_status inflater_read(struct inflater *inflater, uint64_t offset, uint8_t *into,
				   size_t size)
{
	(void)inflater;
	(void)offset;
	memset(into, 0, size);
	return INFLATER_DAMAGED;
}

uint64_t inflater_take_effort(struct inflater *inflater)
{
	(void)inflater;
	return 0;
}

void inflater_close(struct inflater *inflater)
{
	(void)inflater;
}
