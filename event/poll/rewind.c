#include "event/poll/rewind.h"

#include <dirent.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "event/process/procfs.h"
#include "event/process/task_stat.h"

enum {
	DESCRIPTOR_LIMIT = 1024 /* that we look at while a thread is stopped */
};

/* Only ARM's, from 5.15 on, keeps the number of every call that is really made. */
static bool kernel_keeps_call(const struct arch *kernel)
{
	static struct utsname names;
	const char *rest = names.release;
	uint64_t major, minor;

	return kernel == &arch_arm && (*rest || !uname(&names)) && scan_decimal(&rest, &major) &&
	       skip_prefix(&rest, ".") && scan_decimal(&rest, &minor) &&
	       (major > 5 || (major == 5 && minor >= 15));
}

static bool is_asleep(const struct tracee *tracee)
{
	struct task_stat stat;

	return task_stat_get(tracee->pid, tracee->tid, &stat) && stat.state == 'S';
}

/*
 * A handler never runs at the stack pointer that it returns to, and no new one starts without a
 * stop. The second look rules out that what we read was such a stop, or the middle of a sigreturn.
 */
void rewind_note_sleep(struct tracee *tracee)
{
	const struct register_layout *layout = registers_layout(tracee->kernel, 0);
	struct procfs_call call;

	if (layout && layout->sign == SIGN_CODE && tracee->proven_sp != PROVEN_EVERYWHERE &&
	    !kernel_keeps_call(tracee->kernel) && is_asleep(tracee) &&
	    procfs_call(tracee->tid, &call) && is_asleep(tracee))
		tracee->proven_sp = call.sp;
}

void rewind_note_handler(struct tracee *tracee, const struct stop *stop)
{
	if (stop->entry.call)
		tracee->proven_sp = 0;
}

static bool handler_will_run(uint32_t tid, int32_t signal)
{
	struct signal_masks masks = procfs_signal_masks(tid);

	return ((masks.pending & ~masks.blocked) | (signal ? BIT(signal - 1) : 0)) & masks.caught;
}

bool rewind_is_safe(const struct tracee *tracee, const struct stop *stop)
{
	const struct registers *registers = &stop->registers;
	struct procfs_call seen;

	if (handler_will_run(tracee->tid, stop->signal))
		return false;
	if (kernel_keeps_call(tracee->kernel))
		return procfs_call(tracee->tid, &seen) &&
		       seen.number == (int64_t)registers_get(registers, registers->layout->call);
	return tracee->proven_sp == PROVEN_EVERYWHERE ||
	       tracee->proven_sp == registers_get(registers, registers->layout->sp);
}

static bool is_epoll(int folder, const char *name)
{
	char target[32] = "";

	return readlinkat(folder, name, target, sizeof(target) - 1) > 0 &&
	       ends_with(target, "[eventpoll]");
}

/* False if there are several. opendir() would allocate, which a signal handler must not. */
static bool find_only_epoll(uint32_t tid, uint64_t *fd)
{
	int folder = procfs_open(tid, "fd");
	uint32_t found = 0, seen = 0;
	struct dirent room[4];
	ssize_t size;

	if (folder < 0)
		return false;
	while ((size = syscall(SYS_getdents64, folder, room, sizeof(room))) > 0 &&
	       seen < DESCRIPTOR_LIMIT)
		for (ssize_t at = 0; at < size; seen++) {
			const struct dirent *entry = (const void *)((const char *)room + at);
			const char *name = entry->d_name;

			found += is_epoll(folder, name) && scan_decimal(&name, fd);
			at += entry->d_reclen;
		}
	close(folder);
	return !size && found == 1;
}

bool rewind_first_argument(const struct tracee *tracee, const struct stop *stop, uint64_t *value)
{
	const struct register_layout *layout = stop->registers.layout;
	struct procfs_call seen;

	if (layout->first_argument) {
		*value = registers_get(&stop->registers, layout->first_argument);
		return true;
	}
	/*
	 * AArch64 shows it nowhere. What /proc showed before the stop will not do, as that wait may
	 * have ended since, and another begun in the same place.
	 */
	if (layout->kernel == &arch_arm64)
		return starts_with(stop->entry.call->name, "epoll") &&
		       find_only_epoll(tracee->tid, value);
	if (!procfs_call(tracee->tid, &seen) ||
	    seen.number != (int64_t)registers_get(&stop->registers, layout->call))
		return false;
	*value = seen.arguments[0];
	return true;
}
