#include "event/process/space.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "event/process/procfs.h"
#include "event/process/snapshot.h"

enum {
	OVERFLOW_REACH = 1 << 20, /* the gap that the kernel keeps below a stack */
	PATIENCE_MS = 1000
};

struct range {
	uint64_t start, end;
};

struct opening {
	struct space *space;
	struct record_sink sink;
};

static _Noreturn void try_reading(uint32_t tid)
{
	struct procfs_call call;
	char text[64];

	/* If this never ends, it must not keep a pipe from ending either. */
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	procfs_read(tid, "maps", text, sizeof(text));
	procfs_call(tid, &call);
	(void)!pread(procfs_open(tid, "mem"), text, sizeof(text), (off_t)call.sp);
	_exit(0);
}

bool space_answers(uint32_t tid)
{
	pid_t child = fork();

	if (!child)
		try_reading(tid);
	if (child < 0)
		return false;
	for (uint32_t waited = 0; waited < PATIENCE_MS; waited += 1 + waited / 8) {
		poll(NULL, 0, 1 + (int)waited / 8);
		if (waitpid(child, NULL, WNOHANG))
			return true;
	}
	kill(child, SIGKILL);
	return false;
}

static bool is_device(const char *path)
{
	return skip_prefix(&path, "/dev/")
		       ? !starts_with(path, "shm/") && !starts_with(path, "zero")
		       : starts_with(path, "/sys/");
}

static bool take_map(void *context, const struct record *record)
{
	const struct opening *opening = context;
	const struct mapping *mapping = &record->mapping;
	struct range range = { mapping->start, mapping->start + mapping->size };

	opening->space->is_64_bit |= range.start >> 32 != 0;
	if ((mapping->protection & PROT_WRITE) && !is_device(mapping->path))
		array_append(&opening->space->ranges, &range, 1, sizeof(range));
	return opening->sink.take(opening->sink.context, record);
}

bool space_open(struct space *space, uint32_t pid, uint32_t tid, struct record_sink sink)
{
	*space = (struct space){ .memory = procfs_open(tid, "mem") };
	if (space->memory < 0)
		return false;
	snapshot_maps(pid, tid, (struct record_sink){ take_map, &(struct opening){ space, sink } });
	return true;
}

void space_close(struct space *space)
{
	if (space->memory >= 0)
		close(space->memory);
	array_free(&space->ranges);
	space->memory = -1;
}

size_t space_read(const struct space *space, uint64_t *address, void *into, size_t size)
{
	const struct range *range = space->ranges.items;
	uint32_t left = space->ranges.count;
	ssize_t got;

	for (; left && range->end <= *address; left--)
		range++;
	if (!left || range->start > *address + OVERFLOW_REACH)
		return 0;
	*address = MAX(*address, range->start);
	got = pread(space->memory, into, (size_t)MIN(size, range->end - *address), (off_t)*address);
	return (size_t)MAX(got, 0);
}
