#include "event/perf/attrs.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "arch/arch.h"
#include "arch/frames.h"
#include "base/text.h"
#include "event/names.h"
#include "event/perf/event_list.h"
#include "event/perf/pace.h"

enum {
	SMALLEST_STACK_COPY = 1 << 10,
	COPIES_IN_RING = 32,
	DEFAULT_RING_SIZE = 256 << 10,
	SMALLEST_RING_SIZE = 32 << 10,
	TRACKING_RING_SIZE = 128 << 10, /* holds the start and end of some 150 programs */
	LARGEST_RING_SIZE = 8 << 20,
	USUAL_SWITCH_RATE = 8000,
	HIGHEST_RATE = 100000
};

static void set_period(struct event_attr *attr, const struct sample_options *sampling,
		       uint64_t rate)
{
	/* Given SAMPLE_PERIOD, software events ignore a fixed period and sample every time. */
	if (!attr->period)
		attr->period = sampling->period;
	if (attr->period && !(attr->flags & ATTR_FREQ))
		return;
	attr->sample_type |= SAMPLE_PERIOD;
	if (attr->period)
		return;
	if (attr->type == TYPE_TRACEPOINT && !sampling->rate) {
		attr->period = 1;
	} else {
		attr->period = rate;
		attr->flags |= ATTR_FREQ;
	}
}

static uint64_t fit_rate(uint64_t rate, const struct abilities *abilities)
{
	if (rate <= abilities->max_rate)
		return rate;
	warn("cannot sample at %llu Hz: kernel.perf_event_max_sample_rate is %llu; raise it "
	     "(sampling at that rate)",
	     (unsigned long long)rate, (unsigned long long)abilities->max_rate);
	return abilities->max_rate;
}

static uint32_t default_rate(const struct sample_options *sampling, struct recording *recording)
{
	const struct event_attr *first = &recording_event(recording, 0)->attr;
	uint32_t takers = 0, rate;

	for (uint32_t i = 0; i < recording->events.count; i++) {
		const struct event_attr *attr = &recording_event(recording, i)->attr;

		takers += !attr->period && attr->type != TYPE_TRACEPOINT;
	}
	takers *= sampling->is_watch ? 2 : 1;
	rate = takers ? pace_measure_rate(sampling->call_graph, takers) : DEFAULT_RATE;
	if (rate == DEFAULT_RATE)
		return rate;
	warn("this CPU is slow, so sampling at %u Hz to keep the slowdown near 5%%; -F sets the rate",
	     rate);
	if (attr_is_clock(first) && !first->period)
		recording->count_unit = NS_PER_SECOND / DEFAULT_RATE;
	return rate;
}

bool attrs_fit_privilege(const struct abilities *abilities, struct recording *recording,
			 struct error *error)
{
	bool narrowed = false;

	for (uint32_t i = 0; !abilities->kernel_code && i < recording->events.count; i++) {
		struct event *event = recording_event(recording, i);
		char name[EVENT_NAME_LIMIT + 2];

		/* New kernels want this said apart; it came along with the flag for user chains. */
		if (abilities->flags & ATTR_EXCLUDE_CALLCHAIN_USER)
			event->attr.flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
		if (event->attr.flags & ATTR_EXCLUDE_KERNEL)
			continue;
		if (event->has_modifier)
			return abilities_explain(abilities, event->name, EACCES, error);
		event->attr.flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
		text_format(name, sizeof(name), "%s:u", event->name);
		event->name = arena_string(&recording->arena, name);
		if (!event->name)
			return fail_memory(error);
		narrowed = true;
	}
	if (narrowed)
		warn("cannot measure the kernel: kernel.perf_event_paranoid is %d; run as root or set "
		     "it to 1 (measuring user code only)",
		     (int)abilities->paranoid);
	return true;
}

static bool add_switches(const struct abilities *abilities, struct recording *recording,
			 struct error *error)
{
	struct event_attr attr = attr_for_switches();

