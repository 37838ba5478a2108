#include "event/perf/event_list.h"

#include <string.h>

#include "base/text.h"
#include "event/names.h"
#include "event/trace/tracefs.h"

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
	if (!event_from_name(name, &attr))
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
