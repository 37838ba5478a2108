#include "event/perf/abilities.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "event/recording.h"

/* Newest first. */
static const uint64_t optional_flags[] = {
	ATTR_KSYMBOL,	ATTR_CONTEXT_SWITCH, ATTR_USE_CLOCKID,
	ATTR_COMM_EXEC, ATTR_MMAP2,	     ATTR_EXCLUDE_CALLCHAIN_USER,
};

int event_open(const struct event_attr *attr, int32_t pid, int32_t cpu)
{
	/* A copy, also because the kernel writes to an attribute that it finds too big. */
	struct event_attr host = attr_for_host(attr);
	int fd = (int)syscall(SYS_perf_event_open, &host, pid, cpu, -1, 0UL);

	if (fd < 0)
		return -errno;
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

/* The kernel lowers it when samples are slow. */
static uint64_t read_max_rate(void)
{
	return (uint64_t)file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
}

/* 0 if it opens, else the errno. */
static int try_open(const struct abilities *abilities, const struct event_attr *attr, int32_t pid,
		    int32_t cpu)
{
	int fd = abilities->open(attr, pid, cpu);

	if (fd < 0)
		return -fd;
	close(fd);
	return 0;
}

int abilities_open(const struct abilities *abilities, struct event_attr attr, int32_t pid,
		   int32_t cpu)
{
	int fd = abilities->open(&attr, pid, cpu);

	if (fd == -EINVAL && (attr.flags & ATTR_FREQ)) {
		/* The limit may have sunk since we read it. */
		uint64_t limit = read_max_rate();

		attr.period = MIN(attr.period, limit);
		fd = abilities->open(&attr, pid, cpu);
	}
	if (fd != -EOPNOTSUPP)
		return fd;
	/* Some PMUs insist on leaving out guests, while others cannot. */
	attr.flags |= ATTR_EXCLUDE_GUEST;
	fd = abilities->open(&attr, pid, cpu);
	return fd < 0 ? -EOPNOTSUPP : fd;
}

void abilities_allow_descriptors(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

bool abilities_try(const struct abilities *abilities, const struct event_attr *attr)
{
	return !try_open(abilities, attr, 0, -1);
}

static struct event_attr clock_attr(uint64_t flags)
{
	return (struct event_attr){
		.type = TYPE_SOFTWARE,
		.config = SOFTWARE_CPU_CLOCK,
		.flags = flags | ATTR_DISABLED | ATTR_EXCLUDE_KERNEL,
		.clock = flags & ATTR_USE_CLOCKID ? CLOCK_MONOTONIC : 0,
	};
}

static int try_flags(const struct abilities *abilities, uint64_t flags)
{
	struct event_attr attr = clock_attr(flags);

	return try_open(abilities, &attr, 0, -1);
}

/* Drops flags, newest first, until the kernel is content; then offers each dropped one again. */
static int find_flags(struct abilities *abilities)
{
	size_t dropped = 0;
	int cause;

	for (size_t i = 0; i < ARRAY_SIZE(optional_flags); i++)
		abilities->flags |= optional_flags[i];
	while (((cause = try_flags(abilities, abilities->flags)) == EINVAL || cause == E2BIG) &&
	       dropped < ARRAY_SIZE(optional_flags))
		abilities->flags &= ~optional_flags[dropped++];
	for (size_t i = 0; !cause && i + 1 < dropped; i++)
		if (!try_flags(abilities, abilities->flags | optional_flags[i]))
			abilities->flags |= optional_flags[i];
	return cause;
}

bool abilities_probe(struct abilities *abilities, open_call *open, struct error *error)
{
	int64_t max_stack =
		file_read_number("/proc/sys/kernel/perf_event_max_stack", KERNEL_STACK_LIMIT);
	struct event_attr attr = clock_attr(0);

	*abilities = (struct abilities){
		.open = open,
		.paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", 2),
		.max_stack = (uint16_t)MIN(max_stack, UNWOUND_STACK_LIMIT - 1),
		.max_rate = read_max_rate(),
	};
	abilities->refusal = find_flags(abilities);
	if (abilities->refusal)
		return abilities_explain(abilities, "cpu-clock", abilities->refusal, error);
	abilities->other_tasks = !try_open(abilities, &attr, -1, MAX(sched_getcpu(), 0));
	attr.flags &= ~ATTR_EXCLUDE_KERNEL;
	abilities->kernel_code = abilities_try(abilities, &attr);
	attr = clock_attr(0);
	attr.config = SOFTWARE_DUMMY;
	abilities->has_dummy = abilities_try(abilities, &attr);
	return true;
}

bool abilities_explain(const struct abilities *abilities, const char *name, int cause,
		       struct error *error)
{
	switch (cause) {
	case ENOSYS:
		return fail(error,
			    "this kernel has no perf_event; build it with CONFIG_PERF_EVENTS");
	case EACCES:
	case EPERM:
		if (!geteuid() || abilities->paranoid < 0)
			return fail(error,
				    "cannot open %s: not permitted; a container or security module "
				    "must allow perf_event_open, and some PMUs refuse :u and :k",
				    name);
		return fail(error,
			    "cannot open %s: kernel.perf_event_paranoid is %d; run as root or set "
			    "it to %d",
			    name, (int)abilities->paranoid, abilities->paranoid > 1 ? 1 : -1);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EINVAL:
		return fail(error,
			    "cannot open %s: this CPU or kernel does not offer it; use "
			    "-e cpu-clock",
			    name);
	case EOPNOTSUPP:
	case KERNEL_ENOTSUPP:
		return fail(error,
			    "cannot open %s: the PMU cannot interrupt, or cannot do what the "
			    "modifier asks; use -e cpu-clock",
			    name);
	case EMFILE:
	case ENFILE:
		error_set(error,
			  "cannot open %s: out of descriptors, as each thread needs one "
			  "per CPU; raise `ulimit -n` or use -a",
			  name);
		error->shortage = SHORTAGE_DESCRIPTORS;
		return false;
	default:
		return fail(error, "cannot open %s: %s", name, strerror(cause));
	}
}

bool abilities_explain_scope(const struct abilities *abilities, const struct scope *scope,
			     const char *name, int cause, struct error *error)
{
	if (cause == ESRCH || !cause)
		return fail(error, "the target has already exited; nothing to measure");
	if (cause == EACCES && scope->follow && geteuid())
		return fail(error,
			    "cannot attach: the target is not this user's to trace; run as root");
	return abilities_explain(abilities, name, cause, error);
}

bool abilities_fit_scope(const struct abilities *abilities, struct scope *scope,
			 struct error *error)
{
	if (!scope->whole_cpus || abilities->other_tasks)
		return true;
	warn("cannot measure whole CPUs: kernel.perf_event_paranoid is %d; run as root or set it "
	     "to 0 (measuring this user's processes only)",
	     (int)abilities->paranoid);
	return scope_narrow_to_processes(scope, error);
}
