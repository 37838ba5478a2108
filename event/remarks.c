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
	};

	return names[remark];
}
