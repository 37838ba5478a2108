#include "event/names.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

/* Each table has, by the kernel's number, a name and then its other spellings, and ends in NULL. */
static const char *const hardware_names[] = {
	[0] = "cycles|cpu-cycles",
	[1] = "instructions",
	[2] = "cache-references",
	[3] = "cache-misses",
	[4] = "branches|branch-instructions",
	[5] = "branch-misses",
	[6] = "bus-cycles",
	[7] = "stalled-cycles-frontend|idle-cycles-frontend",
	[8] = "stalled-cycles-backend|idle-cycles-backend",
	[9] = "ref-cycles",
	NULL,
};

static const char *const software_names[] = {
	[0] = "cpu-clock",
	[1] = "task-clock",
	[2] = "page-faults|faults",
	[3] = "context-switches|cs",
	[4] = "cpu-migrations|migrations",
	[5] = "minor-faults",
	[6] = "major-faults",
	[7] = "alignment-faults",
	[8] = "emulation-faults",
	[9] = "dummy",
	[10] = "bpf-output",
	[11] = "cgroup-switches",
	NULL,
};

static const char *const cache_names[] = {
	[0] = "L1-dcache|l1-d|l1d|L1-data",
	[1] = "L1-icache|l1-i|l1i|L1-instruction",
	[2] = "LLC|L2",
	[3] = "dTLB|d-tlb|Data-TLB",
	[4] = "iTLB|i-tlb|Instruction-TLB",
	[5] = "branch|bpu|btb|bpc",
	[6] = "node",
	NULL,
};

static const char *const operation_names[] = {
	[0] = "loads|load|read",
	[1] = "stores|store|write",
	[2] = "prefetches|prefetch|speculative-read|speculative-load",
	NULL,
};

static const char *const result_names[] = {
	[0] = "refs|Reference|ops|access",
	[1] = "misses|miss",
	NULL,
};

/* Matches the longest spelling that *TEXT starts with, and moves past it and a dash. */
static bool match_name(const char *const *table, const char **text, uint64_t *value)
{
	size_t best = 0, length;

	for (uint64_t index = 0; table[index]; index++)
		for (const char *name = table[index]; *name; name += length + !!name[length]) {
			length = strcspn(name, "|");
			if (length > best && !strncasecmp(*text, name, length) &&
			    (!(*text)[length] || (*text)[length] == '-')) {
				best = length;
				*value = index;
			}
		}
	*text += best;
	if (best && **text && (*text)[1])
		++*text;
	return best > 0;
}

static bool match_whole(const char *const *table, const char *text, uint64_t *value)
{
	return match_name(table, &text, value) && !*text;
}

/* Writes the first spelling of VALUE. */
static bool name_of(const char *const *table, uint64_t value, char *name, size_t size)
{
	for (; *table; table++)
		if (!value--)
			return text_format(name, size, "%.*s", (int)strcspn(*table, "|"), *table);
	return false;
}

static bool parse_cache(const char *text, uint64_t *config)
{
	uint64_t cache, operation = 0, result = 0;

	if (!match_name(cache_names, &text, &cache))
		return false;
	match_name(operation_names, &text, &operation);
	match_name(result_names, &text, &result);
	*config = cache | operation << 8 | result << 16;
	return !*text;
}

bool event_from_name(const char *name, struct event_attr *attr)
{
	const char *digits = name + 1;

	if (match_whole(hardware_names, name, &attr->config))
		attr->type = TYPE_HARDWARE;
	else if (match_whole(software_names, name, &attr->config))
		attr->type = TYPE_SOFTWARE;
	else if (parse_cache(name, &attr->config))
		attr->type = TYPE_CACHE;
	else if (name[0] == 'r' && scan_hex(&digits, &attr->config) && !*digits)
		attr->type = TYPE_RAW;
	else
		return false;
	return true;
}

static bool describe_cache(uint64_t config, char *text)
{
	static const char *const operations[] = { "load", "store", "prefetch" };
	uint8_t operation = (uint8_t)(config >> 8);
	char cache[64];

	if (operation >= ARRAY_SIZE(operations) ||
	    !name_of(cache_names, config & 0xff, cache, sizeof(cache)))
		return false;
	return text_format(text, EVENT_NAME_LIMIT, "%s-%s%s", cache, operations[operation],
			   config >> 16 & 0xff ? "-misses"
			   : operation == 2    ? "es"
					       : "s");
}

static bool describe_counter(const struct event_attr *attr, char *text)
{
	switch (attr->type) {
	case TYPE_HARDWARE:
		return name_of(hardware_names, (uint32_t)attr->config, text, EVENT_NAME_LIMIT);
	case TYPE_SOFTWARE:
		return name_of(software_names, attr->config, text, EVENT_NAME_LIMIT);
	case TYPE_CACHE:
		return describe_cache(attr->config, text);
	case TYPE_RAW:
		return text_format(text, EVENT_NAME_LIMIT, "r%llx",
				   (unsigned long long)attr->config);
	default:
		return false;
	}
}

const char *event_describe(const struct event_attr *attr, char text[EVENT_NAME_LIMIT])
{
	uint64_t excluded = attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);

	if (!describe_counter(attr, text))
		text_format(text, EVENT_NAME_LIMIT, "type%u/0x%llx/", attr->type,
			    (unsigned long long)attr->config);
	if (excluded)
		text_format(text + strlen(text), 3, excluded == ATTR_EXCLUDE_USER ? ":k" : ":u");
	return text;
}
