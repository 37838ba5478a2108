#include <string.h>
#include <unistd.h>

#include "cmd/common/input_file.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"
#include "report/advice.h"
#include "report/format/diff/write.h"

#define NO_GATE UINT64_MAX

enum {
	LEAST_SAMPLES = 50 /* for the gate; with fewer, even half as much again is noise */
};

static const char *const help[] = {
	"usage: prof diff [OPTIONS] OLD NEW\n"
	"       prof diff [OPTIONS] OLD... vs NEW...\n"
	"Compares CPU time by function, in any files that `prof report` reads.\n"
	"\n"
	"Time:      --wall (running plus waiting, in captures made with --off-cpu)\n"
	"           --per-second (for captures that differ in length)\n"
	"Gate:      --fail-above PERCENT (status 3 if time grew by more)\n"
	"View:      --inline   --format text|json\n",
	FILTER_HELP,
	PATH_HELP,
	"\n"
	"  prof diff --fail-above 5 old*.pb.gz vs new*.pb.gz\n",
	NULL,
};

struct comparison {
	struct view view;
	struct search_paths paths;
	uint64_t budget, limit;
	bool as_json;
	struct gate gate;
	struct diff diff;
	const char *path; /* being read, */
	enum side side; /* for this side */
	bool is_unfit; /* some capture cannot vouch for a build */
};

static const char *flag_form(const char *text, void *field)
{
	*(bool *)field = !strcmp(text, "json");
	return *(bool *)field || !strcmp(text, "text") ? NULL : "text or json";
}

static const struct flag flags[] = {
	FLAG(0, "wall", NO_VALUE, flag_true, struct comparison, diff.wall),
	FLAG(0, "per-second", NO_VALUE, flag_true, struct comparison, diff.per_second),
	FLAG(0, "format", VALUE, flag_form, struct comparison, as_json),
	FLAG(0, "fail-above", VALUE, flag_percent, struct comparison, limit),
	FLAG(0, "inline", NO_VALUE, flag_true, struct comparison, view.inlines),
	{ 0 },
};

static bool check_event(struct comparison *comparison, const struct totals *totals,
			struct error *error)
{
	struct diff *diff = &comparison->diff;
	uint32_t event = strings_add(&diff->strings, totals->name);

	if (!diff->captures.count) {
		diff->event = event;
		diff->is_clock = totals->is_clock;
	}
	if (event == diff->event)
		return true;
	error_set(error, "%s: has the event %s, not %s; sample both sides alike", comparison->path,
		  totals->name, strings_get(&diff->strings, diff->event));
	if (!diff->is_clock || !totals->is_clock)
		return false;
	warn("%s", error->text);
	return true;
}

/* A pprof file without waits does not say if there were none, unless one thread ran throughout. */
static bool shows_waiting(const struct collector *collector, const struct totals *totals)
{
	uint64_t duration = collector->profile.duration, busy = totals_busy(totals);

	return totals->off_cpu || collector->session.recording->off_cpu ||
	       (totals->is_clock && MAX(busy, duration) - MIN(busy, duration) < duration / 10);
}

static bool check_times(const struct comparison *comparison, const struct collector *collector,
			const struct totals *totals, struct error *error)
{
	if (comparison->diff.wall && !shows_waiting(collector, totals))
		return fail(error,
			    "%s: has no time off the CPU; for --wall, capture with --off-cpu",
			    comparison->path);
	if (comparison->diff.per_second && !collector->profile.duration)
		return fail(error,
			    "%s: does not say how long it took; for --per-second, capture it again "
			    "with this prof",
			    comparison->path);
	return true;
}

/* The way out if the capture lacks some of its samples; else NULL. */
static const char *remedy_for_loss(const struct collector *collector, const struct totals *totals)
{
	const struct recording *recording = collector->session.recording;

	if (collector->profile.lost || collector->profile.throttles)
		return "capture it again, with a lower -F or a larger -m";
	if (recording->cut_short || recording->damaged)
		return "copy or capture it again";
	return totals->unplaced ? "raise --max-memory" : NULL;
}

static bool add_capture(struct collector *collector, void *context, struct output *output,
			struct error *error)
{
	struct comparison *comparison = context;
	const struct profile *profile = &collector->profile;
	const struct totals *totals;
	struct diff_capture *capture;
	const char *remedy;

