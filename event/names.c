#include "event/names.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "event/trace/tracefs.h"

/* Each table has one entry for each value, in order: its name, then its other spellings. */
static const char hardware_names[] =
	"cycles|cpu-cycles,instructions,cache-references,cache-misses,branches|branch-instructions,"
	"branch-misses,bus-cycles,stalled-cycles-frontend|idle-cycles-frontend,"
	"stalled-cycles-backend|idle-cycles-backend,ref-cycles";
static const char software_names[] =
	"cpu-clock,task-clock,page-faults|faults,context-switches|cs,cpu-migrations|migrations,"
	"minor-faults,major-faults,alignment-faults,emulation-faults,dummy,bpf-output,"
	"cgroup-switches";
static const char cache_names[] = "L1-dcache|l1-d|l1d|L1-data,L1-icache|l1-i|l1i|L1-instruction,"
				  "LLC|L2,dTLB|d-tlb|Data-TLB,iTLB|i-tlb|Instruction-TLB,"
				  "branch|bpu|btb|bpc,node";
static const char operation_names[] = "loads|load|read,stores|store|write,"
				      "prefetches|prefetch|speculative-read|speculative-load";
static const char result_names[] = "refs|Reference|ops|access,misses|miss";

/* Matches the longest spelling that *TEXT starts with, and moves past it and a dash. */
static bool match_name(const char *table, const char **text, uint64_t *value)
{
	size_t best = 0;

	for (uint64_t index = 0; *table;) {
		size_t length = strcspn(table, ",|");

		if (length > best && !strncasecmp(*text, table, length) &&
		    (!(*text)[length] || (*text)[length] == '-')) {
			best = length;
			*value = index;
		}
		table += length;
		index += *table == ',';
		table += *table != '\0';
	}
	*text += best;
	if (best && **text && (*text)[1])
		++*text;
	return best > 0;
}

static bool match_whole(const char *table, const char *text, uint64_t *value)
{
	return match_name(table, &text, value) && !*text;
}

/* Writes the first spelling of VALUE. */
static bool name_of(const char *table, uint64_t value, char *name, size_t size)
{
	while (list_next(&table, name, size))
		if (!value--) {
			name[strcspn(name, "|")] = '\0';
			return true;
		}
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

static bool parse_counter(const char *name, struct event_attr *attr)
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

/* The colon of a trailing ":u", ":kpp" or the like, or NULL. */
static char *find_modifiers(char *name)
{
	char *colon = strrchr(name, ':');

	return colon && colon[1] && !colon[1 + strspn(colon + 1, "ukhp")] ? colon : NULL;
}

/* Adds the flags of LETTERS to ATTR. True if they choose between user and kernel code. */
static bool apply_modifiers(const char *letters, struct event_attr *attr)
{
	uint32_t chosen = 0, precise = 0;

	for (; *letters; letters++)
		if (*letters == 'p')
			precise += precise < 3;
		else
			chosen |= *letters == 'u'   ? ATTR_EXCLUDE_USER
				  : *letters == 'k' ? ATTR_EXCLUDE_KERNEL
						    : ATTR_EXCLUDE_HV;
	if (chosen)
		attr->flags |=
			(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV) & ~chosen;
	attr->flags |= precise << ATTR_PRECISE_SHIFT;
	return chosen;
}

/* Rewrites "NAME/period=N/u" as "NAME:u", and likewise for freq. Other terms are left there. */
static void take_period_term(char *name, struct event_attr *attr)
{
	char *slash = strchr(name, '/');
	const char *rest = slash;

	if (!slash)
		return;
	if (skip_prefix(&rest, "/freq="))
		attr->flags = ATTR_FREQ;
	else if (!skip_prefix(&rest, "/period="))
		return;
	if (!scan_decimal(&rest, &attr->period) || !attr->period || !skip_prefix(&rest, "/"))
		return;
	if (*rest && *rest != ':')
		*slash++ = ':';
	memmove(slash, rest, strlen(rest) + 1);
}

/* NAME is SPELLING without its period or freq term, and without its modifiers if COLON is where
 * they were cut. */
static bool parse_tracepoint(struct recording *recording, const char *spelling, char *name,
			     char *colon, struct event_attr *attr, struct error *error)
{
	if (strchr(name, '/'))
		return fail(error,
			    "cannot use event '%s': give one term, period=N or freq=N, "
			    "and a PMU's event by its code: r11 for cpu/event=0x11/",
			    spelling);
	if (strchr(name, ':') && !strpbrk(name, "{}"))
		return tracefs_add_events(recording, name, attr, error);
	/* What looked like modifiers may be a name, as in probe:up. */
	if (colon) {
		*colon = ':';
		attr->flags &= ATTR_FREQ;
		if (tracefs_add_events(recording, name, attr, error))
			return true;
	}
	return fail(error,
		    "unknown event '%s'; use a name such as cpu-clock, cycles:u, "
		    "L1-dcache-load-misses, r11 or sched:sched_switch",
		    spelling);
}

static bool parse_one(struct recording *recording, const char *spelling, struct error *error)
{
	struct event_attr attr = { 0 };
	char name[EVENT_NAME_LIMIT], *colon;
	bool chose_mode = false;
	struct event *event;

	text_format(name, sizeof(name), "%s", spelling);
	take_period_term(name, &attr);
	colon = find_modifiers(name);
	if (colon) {
		*colon = '\0';
		chose_mode = apply_modifiers(colon + 1, &attr);
	}
	if (!parse_counter(name, &attr))
		return parse_tracepoint(recording, spelling, name, colon, &attr, error);
	event = recording_add_event(recording, &attr);
	spelling = arena_string(&recording->arena, spelling);
	if (!event || !spelling)
		return fail_memory(error);
	event->name = spelling;
	event->has_modifier = chose_mode;
	return true;
}

bool events_parse(struct recording *recording, const char *list, struct error *error)
{
	char name[EVENT_NAME_LIMIT], member[EVENT_NAME_LIMIT];
	const char *group_end = NULL;

	/* The members of a group, "{a,b}:u", become single events with the group's modifiers. */
	for (const char *item = list; list_next(&list, name, sizeof(name)); item = list) {
		bool opens = !group_end && name[0] == '{' && (group_end = strchr(item, '}'));

		if (group_end)
			text_format(member, sizeof(member), "%.*s%.*s",
				    (int)strcspn(name + opens, "}"), name + opens,
				    (int)strcspn(group_end + 1, ", "), group_end + 1);
		if (!parse_one(recording, group_end ? member : name, error)) {
			if (recording->events.count == EVENT_LIMIT)
				error_set(error, "-e names more than %d events; choose fewer",
					  EVENT_LIMIT);
			return false;
		}
		if (strchr(name, '}'))
			group_end = NULL;
	}
	return recording->events.count || fail(error, "-e names no event; try -e cpu-clock");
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
