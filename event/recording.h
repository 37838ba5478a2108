/* What is known about a capture apart from its records: its events and the machine it is from. */
#ifndef EVENT_RECORDING_H
#define EVENT_RECORDING_H

#include "base/array.h"
#include "base/build_id.h"
#include "base/strings.h"
#include "event/abi.h"

enum {
	EVENT_LIMIT = 4096,
	OFF_CPU_EVENT = 1
};

/* Whose waits for a CPU a capture is about. Files hold these numbers. */
enum latency_target {
	LATENCY_OFF,
	LATENCY_OF_THREADS, /* those that are marked */
	LATENCY_OF_FAMILIES, /* and all that they start */
	LATENCY_OF_ALL /* but those that are marked */
};

struct event {
	struct event_attr attr; /* flags in ATTR_ order, whatever the file's byte order */
	const char *name;
	const char *format; /* a tracepoint's description from tracefs, or NULL */
	const char *system; /* and the folder that it lies in */
	bool has_modifier; /* the user chose between user and kernel code */
};

/* One of the kernel's numbers for an open event. */
struct event_id {
	uint64_t id;
	uint32_t event;
};

/* The build ID that a file had, by its path. */
struct recorded_file {
	uint32_t path; /* in `paths` */
	uint32_t mode; /* MODE_KERNEL or MODE_USER */
	struct build_id build_id;
};

/* "prof": what follows it in a file, in a place that perf does not look at, is ours. */
#define NOTES_MARK 0x70726f6600000000ULL

/* The fields that end every record but a sample. */
#define TRAILER_FIELDS \
	(SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER)

struct recording {
	struct array events; /* of struct event */
	struct table ids; /* of struct event_id */
	struct table files; /* of struct recorded_file */
	struct strings paths;
	struct arena arena;
	const char *machine, *release, *host; /* as uname gives them; NULL if unknown */
	uint32_t cpu_limit, online_cpus; /* the first is past every CPU's number; 0 if unknown */
	uint64_t finished; /* when the file was last written; 0 if unknown */
	uint64_t duration; /* for which sampling was on, in nanoseconds; 0 while it is unknown */
	uint32_t count_unit; /* nanoseconds that a folded count stands for; 0 for one sample */
	enum latency_target latency; /* event/trace/sched.h describes such a recording */
	bool polled; /* the records were made by polling, and may hold remarks */
	bool starved; /* samples were lost because we got no CPU, and the user has been told */
	bool lost_track; /* records of tasks and maps were lost */
	bool big_endian;
	bool times_alike; /* there are events, and their records have the time in the same place */
	bool live; /* the records come from the running kernel, as they happen */
	bool off_cpu; /* the first event is a clock, and OFF_CPU_EVENT samples each switch */
	bool stores_chains; /* samples are written with call chains in place of their stacks */
	bool quiet; /* about damage, as it is going to be read again */
	bool shows_progress;
	bool cut_short; /* the file's end is missing */
	bool damaged; /* some of its records could not be read */
};

void recording_init(struct recording *recording);
void recording_free(struct recording *recording);

HOT_INLINE struct event *recording_event(const struct recording *recording, uint32_t index)
{
	return (struct event *)recording->events.items + index;
}

/* Adds an event and gives it perf's name for ATTR. NULL without memory or past EVENT_LIMIT. */
struct event *recording_add_event(struct recording *recording, const struct event_attr *attr);

/* True if samples of the event with this INDEX say that a thread leaves its CPU. */
HOT_INLINE bool recording_is_switch(const struct recording *recording, uint32_t index)
{
	return recording->off_cpu && index == OFF_CPU_EVENT;
}

/* True if the event with this INDEX is one that --latency adds to the clock. */
HOT_INLINE bool recording_is_schedule(const struct recording *recording, uint32_t index)
{
	return recording->latency && index;
}

/* True if the kernel found the callers of some event's samples. */
bool recording_has_frame_pointer_chains(const struct recording *recording);

/* True if the times of records are those of CLOCK_MONOTONIC. */
bool recording_is_monotonic(const struct recording *recording);

bool recording_add_id(struct recording *recording, uint64_t id, uint32_t event);

/* The index of the event with ID, or TABLE_NONE. */
uint32_t recording_find_id(const struct recording *recording, uint64_t id);

/* The first ID that EVENT got, or 0. */
uint64_t recording_first_id(const struct recording *recording, uint32_t event);

bool recording_add_file(struct recording *recording, const char *path, enum cpu_mode mode,
			const struct build_id *build_id);

/* The build ID recorded for PATH; of size 0 if there is none. */
struct build_id recording_build_id(struct recording *recording, const char *path);

/* Reads an attribute of any size, as a file stores it. */
struct event_attr attr_read(struct reader in);

/* ATTR as this machine's kernel and perf lay it out. */
struct event_attr attr_for_host(const struct event_attr *attr);

/* The same for an event of a recording, as a file is to describe it. */
struct event_attr attr_for_file(const struct recording *recording, uint32_t event);

/* Takes from the first attribute of a file what attr_for_file() has noted in it. */
void recording_take_notes(struct recording *recording, struct event_attr *attr);

/* The attribute of OFF_CPU_EVENT, without the fields that all events share. */
struct event_attr attr_for_switches(void);

/* The period that the event was given. Of a rate, that is known only for a clock; else 1. */
uint64_t attr_period(const struct event_attr *attr);

/* True if the event's periods are nanoseconds of CPU time. */
bool attr_is_clock(const struct event_attr *attr);

#endif
