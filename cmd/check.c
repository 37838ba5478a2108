#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cmd/common/options.h"
#include "cmd/common/output.h"
#include "elf/kernel/kallsyms.h"
#include "event/names.h"
#include "event/perf/sampler.h"
#include "event/perf/trial.h"
#include "event/poll/sampler.h"
#include "event/poll/trial.h"
#include "event/source.h"
#include "event/trace/tracefs.h"

static const char *const help[] = {
	"usage: prof check [--events]\n"
	"Tries what prof needs of this kernel, and says what is missing.\n"
	"The exit status is 0 if either sampler works, and 1 if not.\n"
	"--events lists the events that -e can take here.\n"
	"\n  prof check && prof run -a --duration 5\n",
	NULL,
};

enum {
	COUNTERS_OF_A_TYPE = 7 * 3 * 2 /* at most: caches, operations, results */
};

struct check {
	bool lists_events;
	struct out *out;
	struct abilities abilities;
	struct event_attr clock; /* samples user code, and the kernel if we may */
};

/* One line of the result, at once, as the next trial may take a while. */
static bool say(struct check *check, const char *ability, bool works, const char *remedy)
{
	out_printf(check->out, "%-21s%s%s\n", ability, works ? "yes" : "no: ", works ? "" : remedy);
	out_flush(check->out);
	return works;
}

static bool sees(struct check *check, struct event_attr attr, int32_t wanted)
{
	int32_t seen = trial_run(&check->abilities, &attr, false, wanted);

	return seen > 0 && (seen & wanted);
}

static void check_files(struct check *check)
{
	const char *anchor = NULL;
	uint64_t address;
	enum kallsyms_status names = kallsyms_find_anchor(KALLSYMS_PATH, &anchor, &address);
	struct stat status;
	bool has_proc = say(check, "/proc", file_status("/proc/self/maps", &status),
			    "needs CONFIG_PROC_FS, and `mount -t proc proc /proc`");

	say(check, "/sys", file_status("/sys/devices", &status),
	    "needs CONFIG_SYSFS, and `mount -t sysfs sysfs /sys`");
	say(check, "kernel names", names == KALLSYMS_OK,
	    !has_proc		       ? "needs /proc"
	    : names != KALLSYMS_HIDDEN ? "needs CONFIG_KALLSYMS, or --kallsyms System.map"
				       : "hidden; run as root with kernel.kptr_restrict below 2");
}

static bool check_perf_event(struct check *check)
{
	struct abilities *abilities = &check->abilities;
	struct error error;
	int32_t seen;

	if (!abilities_probe(abilities, event_open, &error))
		return say(check, "perf_event", false, error.text);
	check->clock = (struct event_attr){
		.type = TYPE_SOFTWARE,
		.period = NS_PER_SECOND / DEFAULT_RATE,
		.flags = abilities->kernel_code ? 0 : ATTR_EXCLUDE_KERNEL,
	};
	if (!abilities->kernel_code && (abilities->flags & ATTR_EXCLUDE_CALLCHAIN_USER))
		check->clock.flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	seen = trial_run(abilities, &check->clock, false, SAW_SAMPLE);
	return say(check, "perf_event", seen > 0 && (seen & SAW_SAMPLE),
		   seen == SAW_NO_RING ? "no ring; raise kernel.perf_event_mlock_kb or `ulimit -l`"
				       : "the timer never fires; needs CONFIG_HIGH_RES_TIMERS");
}

static void check_reach(struct check *check)
{
	const struct abilities *abilities = &check->abilities;
	struct timespec step = { 0 };
	int32_t seen = trial_run(abilities, &check->clock, true, SAW_SAMPLE);
	bool fine = !clock_getres(CLOCK_MONOTONIC, &step) && timespec_ns(step) <= NS_PER_MS;

	say(check, "999 samples a second", fine && abilities->max_rate >= DEFAULT_RATE,
	    fine ? "raise kernel.perf_event_max_sample_rate" : "needs CONFIG_HIGH_RES_TIMERS");
	say(check, "whole CPUs", seen > 0 && (seen & SAW_SAMPLE),
	    "run as root, or set kernel.perf_event_paranoid to 0");
}

static void check_stacks(struct check *check)
{
	const char *refusal = check->abilities.kernel_code
				      ? NULL
				      : "run as root, or set kernel.perf_event_paranoid to 1";
	struct event_attr attr = check->clock;

	say(check, "kernel samples", !refusal && sees(check, attr, SAW_KERNEL_SAMPLE),
	    refusal ? refusal : "none came; try -e cycles");
	attr.sample_type = SAMPLE_CALLCHAIN;
	say(check, "kernel call chains", !refusal && sees(check, attr, SAW_KERNEL_CALLER),
	    refusal ? refusal : "needs CONFIG_FRAME_POINTER or another unwinder");
	say(check, "user call chains", sees(check, attr, SAW_USER_CHAIN),
	    "this kernel does not walk user stacks on this CPU");
	attr.sample_type = SAMPLE_REGS_USER | SAMPLE_STACK_USER;
	attr.user_registers = 1;
	attr.user_stack_size = 64;
	say(check, "user stack copies", sees(check, attr, SAW_USER_STATE),
	    "needs a kernel with CONFIG_HAVE_PERF_USER_STACK_DUMP (3.7 or later)");
	attr = check->clock;
	attr.flags |= ATTR_CONTEXT_SWITCH;
	say(check, "context switches", sees(check, attr, SAW_SWITCH), "needs Linux 4.3");
}

