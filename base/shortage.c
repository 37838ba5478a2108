#include "base/shortage.h"

#include <errno.h>
#include <stdbool.h>

/* A shortage belongs to the process, not to the part of it that met it first. */
static enum shortage latest;
static bool untold[SHORTAGE_COUNT];

int shortage_if_negative(int result)
{
	if (result < 0 && (errno == ENOMEM || errno == EMFILE || errno == ENFILE)) {
		latest = errno == ENOMEM ? SHORTAGE_MEMORY : SHORTAGE_DESCRIPTORS;
		untold[latest] = true;
	}
	return result;
}

void *shortage_if_null(void *result)
{
	shortage_if_negative(-!result);
	return result;
}

enum shortage shortage_met(void)
{
	return latest;
}

enum shortage shortage_untold(void)
{
	for (enum shortage shortage = SHORTAGE_MEMORY; shortage < SHORTAGE_COUNT; shortage++)
		if (untold[shortage])
			return shortage;
	return SHORTAGE_NONE;
}

const char *shortage_text(enum shortage shortage)
{
	return shortage == SHORTAGE_MEMORY ? OUT_OF_MEMORY
					   : "out of descriptors; raise `ulimit -n`";
}

const char *shortage_tell(enum shortage shortage)
{
	untold[shortage] = false;
	return shortage_text(shortage);
}
