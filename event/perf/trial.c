#include "event/perf/trial.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "event/perf/ring.h"
#include "event/process/signals.h"
#include "event/process/snapshot.h"
#include "event/trace/tracefs.h"

#define PROBE_GROUP "prof_check"

/* The kernel cannot probe Thumb code. */
#ifdef __thumb__
#define PROBE_TARGET __attribute__((noinline, target("arm")))
#else
#define PROBE_TARGET __attribute__((noinline))
#endif

enum {
	TURN_LIMIT = 150,
	TURN_NS = 2 * NS_PER_MS
};

static PROBE_TARGET void spin(void)
{
	for (volatile uint32_t i = 0; i < 1000; i++)
		;
}

/* Some user code, some kernel code and a sleep. True if the event FD has counted. */
static bool work(int fd)
{
	uint64_t until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + TURN_NS, count = 0;
	bool counted = false;

	do {
		spin();
		counted |= read(fd, &count, sizeof(count)) > 0 && count;
	} while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until);
	poll(NULL, 0, 1);
	return counted;
}

static int32_t look_at_chain(struct span chain)
{
	struct reader in = reader_of(chain, HOST_BIG_ENDIAN);
	uint64_t context = 0;
	uint32_t depth = 0;
	int32_t seen = 0;

	for (uint64_t entry; (entry = read_u64(&in));)
		if (entry >= CONTEXT_FIRST)
			context = entry;
		else if (context == CONTEXT_USER)
			seen |= SAW_USER_CHAIN;
		else if (++depth > 2)
			seen |= SAW_KERNEL_CALLER;
	return seen;
}

static int32_t look_at(const struct record *record)
{
	const struct sample *sample = &record->sample;

	if (record->type != RECORD_SAMPLE)
		return record->type == RECORD_SWITCH ? SAW_SWITCH : 0;
	return SAW_SAMPLE | look_at_chain(sample->chain) |
	       ((record->misc & MODE_MASK) == MODE_KERNEL ? SAW_KERNEL_SAMPLE : 0) |
	       (sample->registers.size && sample->stack.size ? SAW_USER_STATE : 0);
}

static int32_t look_at_ring(struct ring *ring, const struct event_attr *attr)
{
	struct event event = { .attr = *attr };
	struct recording recording = { .events = { &event, 1, 1 }, .big_endian = HOST_BIG_ENDIAN };
	uint8_t scratch[RECORD_SIZE_LIMIT];
	struct record record;
	int32_t seen = 0;

	ring_refresh(ring);
	for (struct span bytes; (bytes = ring_record(ring, ring->tail, scratch)).size;) {
		if (record_decode(&recording, bytes, &record))
			seen |= look_at(&record);
		ring->tail += bytes.size;
	}
	ring_release(ring);
	return seen;
}

int32_t trial_run(const struct abilities *abilities, const struct event_attr *attr, bool whole_cpu,
		  int32_t wanted)
{
	int fd = abilities->open(attr, whole_cpu ? -1 : 0, whole_cpu ? MAX(sched_getcpu(), 0) : -1);
	struct ring ring = { 0 };
	int32_t seen;

	if (fd < 0)
		return fd;
	seen = ring_map(&ring, fd, (uint32_t)getpagesize()) ? 0 : SAW_NO_RING;
	shortage_if_null(ring.control);
	for (uint32_t turn = 0; ring.control && turn < TURN_LIMIT && (wanted & ~seen); turn++) {
		seen |= work(fd) ? SAW_COUNT : 0;
		seen |= look_at_ring(&ring, attr);
	}
	ring_unmap(&ring);
	close(fd);
	return seen;
}

static bool fires(const struct abilities *abilities, const char *tracepoint)
{
	struct recording recording;
	struct error ignored;
	int32_t seen = 0;

	recording_init(&recording);
	if (tracefs_add_events(&recording, tracepoint, &(struct event_attr){ .period = 1 },
			       &ignored))
		seen = trial_run(abilities, &recording_event(&recording, 0)->attr, false,
				 SAW_SAMPLE);
	recording_free(&recording);
	return seen > 0 && (seen & SAW_SAMPLE);
}

/* Writes "FILE:OFFSET" of spin() to CONTEXT, once the mapping that holds it comes by. */
static bool locate_spin(void *context, const struct record *record)
{
	uint64_t offset = (uintptr_t)spin - record->mapping.start;

	/* A probe's definition has no way to quote a blank. */
	if (record->type == RECORD_MMAP2 && offset < record->mapping.size)
		text_format(context, PATH_MAX, "%s:0x%llx",
			    strchr(record->mapping.path, ' ') ? "/proc/self/exe"
							      : record->mapping.path,
			    (unsigned long long)record->mapping.offset + offset);
	return true;
}

/* LIST is the open kprobe_events or uprobe_events. */
static bool probe_fires(const struct abilities *abilities, int list, const char *place)
{
	char line[PATH_MAX + 32];
	bool ok;

	text_format(line, sizeof(line), "p:" PROBE_GROUP "/p%d %s", getpid(), place);
	if (write(list, line, strlen(line)) < 0)
		return false;
	text_format(line, sizeof(line), PROBE_GROUP ":p%d", getpid());
	ok = fires(abilities, line);
	text_format(line, sizeof(line), "-:" PROBE_GROUP "/p%d", getpid());
	(void)!write(list, line, strlen(line));
	return ok;
}

bool trial_trace(const struct abilities *abilities, enum trial_trace kind)
{
	char place[PATH_MAX] = "vfs_read";
	struct error ignored;
	sigset_t usual;
	int top, list;
	bool ok;

	if (kind == TRIAL_TRACEPOINT)
		return fires(abilities, "sched:sched_switch");
	if (kind == TRIAL_UPROBE)
		snapshot_process((uint32_t)getpid(), (struct record_sink){ locate_spin, place });
	top = tracefs_open(&ignored);
	list = openat(top, kind == TRIAL_KPROBE ? "kprobe_events" : "uprobe_events",
		      O_WRONLY | O_APPEND | O_CLOEXEC);
	/* Ctrl-C must not leave the probe behind. */
	signals_block(&usual);
	ok = probe_fires(abilities, list, place);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	close(list);
	close(top);
	return ok;
}
