#include "event/process/task_stat.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"

/* By their numbers in proc(5). */
enum field {
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_MINOR_FAULTS = 10,
	FIELD_MAJOR_FAULTS = 12,
	FIELD_USER = 14,
	FIELD_SYSTEM,
	FIELD_CHILDREN_USER,
	FIELD_CHILDREN_SYSTEM,
	FIELD_THREADS = 20,
	FIELD_STARTED = 22,
	FIELD_MAPPED,
	FIELD_CODE_START = 26,
	FIELD_CODE_END,
	FIELD_STACK_START,
	FIELD_SP,
	FIELD_PC,
	FIELD_EXIT_SIGNAL = 38,
	FIELD_CPU,
	FIELD_PRIORITY,
	FIELD_POLICY,
	FIELD_COUNT
};

enum {
	FLAG_KERNEL_THREAD = 0x200000,
	POLICY_DEADLINE = 6,
	DEADLINE_RANK = 100
};

int task_stat_open(uint32_t pid, uint32_t tid)
{
	char name[24];

	text_format(name, sizeof(name), "task/%u/stat", tid);
	return procfs_open(pid, tid ? name : "stat");
}

/* This runs for every sample, so it skips the checks of scan_decimal(). A sign counts as a digit.
 */
static bool read_fields(const char *text, uint64_t fields[FIELD_COUNT])
{
	for (uint32_t i = FIELD_PARENT; i < FIELD_COUNT; i++) {
		uint64_t value = 0;

		if (*text++ != ' ')
			return false;
		for (; *text > ' '; text++)
			value = value * 10 + (uint8_t)(*text - '0');
		fields[i] = value;
	}
	return true;
}

bool task_stat_parse(const char *text, struct task_stat *stat)
{
	const char *name = strchr(text, '('), *end = strrchr(text, ')');
	uint64_t fields[FIELD_COUNT];

	if (!name || !end || end < name || end[1] != ' ' || !end[2] ||
	    !read_fields(end + 3, fields))
		return false;
	*stat = (struct task_stat){
		.state = end[2],
		.is_kernel_thread = (fields[FIELD_FLAGS] & FLAG_KERNEL_THREAD) != 0,
		.is_leader = fields[FIELD_EXIT_SIGNAL] <= 128,
		.parent = (uint32_t)fields[FIELD_PARENT],
		.threads = (uint32_t)fields[FIELD_THREADS],
		.cpu = (uint32_t)fields[FIELD_CPU],
		.rank = fields[FIELD_POLICY] == POLICY_DEADLINE ? DEADLINE_RANK
								: (uint32_t)fields[FIELD_PRIORITY],
		.started = fields[FIELD_STARTED],
		.user = fields[FIELD_USER],
		.system = fields[FIELD_SYSTEM],
		.children_user = fields[FIELD_CHILDREN_USER],
		.children_system = fields[FIELD_CHILDREN_SYSTEM],
		.faults = fields[FIELD_MINOR_FAULTS] + fields[FIELD_MAJOR_FAULTS],
		.mapped_bytes = fields[FIELD_MAPPED],
		.image = fields[FIELD_CODE_START] + fields[FIELD_CODE_END] +
			 fields[FIELD_STACK_START],
		.sp = fields[FIELD_SP],
		.pc = fields[FIELD_PC],
	};
	memcpy(stat->comm, name + 1, MIN((size_t)(end - name - 1), sizeof(stat->comm) - 1));
	return true;
}

bool task_stat_read(int fd, struct task_stat *stat)
{
	char text[1024];
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);

	text[MAX(size, 0)] = 0;
	return task_stat_parse(text, stat);
}

bool task_stat_get(uint32_t pid, uint32_t tid, struct task_stat *stat)
{
	int fd = task_stat_open(pid, tid);
	bool ok = fd >= 0 && task_stat_read(fd, stat);

	if (fd >= 0)
		close(fd);
	return ok;
}
