/*
 * Shares out a thread's CPU time among its samples. Giving each sample the time since the last
 * would favour whatever follows a long run. So each gets the recent average, and a little of any
 * arrears.
 */
#ifndef EVENT_POLL_LEDGER_H
#define EVENT_POLL_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

/* All in microseconds. A zeroed struct is empty. */
struct ledger {
	int64_t owed; /* time that no sample stands for yet */
	int64_t earned, worth; /* recent sums, which fade alike */
};

/* TIME is negative where the kernel has moved some to the thread's other ledger. */
void ledger_earn(struct ledger *ledger, int64_t time);

/*
 * The weight of a sample, which may be 0. WORTH is what it would stand for by the odds alone.
 * If the thread IS_STEADY, which is to say has long not slept, any arrears are of like work.
 */
uint64_t ledger_pay_sample(struct ledger *ledger, uint32_t worth, bool is_steady);

/* If more than LIMIT is owed, gives up on samples for all but half of LIMIT, and gives that time.
 */
uint64_t ledger_write_off(struct ledger *ledger, uint32_t limit);

#endif
