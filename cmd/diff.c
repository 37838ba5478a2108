#include "report/format/diff.h"

#include <string.h>
#include <unistd.h>

#include "cmd/common/input_file.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"
#include "report/advice.h"

#define NO_GATE UINT64_MAX

enum {
	LEAST_SAMPLES = 50 /* for the gate; with fewer, even half as much again is noise */
};

static const char *const help[] = {
	"usage: prof diff [OPTIONS] OLD NEW\n"
	"       prof diff [OPTIONS] OLD... vs NEW...\n"
	"Compares CPU time by function, in any files that `prof report` reads.\n"
	"\n"
	"Gate:      --fail-above PERCENT (status 3 if time grew by more)\n"
	"View:      --inline\n",
	FILTER_HELP,
	PATH_HELP,
	"\n"
	"  prof diff --fail-above 5 old*.pb.gz vs new*.pb.gz\n",
	NULL,
};

struct comparison {
	struct view view;
	struct search_paths paths;
	uint64_t budget, gate;
	struct diff diff;
	const char *path; /* being read, */
	enum side side; /* for this side */
	bool is_unfit; /* some capture cannot vouch for a build */
};

static const struct flag flags[] = {
	FLAG(0, "fail-above", VALUE, flag_percent, struct comparison, gate),
	FLAG(0, "inline", NO_VALUE, flag_true, struct comparison, view.inlines),
	{ 0 },
};

static bool check_event(struct comparison *comparison, const struct totals *totals,
			struct error *error)
{
	struct diff *diff = &comparison->diff;
	uint32_t event = strings_add(&diff->strings, totals->name);

	if (!diff->captures[OLD]) {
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

static bool add_capture(struct collector *collector, void *context, struct output *output,
			struct error *error)
{
	struct comparison *comparison = context;
	const struct profile *profile = &collector->profile;
	const struct recording *recording = collector->session.recording;
	const struct totals *totals;
	const char *flaw = NULL;
	uint64_t samples;

	(void)output;
	if (!collector_finish(collector))
		return fail_memory(error);
	totals = profile_event(profile, view_main_event(profile));
	if (!check_event(comparison, totals, error))
		return false;
	if (!diff_add(&comparison->diff, comparison->side, &comparison->view, profile, &samples))
		return fail_memory(error);
	advise(profile, &collector->session);
	advise_of_small_copy(totals->cut_by_copy, totals->weight);
	if (samples < LEAST_SAMPLES)
		flaw = "has too few samples to compare; check the filters, or sample for longer";
	if (profile->lost || profile->throttles || totals->unplaced || recording->cut_short ||
	    recording->damaged)
		flaw = "has lost samples; capture it again, with a lower -F or a larger -m";
	if (flaw)
		warn("%s: %s", comparison->path, flaw);
	comparison->is_unfit |= flaw != NULL;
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

static bool compare(struct comparison *comparison, char **words, struct error *error)
{
	char **new_side = find_new_side(words);
	struct input_file_job job = { .view = &comparison->view,
				      .paths = &comparison->paths,
				      .budget = comparison->budget,
				      .show = add_capture,
				      .context = comparison };
	struct output output;

	for (; *words; words++) {
		comparison->side = words >= new_side;
		job.input = comparison->path = *words;
		if (strcmp(*words, "vs") != 0 && !input_file_show(&job, error))
			return false;
	}
	if (!diff_settle(&comparison->diff))
		return fail_memory(error);
	diff_write(output_begin_stdout(&output), &comparison->diff, isatty(STDOUT_FILENO));
	if (!output_close(&output, true, error))
		return false;
	if (comparison->gate == NO_GATE)
		return true;
	return comparison->is_unfit
		       ? fail(error, "the gate needs complete captures; replace those named above")
		       : shortage_check(error);
}

static int diff_main(int argc, char **argv)
{
	struct comparison comparison = {
		.view = { .format = &format_text,
			  .keys.set = BIT(KEY_SYM) | BIT(KEY_CONTEXT) | BIT(KEY_PID),
			  .tree.shape = TREE_NONE,
			  .children = NO },
		.gate = NO_GATE,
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
	else if (comparison.gate != NO_GATE &&
		 diff_finds_regression(&comparison.diff, comparison.gate))
		status = STATUS_REGRESSION;
	diff_free(&comparison.diff);
	return status;
}

const struct command command_diff = { "diff", "what changed between two profiles", help,
				      diff_main };
