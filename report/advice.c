#include "report/advice.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "elf/debug.h"
#include "report/hints.h"

enum {
	MOST_WARNINGS = 3,
	LEAST_PERCENT = 1,
	IDLE_PERIODS = 20 /* a target that gives no sample in so many was hardly running */
};

static void warn_of(const struct dso *dso, const char *what, struct hint hint)
{
	char id[BUILD_ID_TEXT];

	build_id_text(&dso->build_id, id);
	warn("%s: %s%s%s%s%s%s%s%s", dso->path, what, hint.text ? "; " : "",
	     hint.text ? hint.text : "", hint.more ? "; " : "", hint.more ? hint.more : "",
	     *id ? " (build ID " : "", id, *id ? ")" : "");
}

static void warn_of_share(const struct dso *dso, double percent, const char *what, struct hint hint)
{
	char text[64];

	text_format(text, sizeof(text), "%.0f%% of %s", percent, what);
	warn_of(dso, text, hint);
}

static bool lacks_symbol(const struct profile *profile, const struct location *location)
{
	return !profile_is_named(profile, location) && location->grain != GRAIN_OBJECT &&
	       (profile->detail & (DETAIL_SYMBOLS | DETAIL_SYMBOLS_FOR_LINES));
}

static bool lacks_debug_information(const struct profile *profile, const struct location *location)
{
	const struct object *object = profile_object(profile, location->object);

	return !object->has_dwarf && object->identity.kind < DSO_KERNEL_CODE &&
	       object->identity.kind != DSO_VDSO && !lacks_symbol(profile, location);
}

/* Goes through the objects that most deserve a warning, the worst first. */
struct ranking {
	const struct dsos *dsos;
	uint64_t (*measure)(const struct ranking *, const struct dso *); /* 0 for no warning */
	uint64_t samples; /* of all objects */
	uint64_t *lacking; /* by object, for measure_lacking() */
	const struct dso *dso; /* the present one */
	uint32_t shown;
};

static bool ranking_next(struct ranking *ranking)
{
	const struct dso *last = ranking->dso;
	uint64_t limit = last ? ranking->measure(ranking, last) : UINT64_MAX, most = 0;

	if (ranking->shown++ == MOST_WARNINGS)
		return false;
	for (uint32_t i = 0; i < ranking->dsos->all.count; i++) {
		uint64_t amount = ranking->measure(ranking, dsos_at(ranking->dsos, i));

		if (amount > most &&
		    (amount < limit || (amount == limit && last && i > last->number))) {
			ranking->dso = dsos_at(ranking->dsos, i);
			most = amount;
		}
	}
	return most;
}

static uint64_t measure_lacking(const struct ranking *ranking, const struct dso *dso)
{
	uint64_t samples = ranking->lacking[dso->number];

	return percent_of(samples, ranking->samples) >= LEAST_PERCENT ? samples : 0;
}

/* Warns of the objects with the most samples at locations that LACK something. */
static void warn_of_worst(const struct profile *profile, const struct dsos *dsos,
			  bool (*lacks)(const struct profile *, const struct location *),
			  const char *what,
			  struct hint (*explain)(const struct dsos *, const struct dso *))
{
	uint64_t *samples = shortage_if_null(calloc(dsos->all.count, sizeof(*samples)));
	struct ranking worst = { dsos, measure_lacking, .lacking = samples };

	for (uint32_t i = 0; samples && i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		const struct location *location = profile_location(profile, count->location);

		worst.samples += profile_amount(profile, count);
		samples[location->object] +=
			lacks(profile, location) ? profile_amount(profile, count) : 0;
	}
	while (samples && ranking_next(&worst))
		warn_of_share(worst.dso, percent_of(samples[worst.dso->number], worst.samples),
			      what, explain(dsos, worst.dso));
	free(samples);
}

static void warn_of_troubles(const struct dsos *dsos)
{
	for (uint32_t i = 0, shown = 0; i < dsos->all.count && shown < MOST_WARNINGS; i++)
		if (dsos_at(dsos, i)->trouble) {
			warn_of(dsos_at(dsos, i), "lines or inlined calls are missing",
				(struct hint){ .text = debug_explain(dsos_at(dsos, i)->trouble) });
			shown++;
		}
}

static uint64_t measure_cuts(const struct ranking *ranking, const struct dso *dso)
{
	return dso->number != OBJECT_UNKNOWN && !dso_is_kernel(dso) &&
			       percent_of(dso->cut_stacks, ranking->samples) >= LEAST_PERCENT
		       ? dso->cut_stacks
		       : 0;
}

void advise_of_cuts(const struct session *session, uint64_t samples)
{
	struct ranking worst = { &session->dsos, measure_cuts, .samples = samples };

	while (ranking_next(&worst))
		warn_of_share(worst.dso, percent_of(worst.dso->cut_stacks, samples),
			      "stacks are cut here", hint_for_cuts(session, worst.dso));
}