	if (recording->events.count > 1 || !attr_is_clock(&recording_event(recording, 0)->attr))
		return fail(error, "--off-cpu adds to the time on the CPU; leave -e out");
	if (!(abilities->flags & ATTR_CONTEXT_SWITCH))
		return fail(error,
			    "--off-cpu needs records of context switches, from Linux 4.3 on");
	if (!abilities->kernel_code)
		return abilities_explain(abilities, "context-switches", EACCES, error);
	recording->off_cpu = true;
	return recording_add_event(recording, &attr) || fail_memory(error);
}

bool attrs_add_events(const struct sample_options *sampling, const struct abilities *abilities,
		      const struct scope *scope, struct recording *recording, struct error *error)
{
	uint64_t rate = 0;

	if (!events_parse(recording, sampling->events ? sampling->events : "cpu-clock", error) ||
	    (sampling->off_cpu && !add_switches(abilities, recording, error)))
		return false;
	if (!sampling->period)
		rate = fit_rate(sampling->rate ? sampling->rate : default_rate(sampling, recording),
				abilities);
	for (uint32_t i = 0; i < recording->events.count; i++) {
		struct event_attr *attr = &recording_event(recording, i)->attr;

		attr->sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU;
		if (recording->events.count > 1)
			attr->sample_type |= SAMPLE_ID;
		if (attr->type == TYPE_TRACEPOINT)
			attr->sample_type |= SAMPLE_RAW;
		if (sampling->call_graph != CALL_GRAPH_NONE) {
			attr->sample_type |= SAMPLE_CALLCHAIN;
			attr->max_stack = abilities->max_stack;
		}
		if (sampling->call_graph == CALL_GRAPH_KERNEL)
			attr->flags |= abilities->flags & ATTR_EXCLUDE_CALLCHAIN_USER;
		if (attr->flags & ATTR_FREQ)
			attr->period = fit_rate(attr->period, abilities);
		set_period(attr, sampling, rate);
		attr->read_format = READ_ID;
		attr->flags |=
			ATTR_DISABLED | ATTR_SAMPLE_ID_ALL | (abilities->flags & ATTR_USE_CLOCKID);
		attr->clock = attr->flags & ATTR_USE_CLOCKID ? CLOCK_MONOTONIC : 0;
		if (scope->inherit && !scope->whole_cpus)
			attr->flags |= ATTR_INHERIT;
		if (!i)
			attr->flags |= ATTR_MMAP | ATTR_COMM | ATTR_TASK |
				       (sampling->data_maps ? ATTR_MMAP_DATA : 0) |
				       (abilities->flags & TRACKING_FLAGS & ~ATTR_MMAP_DATA);
	}
	return attrs_fit_privilege(abilities, recording, error);
}

/* Copies of the stack need room for some hundredths of a second. */
static uint32_t room_for_copies(const struct sample_options *sampling)
{
	/* Enough to outlast a pass over kallsyms; other users have only their mlock allowance. */
	uint32_t fills_per_second = geteuid() ? 32 : 16;
	uint32_t rate = (uint32_t)MIN(sampling->rate, HIGHEST_RATE);
	uint32_t copy = (uint32_t)MAX(sampling->stack_size, DEFAULT_STACK_COPY);

	if (sampling->call_graph != CALL_GRAPH_BEST && sampling->call_graph != CALL_GRAPH_DWARF)
		return 0;
	rate = MAX(rate, sampling->off_cpu ? USUAL_SWITCH_RATE : DEFAULT_RATE);
	return copy / fills_per_second * rate;
}

uint32_t attrs_ring_size(const struct sample_options *sampling, uint32_t cpus, uint64_t budget)
{
	uint32_t size = (uint32_t)sampling->ring_size, page_size = (uint32_t)getpagesize();

	if (!size) {
		uint32_t room = room_for_copies(sampling);

		for (size = DEFAULT_RING_SIZE; size < LARGEST_RING_SIZE && size < room;)
			size *= 2;
		while (size > SMALLEST_RING_SIZE && (uint64_t)size * cpus > budget)
			size /= 2;
	}
	return MAX(size, page_size);
}

