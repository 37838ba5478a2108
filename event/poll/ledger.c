#include "event/poll/ledger.h"

#include "base/macros.h"

enum {
	MEMORY = 16, /* in samples, of the average */
	ARREARS_PART = 8,
	TRUST_US = 40000, /* the odds count for this much, beside what was really earned */
	LARGEST_ADVANCE_US = 20000
};

void ledger_earn(struct ledger *ledger, int64_t time)
{
	ledger->owed += time;
	ledger->earned += time;
}

uint64_t ledger_pay_sample(struct ledger *ledger, uint32_t worth, bool is_steady)
{
	int64_t pay;

	ledger->worth += worth;
	pay = (MAX(ledger->earned, 0) + TRUST_US) * worth / (ledger->worth + TRUST_US);
	pay += (ledger->owed - pay) / (is_steady ? 1 : ARREARS_PART);
	pay = MAX(MIN(pay, ledger->owed + LARGEST_ADVANCE_US), 0);
	ledger->owed -= pay;
	ledger->earned -= ledger->earned / MEMORY;
	ledger->worth -= ledger->worth / MEMORY;
	return (uint64_t)pay;
}

uint64_t ledger_write_off(struct ledger *ledger, uint32_t limit)
{
	int64_t pay = ledger->owed > limit ? ledger->owed - limit / 2 : 0;

	ledger->owed -= pay;
	ledger->earned -= MIN(pay, MAX(ledger->earned, 0));
	return (uint64_t)pay;
}
