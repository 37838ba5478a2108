#include "event/poll/tell.h"

#include "base/clock.h"

void tell(struct poller *poller, struct owner owner, struct record record)
{
	record.pid = owner.pid;
	record.tid = owner.tid;
	record.cpu = owner.cpu;
	record.id = recording_first_id(poller->base.recording, record.event);
	record.time = clock_ns(CLOCK_MONOTONIC);
	poller->base.sink.take(poller->base.sink.context, &record);
}

struct owner tell_name(struct poller *poller, const struct polled_process *process,
		       struct polled_thread *thread)
{
	struct owner owner = { process->pid, thread->tid, thread->stat.cpu };

	if (!thread->is_named)
		tell(poller, owner, (struct record){ RECORD_COMM, .comm = thread->stat.comm });
	thread->is_named = true;
	return owner;
}

static void tell_sample(struct poller *poller, struct owner owner, struct sample sample,
			enum doing doing)
{
	bool in_kernel = doing == DOING_KERNEL || doing == DOING_SLEEP;
	uint64_t chain[] = { in_kernel ? CONTEXT_KERNEL : CONTEXT_USER, sample.ip };

	if (!sample.period)
		return;
	if (in_kernel || !sample.register_abi)
		sample.chain = (struct span){ (const uint8_t *)chain, sizeof(chain) };
	tell(poller, owner,
	     (struct record){ RECORD_SAMPLE,
			      (in_kernel ? MODE_KERNEL : MODE_USER) |
				      (doing == DOING_PREEMPTED ? MISC_SWITCH_PREEMPTED : 0),
			      doing >= DOING_PREEMPTED ? OFF_CPU_EVENT : 0, .sample = sample });
}

void tell_remark(struct poller *poller, struct owner owner, enum remark remark, enum doing doing,
		 uint64_t time)
{
	tell_sample(poller, owner,
		    (struct sample){ remark_address(remark), .period = time * NS_PER_US }, doing);
}

void tell_mixed(struct poller *poller, struct owner owner, enum remark remark, uint64_t time,
		uint32_t in_kernel)
{
	uint64_t part = time * in_kernel / CERTAIN;

	tell_remark(poller, owner, remark, DOING_KERNEL, part);
	tell_remark(poller, owner, remark, DOING_USER, time - part);
}

void tell_glimpse(struct poller *poller, struct owner owner, const struct glimpse *glimpse,
		  enum doing doing, uint64_t time)
{
	const struct registers *registers = &glimpse->stop.registers;
	struct sample sample = { doing == DOING_KERNEL
					 ? remark_address(REMARK_KERNEL)
					 : registers_get(registers, registers->layout->pc),
				 .period = time * NS_PER_US };
	uint64_t values[SAMPLED_LIMIT];

	if (glimpse->stack_size) {
		sample.register_abi = registers->layout->address_size / 4;
		sample.registers = (struct span){ (const uint8_t *)values,
						  registers_for_sample(registers, values) };
		sample.stack = glimpse->stack;
		sample.stack_full = glimpse->stack.size == glimpse->stack_size;
	}
	tell_sample(poller, owner, sample, doing);
}

void tell_remark_names(struct poller *poller)
{
	for (enum remark remark = 0; remark < REMARK_COUNT; remark++)
		remark_announce(remark, poller->base.sink);
}
