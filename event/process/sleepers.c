#include "event/process/sleepers.h"

#include <unistd.h>

#include "arch/arch.h"
#include "arch/frames.h"
#include "base/clock.h"
#include "event/process/extents.h"
#include "event/process/snapshot.h"
#include "event/process/task_stat.h"

enum {
	COPY_LIMIT = 32 << 10
};

static bool read_place(uint32_t pid, uint32_t tid, uint64_t *sp, uint64_t *pc)
{
	struct procfs_call call;
	struct task_stat stat;

	if (!procfs_call(tid, &call)) {
		if (!task_stat_get(pid, tid, &stat) || stat.state == 'R')
			return false;
		call = (struct procfs_call){ .sp = stat.sp, .pc = stat.pc };
	}
	*sp = call.sp;
	*pc = call.pc;
	return *pc != 0;
}

static bool take_extent(void *extents, const struct record *record)
{
	extents_add(extents, &record->mapping);
	return true;
}

void sleepers_read_extents(uint32_t tid, struct array *extents)
{
	extents->count = 0;
	snapshot_maps(tid, tid, (struct record_sink){ take_extent, extents });
}

/* The maps are read only for a stack that is newer than what is KNOWN. */
static uint32_t limit_copy(const struct array *known, uint32_t tid, uint64_t sp, uint32_t size)
{
	struct array fresh = { 0 };

	if (extents_hold(known, sp))
		return extents_limit(known, sp, size);
	sleepers_read_extents(tid, &fresh);
	size = extents_limit(&fresh, sp, size);
	array_free(&fresh);
	return size;
}

static struct span read_stack(uint32_t tid, uint64_t sp, uint8_t *into, size_t size)
{
	int fd = procfs_open(tid, "mem");
	ssize_t got = -1;

	if (fd >= 0) {
		got = pread(fd, into, size, (off_t)sp);
		close(fd);
	}
	return (struct span){ into, (size_t)MAX(got, 0) };
}

/* The other registers are not to be had, and stay 0. */
static size_t fill_registers(const struct frames *frames, bool is_compat, uint64_t sp, uint64_t pc,
			     uint64_t registers[64])
{
	size_t count = 0;

	for (uint32_t i = 0; i < 64; i++) {
		uint32_t number =
			frames->numbers && i < frames->kernel_count ? frames->numbers[i] : i;

		if (frames->sampled & BIT(i))
			registers[count++] =
				i == frames->kernel_pc ? pc
				: number == frames->sp || (is_compat && frames == &frames_arm64 &&
							   i == frames_arm.sp)
					? sp
					: 0;
	}
	return count;
}

bool sleeper_describe(const struct recording *recording, uint32_t pid, uint32_t tid,
		      const struct array *extents, struct record_sink sink)
{
	const struct arch *arch = arch_of_name(recording->machine);
	uint32_t event = OFF_CPU_EVENT;
	uint32_t size = MIN(recording_event(recording, event)->attr.user_stack_size, COPY_LIMIT);
	struct record record = { .type = RECORD_SAMPLE,
				 .misc = MODE_USER,
				 .event = event,
				 .pid = pid,
				 .tid = tid,
				 .time = clock_ns(CLOCK_MONOTONIC),
				 .id = recording_first_id(recording, event) };
	struct sample *sample = &record.sample;
	uint64_t sp = 0, registers[64];
	uint8_t copy[COPY_LIMIT];

	if (!read_place(pid, tid, &sp, &sample->ip) || !procfs_is_running(tid))
		return false;
	sample->period = 1;
	if (size) {
		bool is_32_bit = !(sp >> 32);

		sample->register_abi = is_32_bit ? 1 : 2;
		sample->registers = (struct span){ (const uint8_t *)registers,
						   8 * fill_registers(arch->frames, is_32_bit, sp,
								      sample->ip, registers) };
		sample->stack = read_stack(tid, sp, copy, limit_copy(extents, tid, sp, size));
		sample->stack_full = sample->stack.size == size;
	}
	sink.take(sink.context, &record);
	return true;
}
