#include "event/remarks.h"

const char *remark_name(enum remark remark)
{
	static const char *const names[REMARK_COUNT] = {
		[REMARK_KERNEL] = "[in kernel]",
		[REMARK_SOFTIRQ] = "[softirq]",
		[REMARK_IRQ] = "[interrupts]",
		[REMARK_IDLE] = "[idle]",
		[REMARK_USER] = "[user code]",
		[REMARK_BRIEF] = "[too brief to catch]",
		[REMARK_UNSEEN] = "[brief or hidden tasks]",
		[REMARK_LOST] = "[lost samples]",
		[REMARK_PROF] = "[prof]",
	};

	return names[remark];
}

void remark_announce(enum remark remark, struct record_sink sink)
{
	struct record record = { RECORD_KSYMBOL, MODE_KERNEL, .pid = NO_PID, .tid = NO_PID,
				 .code = { remark_address(remark), REMARK_SIZE,
					   remark_name(remark) } };

	sink.take(sink.context, &record);
}
