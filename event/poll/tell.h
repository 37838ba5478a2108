/* What polling has found, as the records that the kernel would have made. */
#ifndef EVENT_POLL_TELL_H
#define EVENT_POLL_TELL_H

#include "event/poll/glimpses.h"
#include "event/poll/poller.h"
#include "event/remarks.h"

/* Whose a record is. */
struct owner {
	uint32_t pid, tid, cpu;
};

/* Gives RECORD the time and the owner, and passes it on. */
void tell(struct poller *poller, struct owner owner, struct record record);

/* The owner of a thread's records. Its name is told first, if that is still due. */
struct owner tell_name(struct poller *poller, const struct polled_process *process,
		       struct polled_thread *thread);

/* What a sample says of its thread. */
enum doing {
	DOING_USER,
	DOING_KERNEL,
	DOING_PREEMPTED, /* for the time that the sample gives */
	DOING_SLEEP /* until the next record of a switch */
};

/* A sample without a stack. Nothing is told of a TIME of 0. */
void tell_remark(struct poller *poller, struct owner owner, enum remark remark, enum doing doing,
		 uint64_t time);

/* The same for TIME of which the share IN_KERNEL was spent there. */
void tell_mixed(struct poller *poller, struct owner owner, enum remark remark, uint64_t time,
		uint32_t in_kernel);

void tell_glimpse(struct poller *poller, struct owner owner, const struct glimpse *glimpse,
		  enum doing doing, uint64_t time);

/* The names of the remarks, for other readers of perf.data. */
void tell_remark_names(struct poller *poller);

#endif
