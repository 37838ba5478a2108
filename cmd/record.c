#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cmd/common/capture.h"
#include "cmd/common/resources.h"
#include "report/advice.h"
#include "report/recorder.h"

static const char *const help[] = {
	"usage: prof record [OPTIONS] [--] [COMMAND ARGS...]\n"
	"Writes raw samples to a file that `prof report` and perf can read.\n"
	"\n",
	TARGET_HELP,
	DELAY_HELP,
	SAMPLING_HELP,
	LATENCY_HELP,
	"Output:    -o FILE (perf.data; an existing one is kept as FILE.old; - is stdout)\n"
	"           -q says nothing unless samples were lost\n"
	"\n"
	"  prof record -g -- ./server --once\n"
	"  prof record -a --duration 10 -o - | gzip >busy.data.gz\n",
	NULL,
};

struct record_output {
	const char *path;
	bool quiet;
};

static const char *flag_of_run(const char *text, void *field)
{
	(void)text;
	(void)field;
	usage_error(&command_run, "record has no windows; to keep the last across a reset, use "
				  "`prof run --interval S --keep N --serial -o FILE`");
}

static const struct flag output_flags[] = {
	{ "interval", flag_of_run, 0, 0, ATTACHED_VALUE },
	{ "keep", flag_of_run, 0, 0, ATTACHED_VALUE },
	FLAG('o', "output", VALUE, flag_text, struct record_output, path),
	FLAG('q', "quiet", NO_VALUE, flag_true, struct record_output, quiet),
	{ 0 },
};

static const struct flag latency_flags[] = {
	{ "latency", flag_latency, 0, 0, NO_VALUE },
	{ 0 },
};

static void sum_up(const struct recorder *recorder, bool quiet)
{
	uint64_t lost = session_lost(&recorder->session), throttles = recorder->session.throttles;

	if (!quiet)
		warn("wrote %llu samples to %s (%.2f MB)", (unsigned long long)recorder->samples,
		     recorder->writer.path, (double)recorder->writer.out.total / 1e6);
	if (lost)
		warn("%llu samples were lost%s", (unsigned long long)lost,
		     recorder->session.recording->starved
			     ? ""
			     : "; lower -F, raise -m or write to a faster disk");
	if (recorder->gaps)
		warn(DELAY_GAPS_WARNING);
	if (throttles)
		warn("the kernel throttled sampling %llu times; lower -F",
		     (unsigned long long)throttles);
}

/* The file does not keep these causes. */
static void warn_of_gaps(const struct session *session, uint64_t samples)
{
	if (!samples)
		advise_of_no_samples(session, false, false);
	advise_of_cuts(session, samples);
	advise_of_small_copy(session->cut_by_copy, samples);
	advise_of_detached(session);
}

static bool record_to(struct live *live, const struct record_output *to, uint64_t budget,
		      struct error *error)
{
	struct recorder recorder;
	struct error closing;
	bool ok;

	live->recording.stores_chains = live->request.sampling->call_graph != CALL_GRAPH_DWARF &&
					recording_event(&live->recording, 0)->attr.user_stack_size;
	if (!recorder_open(&recorder, to->path, &live->recording, capture_budget_left(live, budget),
			   error))
		return recorder.writer.out.error == EPIPE;
	ok = live_start(live, recorder_sink(&recorder), error) &&
	     data_writer_commit(&recorder.writer, error);
	if (ok)
		live_run(live);
	if (ok && !to->quiet && !recorder.writer.out.error)
		warn_of_gaps(&recorder.session, recorder.samples);
	if (!recorder_close(&recorder, ok ? error : &closing))
		return ok && recorder.writer.out.error == EPIPE;
	if (ok)
		sum_up(&recorder, to->quiet);
	return ok;
}

static int record_main(int argc, char **argv)
{
	struct record_output to = { .path = "perf.data" };
	struct sample_options sampling = { 0 };
	struct target target = { 0 };
	uint64_t budget = 0;
	const struct flag_group groups[] = {
		{ target_flags, &target },    { sampling_flags, &sampling },
		{ latency_flags, &sampling }, { memory_flags, &budget },
		{ output_flags, &to },	      { 0 },
	};
	struct capture_request request;
	struct error error;
	struct live live;
	bool ok;

	target_settle(&command_record, &target,
		      options_parse(&command_record, argc, argv, groups, OPTIONS_FIRST));
	sampling.data_maps = sampling.call_graph == CALL_GRAPH_DWARF;
	budget = memory_budget(budget);
	request = capture_describe(&command_record, &target, &sampling, budget);
	request.divert_output = !strcmp(to.path, "-");
	if (request.divert_output && isatty(STDOUT_FILENO))
		usage_error(&command_record,
			    "-o - would write binary data to the terminal; pipe it");
	ok = live_open(&live, &request, &error) && record_to(&live, &to, budget, &error);
	live_close(&live);
	recording_free(&live.recording);
	return capture_status(live.request.target, &live.workload, ok ? NULL : &error);
}

const struct command command_record = { "record", "write raw samples to perf.data", help,
					record_main };
