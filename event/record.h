/* The records of a capture, as a ring or a perf.data file holds them, decoded. */
#ifndef EVENT_RECORD_H
#define EVENT_RECORD_H

#include "base/bytes.h"
#include "base/dso_identity.h"
#include "event/recording.h"

#define NO_CPU UINT32_MAX
#define NO_PID UINT32_MAX

struct sample {
	uint64_t ip, period;
	struct span chain; /* 64-bit addresses and CONTEXT_ marks, innermost first */
	struct span counts; /* what SAMPLE_READ gives */
	struct span raw; /* a tracepoint's fields */
	uint64_t register_abi; /* 0 without user registers, 1 for a 32-bit task, 2 for 64-bit */
	struct span registers; /* 64 bits for each bit of the attribute's mask */
	struct span stack; /* user memory from the stack pointer up */
	bool stack_full; /* the copy ended for want of room, not of stack */
};

struct mapping {
	uint64_t start, size, offset;
	const char *path;
	struct dso_identity
		identity; /* records take everything for a DSO_FILE; tasks know better */
	uint32_t protection, flags;
};

/* Code that the kernel made or freed while it ran, such as a BPF program. */
struct kernel_code {
	uint64_t start, size;
	const char *name;
	bool freed;
};

/* Pointers in a record are valid only while it is being handed over. */
struct record {
	uint32_t type;
	uint16_t misc;
	uint32_t event; /* index in the recording */
	uint32_t pid, tid, cpu;
	uint64_t time; /* 0 for what was already so when the capture began */
	uint64_t id;
	struct span bytes; /* the record as it was read; empty if we made or changed it */
	union {
		struct sample sample;
		struct mapping mapping; /* RECORD_MMAP and RECORD_MMAP2 */
		const char *comm; /* RECORD_COMM */
		struct kernel_code code; /* RECORD_KSYMBOL */
		struct {
			uint64_t cookie;
			struct span chain;
		} deferred; /* RECORD_CALLCHAIN_DEFERRED */
		uint64_t lost; /* RECORD_LOST and RECORD_LOST_SAMPLES */
		struct {
			uint32_t pid, tid;
		} parent; /* RECORD_FORK and RECORD_EXIT */
	};
};

/* Where a source delivers records, in order of time. `take` returns false to stop the source. */
struct record_sink {
	bool (*take)(void *context, const struct record *record);
	void *context;
};

/* Decodes one whole record from the kernel. False if it is damaged or of an unknown event. */
bool record_decode(const struct recording *recording, struct span bytes, struct record *record);

/* Where a record of TYPE and SIZE has its event's ID. That is the same for every event. */
size_t record_id_offset(const struct recording *recording, uint32_t type, size_t size);

/* Only the time of a record; 0 if it has none. */
uint64_t record_time(const struct recording *recording, struct span bytes);

/* Appends a record of any type that polling makes, a FORK, LOST or ROUND, in host byte order. */
void record_encode(const struct recording *recording, const struct record *record,
		   struct bytes *out);

#endif