bool advise_of_small_copy(uint64_t cut, uint64_t all)
{
	if (percent_of(cut, all) < LEAST_PERCENT)
		return false;
	warn("%.0f%% of stacks are deeper than their copy; raise it with --call-graph dwarf,BYTES, up to 65528",
	     percent_of(cut, all));
	return true;
}

/* At an exec that changes privileges, the kernel ends a task's events with a record of an exit. */
static bool was_detached(const struct session *session)
{
	return session->tasks.unmapped_exec && session->recording->live &&
	       !session->recording->polled && !session->recording->lost_track;
}

void advise_of_detached(const struct session *session)
{
	if (was_detached(session))
		warn("%s: the kernel stops sampling a program that is set-user-ID or unreadable; "
		     "run prof as root, with -a",
		     strings_get(session->tasks.names, session->tasks.unmapped_exec));
}

void advise(const struct profile *profile, const struct session *session)
{
	const struct dsos *dsos = &session->dsos;
	uint64_t samples = 0;

	warn_of_worst(profile, dsos, lacks_symbol, "samples have no symbol", hint_for_names);
	/* A pprof file is complete enough without them, as they can be added later. */
	if ((profile->detail & (DETAIL_LINES | DETAIL_INLINES)) &&
	    !(profile->detail & DETAIL_IDENTITY))
		warn_of_worst(profile, dsos, lacks_debug_information,
			      "samples have no debug information", hint_for_lines);
	warn_of_troubles(dsos);
	for (uint32_t i = 0; i < profile->events.count; i++)
		samples += profile_event(profile, i)->samples;
	advise_of_cuts(session, MAX(samples, profile->unwound));
	advise_of_detached(session);
}

static uint64_t measure_unnamed(const struct ranking *ranking, const struct dso *dso)
{
	return dso->problem || percent_of(dso->unnamed_samples, ranking->samples) >= LEAST_PERCENT
		       ? dso->unnamed_samples + 1ULL
		       : 0;
}

void advise_of_problems(const struct dsos *dsos, uint64_t samples)
{
	struct ranking worst = { dsos, measure_unnamed, .samples = samples };

	while (ranking_next(&worst))
		if (worst.dso->problem)
			warn_of(worst.dso, "no symbols", hint_for_names(dsos, worst.dso));
		else
			warn_of_share(worst.dso, percent_of(worst.dso->unnamed_samples, samples),
				      "samples have no symbol", hint_for_names(dsos, worst.dso));
	warn_of_troubles(dsos);
}

void advise_of_unnamed(const struct profile *profile, const struct dsos *dsos)
{
	for (uint32_t object = 1, shown = 0; object < dsos->all.count && shown < MOST_WARNINGS;
	     object++) {
		/* No other file would name what these leave out. */
		if (profile_object(profile, object)->has_dwarf ||
		    dsos_at(dsos, object)->identity.kind == DSO_VDSO)
			continue;
		for (uint32_t i = 0; i < profile->locations.count; i++) {
			const struct location *location = profile_location(profile, i);

			if (location->object != object || location->frame)
				continue;
			warn_of(dsos_at(dsos, object), "some frames have no symbol",
				hint_for_names(dsos, dsos_at(dsos, object)));
			shown++;
			break;
		}
	}
	warn_of_troubles(dsos);
}

/* The end of the message that there are no samples. */
static const char *silence_remedy(const struct session *session)
{
	const struct recording *recording = session->recording;
	const struct event_attr *attr;

	if (!recording->live || was_detached(session) || session_lost(session))
		return "";
	attr = &recording_event(recording, 0)->attr;
	if (!attr_is_clock(attr))
		return attr_period(attr) > 1 ? "; the event was too rare; lower -c"
					     : "; the event did not occur";
	if (recording->duration / IDLE_PERIODS < attr_period(attr))
		return "; let the target run longer, or raise the rate with -F";
	if (attr->flags & ATTR_EXCLUDE_USER)
		return "; the target hardly ran in the kernel";
	return attr->flags & ATTR_EXCLUDE_KERNEL
		       ? "; the target hardly ran in user code; `prof stacks` shows where it is"
		       : "; the target hardly ran; --off-cpu or `prof stacks` shows where it waits";
}

void advise_of_no_samples(const struct session *session, bool filtered, bool by_time)
{
	if (by_time)
		warn("no sample to show in that --time; the whole capture is 0%%,100%%");
	else if (filtered)
		warn("the filters let no sample through; --comms, --dsos and --symbols take whole "
		     "names, as a report without filters shows them");
	else
		warn("no samples were taken%s", silence_remedy(session));
}