static bool takes_registers(const struct abilities *abilities, const struct arch *arch)
{
	struct event_attr attr = { .type = TYPE_SOFTWARE,
				   .sample_type = SAMPLE_REGS_USER | SAMPLE_STACK_USER,
				   .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL,
				   .user_registers = arch->frames ? arch->frames->sampled : 0,
				   .user_stack_size = SMALLEST_STACK_COPY };

	return arch->frames && abilities_try(abilities, &attr);
}

/* Under a 32-bit personality, uname hides that the kernel has 64 bits. Its registers show it. */
static const struct arch *find_kernel_arch(const struct abilities *abilities,
					   struct recording *recording)
{
	const struct arch *arch = arch_of_name(recording->machine);
	const char *wider = arch == &arch_arm ? "aarch64" : arch == &arch_i386 ? "x86_64" : NULL;

	if (wider && takes_registers(abilities, arch_of_name(wider)))
		return arch_of_name(recording->machine = wider);
	return takes_registers(abilities, arch) ? arch : NULL;
}

uint32_t attrs_tracking_ring_size(uint32_t ring_size)
{
	uint32_t size = MAX(MIN(ring_size / 2, TRACKING_RING_SIZE), ring_size / 8);

	return MAX(size, MAX(SMALLEST_RING_SIZE, (uint32_t)getpagesize()));
}

/* AArch64's chains skip the caller of a function that has yet to save the link register. */
static void take_link_register(const struct abilities *abilities, struct recording *recording)
{
	const struct arch *arch = arch_of_name(recording->machine);

	if (arch != &arch_arm64 || !takes_registers(abilities, arch))
		return;
	for (uint32_t i = 0; i < recording->events.count; i++) {
		struct event_attr *attr = &recording_event(recording, i)->attr;

		attr->sample_type |= SAMPLE_REGS_USER;
		attr->user_registers = BIT(arch->frames->link);
	}
}

bool attrs_copy_stacks(const struct sample_options *sampling, const struct abilities *abilities,
		       uint32_t ring_size, struct recording *recording, struct error *error)
{
	uint64_t size =
		MAX(MIN(ring_size / COPIES_IN_RING, DEFAULT_STACK_COPY), SMALLEST_STACK_COPY);
	bool forced = sampling->call_graph == CALL_GRAPH_DWARF;
	const struct arch *arch;

	if (sampling->call_graph == CALL_GRAPH_FP)
		take_link_register(abilities, recording);
	if (!forced && sampling->call_graph != CALL_GRAPH_BEST)
		return true;
	arch = find_kernel_arch(abilities, recording);
	if (!arch)
		return !forced ||
		       fail(error,
			    "this kernel cannot copy stacks (CONFIG_HAVE_PERF_USER_STACK_DUMP); "
			    "use --call-graph fp");
	size = sampling->stack_size ? ALIGN_UP(sampling->stack_size, 8) : size;
	if (2 * size > ring_size)
		return fail(
			error,
			"a ring of %u KiB is too small for copies of the stack; raise -m, or use --call-graph fp",
			ring_size >> 10);
	for (uint32_t i = 0; i < recording->events.count; i++) {
		struct event_attr *attr = &recording_event(recording, i)->attr;

		attr->sample_type |= SAMPLE_REGS_USER | SAMPLE_STACK_USER;
		/* Frame pointers may lead on beyond the copy. Raw copies are stored as perf's are.
		 */
		if (forced || !arch->frames->has_frame_record)
			attr->flags |= abilities->flags & ATTR_EXCLUDE_CALLCHAIN_USER;
		attr->user_registers = arch->frames->sampled;
		attr->user_stack_size = (uint32_t)size;
	}
	return true;
}