static void check_hardware(struct check *check)
{
	struct event_attr cycles = { .flags = check->clock.flags };
	bool counts = say(check, "hardware counters", sees(check, cycles, SAW_COUNT),
			  "needs a PMU, its device tree node and CONFIG_HW_PERF_EVENTS");

	cycles.period = 1000000;
	say(check, "hardware sampling", counts && sees(check, cycles, SAW_SAMPLE),
	    counts ? "the PMU never interrupts; see to its device tree node, or use cpu-clock"
		   : "needs hardware counters; cpu-clock does not");
}

static void check_tracing(struct check *check)
{
	const struct abilities *abilities = &check->abilities;
	const char *refusal = geteuid() ? "run as root" : NULL;

	say(check, "tracepoints", trial_trace(abilities, TRIAL_TRACEPOINT),
	    refusal ? refusal : "needs CONFIG_EVENT_TRACING, and tracefs");
	say(check, "kprobes", trial_trace(abilities, TRIAL_KPROBE),
	    refusal ? refusal : "needs CONFIG_KPROBE_EVENTS, and a kernel not locked down");
	say(check, "uprobes", trial_trace(abilities, TRIAL_UPROBE),
	    refusal ? refusal : "needs CONFIG_UPROBE_EVENTS; on arm64, also a 64-bit prof");
}

static void list_counters(struct check *check, uint32_t type, const char *kind)
{
	struct event_attr attr = { .type = type };
	char name[EVENT_NAME_LIMIT];

	for (uint32_t i = 0; i < COUNTERS_OF_A_TYPE; i++) {
		attr.config = type == TYPE_CACHE ? i / 6 | i / 2 % 3 << 8 | i % 2 << 16 : i;
		attr.flags = check->abilities.kernel_code ? 0 : ATTR_EXCLUDE_KERNEL;
		if (!abilities_try(&check->abilities, &attr))
			continue;
		attr.flags = 0;
		if (!strchr(event_describe(&attr, name), '/'))
			out_printf(check->out, "%-40s [%s event]\n", name, kind);
	}
}

static int list_events(struct check *check)
{
	struct bytes text = { 0 };
	struct error error;
	int top;

	if (!abilities_probe(&check->abilities, event_open, &error))
		return command_failed(&error);
	list_counters(check, TYPE_HARDWARE, "Hardware");
	list_counters(check, TYPE_SOFTWARE, "Software");
	list_counters(check, TYPE_CACHE, "Hardware cache");
	top = tracefs_open(&error);
	if (top < 0)
		error_print(&error);
	tracefs_read(top, "available_events", &text);
	bytes_u8(&text, 0);
	for (char *rest = text.failed ? NULL : text.array.items, *name;
	     (name = strsep(&rest, "\n")) && *name;)
		out_printf(check->out, "%-40s [%s event]\n", name, "Tracepoint");
	bytes_free(&text);
	close(top);
	return STATUS_DONE;
}

static int check_all(struct check *check)
{
	const char *obstacle = poll_trial();
	bool has_perf_event;

	check_files(check);
	has_perf_event = check_perf_event(check);
	say(check, "polling", !obstacle, obstacle);
	if (!say(check, "sampling", has_perf_event || !obstacle, "needs perf_event or polling"))
		return STATUS_FAILED;
	say(check, has_perf_event ? "uses perf_event" : "uses polling",
	    has_perf_event || perf_obstacle(NULL), "only if you give --sampler poll");
	if (!has_perf_event) {
		say(check, "timers between ticks", !poll_coarse_tick(),
		    "shares of periodic work can be skewed; needs CONFIG_HIGH_RES_TIMERS");
		return STATUS_DONE;
	}
	check_reach(check);
	check_stacks(check);
	check_hardware(check);
	check_tracing(check);
	return STATUS_DONE;
}

static const struct flag flags[] = {
	FLAG(0, "events", NO_VALUE, flag_true, struct check, lists_events),
	{ 0 },
};

static int check_main(int argc, char **argv)
{
	struct check check = { 0 };
	const struct flag_group groups[] = { { flags, &check }, { 0 } };
	struct output output;

	if (*options_parse(&command_check, argc, argv, groups, ANY_ORDER))
		usage_error(&command_check, "check takes no arguments");
	check.out = output_begin_stdout(&output);
	return output_end(&output, check.lists_events ? list_events(&check) : check_all(&check));
}

const struct command command_check = { "check", "what this kernel can do, and what is missing",
				       help, check_main };
