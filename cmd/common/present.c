#include "cmd/common/present.h"

#include "report/advice.h"
#include "report/format/serial/serial.h"
#include "report/import.h"
#include "report/names.h"
#include "report/shrink.h"

enum {
	SHELL_ROWS = 2, /* the command above a summary, and the prompt below */
	LEAST_SUMMARY_ROWS = 14 /* warnings give way to these */
};

/* What the table says in its header, the others have no place for. */
static void warn_of_gaps(const struct view *view, const struct profile *profile,
			 const struct session *session, struct output *output)
{
	uint32_t event = view_main_event(profile), sampled = 0;
	const struct totals *totals = profile_event(profile, event);

	for (uint32_t i = 0; i < profile->events.count; i++)
		sampled += profile_event(profile, i)->samples != 0;
	if (sampled ? !totals->unplaced && !view_admits_any(view, profile)
		    : !output->told_of_sampling && !profile->delays.coverage)
		advise_of_no_samples(session, sampled, !sampled && view->time.kind);
	if (!output->told_of_small_copy)
		output->told_of_small_copy =
			advise_of_small_copy(totals->cut_by_copy, totals->weight);
	if (view_is_text(view) && !view->quiet && !view->summary)
		return;
	if (sampled > 1 && view->format->holds_one_event)
		warn("this format holds one event; showing %s", totals->name);
	if (!output->told_of_sampling &&
	    ((profile->lost && !session->recording->starved) || profile->throttles))
		warn("%llu samples were lost and sampling was throttled %llu times; lower -F or raise -m",
		     (unsigned long long)profile->lost, (unsigned long long)profile->throttles);
	if (totals->unplaced)
		warn("%.2f%% of samples are left out; raise --max-memory",
		     percent_of(totals->unplaced, totals->weight));
}

/* False if memory ran out. */
static bool write_encoded(struct output *output, const struct view *view, const struct bytes *file)
{
	if (view->serial)
		return serial_write(output_begin(output), bytes_span(file));
	out_bytes(output_begin(output), file->array.items, file->array.count);
	return true;
}

static bool write_binary(struct output *output, const struct view *view, struct profile *profile,
			 struct error *error)
{
	uint64_t limit = view->serial	   ? serial_capacity(view->max_bytes)
			 : view->max_bytes ? view->max_bytes
					   : UINT64_MAX;
	uint32_t event = view_main_event(profile);
	struct bytes file = { 0 };
	bool shrunk, ok = shrink_to_fit(profile, view, limit, &file, &shrunk);

	if (!ok && file.failed)
		error_set_shortage(error, SHORTAGE_MEMORY);
	else if (!ok)
		error_set(error, "the profile does not fit; raise --max-bytes");
	else
		ok = write_encoded(output, view, &file) || fail_memory(error);
	bytes_free(&file);
	profile->detail &= ~(DETAIL_LINES | DETAIL_INLINES);
	if (ok && shrunk && out_flush(&output->out))
		warn("to keep to --max-bytes, rare lines were merged and %.1f%% of stacks thinned; "
		     "--max-bytes 0 keeps all",
		     percent_of(profile_pruned(profile, event),
				profile_event(profile, event)->weight));
	return ok;
}

static bool write_result(struct output *output, const struct view *view, struct profile *profile,
			 struct error *error)
{
	if (view->format->encode)
		return write_binary(output, view, profile, error);
	return view->format->write(output_begin(output), view, profile) || fail_memory(error);
}

/* Nothing is merged or shrunk, as each thread's every address matters. */
static bool present_threads(struct collector *collector, struct output *output, struct error *error)
{
	const struct view *view = collector->view;
	struct profile *profile = &collector->profile;
	struct dsos *dsos = &collector->session.dsos;
	uint32_t detail = view->format->detail | DETAIL_SYMBOLS |
			  (view->format->holds_one_event ? 0 : DETAIL_LINES) |
			  (view->inlines ? DETAIL_INLINES : 0);
	struct bytes file = { 0 };
	bool ok = (collector->imported ? import_names(profile, dsos, detail)
				       : names_attach(profile, dsos, MARKER_COUNT, detail)) &&
		  threads_relate(&profile->threads);

	if (ok && !view->format->encode)
		ok = view->format->write_threads(output_begin(output), view, profile);
	else if (ok)
		ok = view->format->encode(&file, view, profile,
					  view->serial ? serial_capacity(0) : UINT64_MAX) &&
		     write_encoded(output, view, &file);
	bytes_free(&file);
	if (ok && out_flush(&output->out) && !view->format->is_capture)
		advise_of_unnamed(profile, dsos);
	return ok || fail_memory(error);
}

/* The warnings come first, so that the summary can take what they leave of the screen. */
static bool present_summary(struct collector *collector, struct view *view, struct output *output,
			    struct error *error)
{
	struct profile *profile = &collector->profile;
	uint32_t event = view_main_event(profile), rows = view->terminal.rows;
	double pruned =
		percent_of(profile_pruned(profile, event), profile_event(profile, event)->weight);

	warn_of_gaps(view, profile, &collector->session, output);
	if (pruned >= 1)
		warn("%.0f%% of stacks are estimates; raise --max-memory or --max-bytes", pruned);
	advise(profile, &collector->session);
	rows -= MIN(SHELL_ROWS, rows);
	view->terminal.rows = MAX(rows - MIN(warned_rows(), rows), MIN(LEAST_SUMMARY_ROWS, rows));
	return write_result(output, view, profile, error);
}

bool present(struct collector *collector, struct output *output, struct error *error)
{
	struct profile *profile = &collector->profile;
	struct view view = *collector->view;

	if (profile->threads.all.count && (view.format->write_threads || view.format->encode))
		return present_threads(collector, output, error);
	if (!collector_finish(collector))
		return fail_memory(error);
	view.summary = view_has_summary(&view, profile);
	if (view.summary)
		return present_summary(collector, &view, output, error);
	view_add_activity(&view, profile);
	if (!write_result(output, &view, profile, error))
		return false;
	if (!out_flush(&output->out))
		return true;
	warn_of_gaps(&view, profile, &collector->session, output);
	/* Of many windows, the first says it for all. */
	if (!output->advised)
		advise(profile, &collector->session);
	output->advised = true;
	return true;
}

bool present_job(struct collector *collector, void *context, struct output *output,
		 struct error *error)
{
	(void)context;
	return present(collector, output, error);
}
