#include "elf/vectors.h"

#include <string.h>

static const struct vectors_helper helpers[] = {
	{ 0xfe0, true, "__kuser_get_tls" },
	{ 0xfc0, true, "__kuser_cmpxchg" },
	{ 0xfa0, true, "__kuser_memory_barrier" },
	{ 0xf60, false, "__kuser_cmpxchg64" },
};

const struct vectors_helper *vectors_find(const struct dso *dso, uint64_t offset)
{
	/* The kernel puts these at a random place in the page, and nothing else that can run. */
	static const struct vectors_helper signal_returns = { 0, false, "sigreturn_codes" };

	if (dso->identity.kind == DSO_UNKNOWN && !strcmp(dso->path, "[sigpage]"))
		return &signal_returns;
	if (dso->identity.kind != DSO_UNKNOWN || offset >= VECTORS_SIZE ||
	    strcmp(dso->path, VECTORS_PATH) != 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++)
		if (offset >= helpers[i].start)
			return &helpers[i];
	return NULL;
}