	(void)output;
	if (!collector_finish(collector))
		return fail_memory(error);
	totals = profile_event(profile, view_main_event(profile));
	if (!check_event(comparison, totals, error) ||
	    !check_times(comparison, collector, totals, error))
		return false;
	capture = diff_add(&comparison->diff, comparison->side, comparison->path, &comparison->view,
			   profile);
	if (!capture)
		return fail_memory(error);
	advise(profile, &collector->session);
	advise_of_small_copy(totals->cut_by_copy, totals->weight);
	remedy = remedy_for_loss(collector, totals);
	if (remedy) {
		capture->flaw = FLAW_LOST_SAMPLES;
		warn("%s: has lost samples; %s", comparison->path, remedy);
	} else if (capture->samples < LEAST_SAMPLES) {
		capture->flaw = FLAW_FEW_SAMPLES;
		warn("%s: has too few samples to compare; check the filters, or sample for longer",
		     comparison->path);
	}
	comparison->is_unfit |= capture->flaw != FLAW_NONE;
	return true;
}

/* Gives the word that the new side starts with: "vs", or the second of two files. */
static char **find_new_side(char **words)
{
	uint32_t count = 0, marks = 0, at = 1;

	for (; words[count]; count++)
		if (!strcmp(words[count], "vs")) {
			marks++;
			at = count;
		}
	if (marks ? marks > 1 || !at || at + 1 == count : count != 2)
		usage_error(&command_diff,
			    "give two files, or several with `vs` between the sides");
	return words + at;
}

/* Sets ERROR if the captures are unfit. */
static void judge(struct comparison *comparison, struct error *error)
{
	struct gate *gate = &comparison->gate;

	gate->limit = (double)comparison->limit / PERCENT;
	if (comparison->is_unfit)
		error_set(error, "the gate needs complete captures; replace those named above");
	if (comparison->is_unfit || !shortage_check(error))
		gate->verdict = VERDICT_UNFIT;
	else if (gate_find(&comparison->diff, gate->limit))
		gate->verdict = VERDICT_REGRESSION;
	else
		gate->verdict = VERDICT_PASS;
}

static bool compare(struct comparison *comparison, char **words, struct error *error)
{
	char **new_side = find_new_side(words);
	struct input_file_job job = { .view = &comparison->view,
				      .paths = &comparison->paths,
				      .budget = comparison->budget,
				      .show = add_capture,
				      .context = comparison };
	struct output output;
	struct out *out;

	for (; *words; words++) {
		comparison->side = words >= new_side;
		job.input = comparison->path = *words;
		if (strcmp(*words, "vs") != 0 && !input_file_show(&job, error))
			return false;
	}
	if (!diff_settle(&comparison->diff))
		return fail_memory(error);
	if (comparison->limit != NO_GATE)
		judge(comparison, error);
	out = output_begin_stdout(&output);
	if (comparison->as_json)
		diff_write_json(out, &comparison->diff, &comparison->gate);
	else
		diff_write_text(out, &comparison->diff,
				isatty(STDOUT_FILENO) ? terminal_size().columns : 0);
	if (!output_close(&output, true, error))
		return false;
	gate_explain(&comparison->diff, &comparison->gate);
	return comparison->gate.verdict != VERDICT_UNFIT;
}

static int diff_main(int argc, char **argv)
{
	struct comparison comparison = {
		.view = { .format = &format_text,
			  .keys.set = BIT(KEY_SYM) | BIT(KEY_CONTEXT) | BIT(KEY_PID),
			  .tree.shape = TREE_NONE,
			  .children = NO },
		.limit = NO_GATE,
	};
	const struct flag_group groups[] = {
		{ flags, &comparison },
		{ filter_flags, &comparison.view },
		{ path_flags, &comparison.paths },
		{ memory_flags, &comparison.budget },
		{ 0 },
	};
	char **words = options_parse(&command_diff, argc, argv, groups, ANY_ORDER);
	int status = STATUS_DONE;
	struct error error;

	if (comparison.view.inlines)
		require_lines(&command_diff, "--inline");
	if (!compare(&comparison, words, &error))
		status = command_failed(&error);
	else if (comparison.gate.verdict == VERDICT_REGRESSION)
		status = STATUS_REGRESSION;
	diff_free(&comparison.diff);
	return status;
}

const struct command command_diff = { "diff", "what changed between two profiles", help,
				      diff_main };
