#include "event/file/unread.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum kind {
	BRANCHES,
	ACCESSES,
	WEIGHTS,
	REGISTERS,
	CGROUPS,
	PAGE_SIZES,
	TRACE,
	COUNTS,
	OTHER_FILES,
	UNKNOWN,
	KIND_COUNT
};

static const struct {
	const char *name;
	uint64_t fields; /* of a sample */
} kinds[KIND_COUNT] = {
	[BRANCHES] = { "branch stacks", SAMPLE_BRANCH_STACK },
	[ACCESSES] = { "data addresses", SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_PHYS_ADDR },
	[WEIGHTS] = { "access costs", SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT | SAMPLE_TRANSACTION },
	[REGISTERS] = { "registers", SAMPLE_REGS_USER | SAMPLE_REGS_INTR },
	[CGROUPS] = { "cgroups", SAMPLE_CGROUP },
	[PAGE_SIZES] = { "page sizes", SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE },
	[TRACE] = { "hardware trace", SAMPLE_AUX },
	[COUNTS] = { "counter totals", 0 },
	[OTHER_FILES] = { "samples in the folder's other files", 0 },
	[UNKNOWN] = { "data of an unknown kind", ~(2 * SAMPLE_WEIGHT_STRUCT - 1) },
};

uint32_t unread_in_samples(const struct event_attr *attr)
{
	uint64_t fields = attr->sample_type;
	uint32_t set = 0;

	/* perf adds these by itself when it is asked for call stacks. */
	if (fields & SAMPLE_STACK_USER)
		fields &= ~(SAMPLE_ADDR | SAMPLE_DATA_SRC);
	if (fields & SAMPLE_CALLCHAIN)
		fields &= ~SAMPLE_REGS_USER;
	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		if (fields & kinds[kind].fields)
			set |= 1U << kind;
	return set;
}

uint32_t unread_in_record(uint32_t type)
{
	if (type == RECORD_AUXTRACE)
		return 1U << TRACE;
	if (type == RECORD_READ || type == RECORD_STAT)
		return 1U << COUNTS;
	if (type > (type < RECORD_ATTR ? RECORD_CALLCHAIN_DEFERRED : RECORD_BPF_METADATA))
		return 1U << UNKNOWN;
	return 0;
}

uint32_t unread_in_feature(uint64_t feature)
{
	return feature == FEATURE_DIR_FORMAT ? 1U << OTHER_FILES : 0;
}

void unread_warn(const char *name, uint32_t set)
{
	char list[256] = "";

	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		size_t used = strlen(list);

		if (set & BIT(kind))
			text_format(list + used, sizeof(list) - used, "%s%s", used ? ", " : "",
				    kinds[kind].name);
	}
	if (set)
		warn("%s: left out what only perf shows: %s", name, list);
}
