#include "cmd/common/keeper.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/durable.h"

#define LOOK_EVERY (90 * NS_PER_MS)

enum {
	/* Some watchdogs are fed by a kernel worker, so loans that went on could avert the reset.
	 */
	MOST_LOOKS_ON_LOAN = 100,
	BLOCK = 4096,
	JOURNAL_BYTES = 15 * BLOCK, /* for the two commits of a write */
	SECONDS_PER_HOUR = 3600
};

bool keeper_open(struct keeper *keeper, struct error *error)
{
	struct destination *to = &keeper->destination;
	const char *why = NULL;

	if (!durable_find(to, keeper->path))
		why = destination_explain(errno);
	else if (to->exists && !S_ISREG(to->status.st_mode))
		why = "--keep needs a regular file";
	else if ((keeper->outcome = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0)) == MAP_FAILED)
		why = strerror(errno);
	keeper->sets_aside = to->exists && to->status.st_size;
	if (why)
		destination_close(to);
	return !why || fail(error, "cannot write %s: %s; choose another place", keeper->path, why);
}

static void drop_oldest(struct keeper *keeper)
{
	uint32_t *sizes = keeper->sizes.items;
	char *text = keeper->text.array.items;

	keeper->text.array.count = keeper->counted -= sizes[0];
	memmove(text, text + sizes[0], keeper->counted);
	memmove(sizes, sizes + 1, --keeper->sizes.count * sizeof(*sizes));
}

static void tell_of_wear(struct keeper *keeper)
{
	uint32_t size = ALIGN_UP(keeper->counted, BLOCK);
	double million_writes = SECONDS_PER_HOUR * 1e3 / (double)keeper->interval;

	warn("rewriting %s takes %.1f MB an hour, and ext4's journal %.1f more; to spare flash, "
	     "raise --interval or give --above",
	     keeper->path, million_writes * size, million_writes * JOURNAL_BYTES);
	keeper->interval = 0;
}

bool keeper_add(struct keeper *keeper)
{
	uint32_t size = keeper->text.array.count - keeper->counted;

	if (keeper->text.failed || !array_append(&keeper->sizes, &size, 1, sizeof(size)))
		return false;
	keeper->counted += size;
	keeper->is_due = true;
	if (keeper->sizes.count > keeper->most_windows)
		drop_oldest(keeper);
	while (keeper->counted > keeper->most_bytes && keeper->sizes.count > 1) {
		drop_oldest(keeper);
		if (!keeper->told_of_memory)
			warn("%s gets fewer windows than --keep asks; raise --max-memory",
			     keeper->path);
		keeper->told_of_memory = true;
	}
	if (keeper->interval &&
	    (keeper->sizes.count == keeper->most_windows || keeper->told_of_memory))
		tell_of_wear(keeper);
	return true;
}

static int write_windows(const struct keeper *keeper)
{
	return durable_replace(&keeper->destination,
			       (struct span){ keeper->text.array.items, keeper->counted },
			       keeper->sets_aside);
}

static void note_outcome(struct keeper *keeper, int cause)
{
	if (cause && !keeper->cause)
		warn("cannot write %s: %s; it stays as it was, and each window tries again",
		     keeper->path, strerror(cause));
	if (!cause && keeper->sets_aside)
		warn("the earlier %s is now %s.old", keeper->path, keeper->destination.name);
	keeper->sets_aside &= cause != 0;
	keeper->cause = cause;
}

static void start_writer(struct keeper *keeper)
{
	pid_t pid;

	*keeper->outcome = EINTR;
	keeper->is_due = false;
	pid = fork();
	if (!pid) {
		*keeper->outcome = write_windows(keeper);
		_exit(0);
	}
	keeper->writer = MAX(pid, 0);
	keeper->looked_at = clock_ns(CLOCK_MONOTONIC);
	if (pid < 0)
		note_outcome(keeper, errno);
}

static void reap_writer(struct keeper *keeper, int options)
{
	int status = 0;

	/* Polling the whole system can stop the child, and a tracer hears of that. */
	if (!keeper->writer || !waitpid(keeper->writer, &status, options) || WIFSTOPPED(status))
		return;
	keeper->writer = 0;
	if (!keeper->loans.lent.count)
		keeper->looks_on_loan = 0;
	loans_recall(&keeper->loans);
	note_outcome(keeper, *keeper->outcome);
}

static void help_writer(struct keeper *keeper)
{
	if (clock_ns(CLOCK_MONOTONIC) - keeper->looked_at < LOOK_EVERY)
		return;
	if (keeper->looks_on_loan < MOST_LOOKS_ON_LOAN)
		loans_extend(&keeper->loans, (uint32_t)keeper->writer, keeper->priority);
	else
		loans_recall(&keeper->loans);
	keeper->looks_on_loan += keeper->loans.lent.count != 0;
	keeper->looked_at = clock_ns(CLOCK_MONOTONIC);
}

void keeper_tend(struct keeper *keeper)
{
	reap_writer(keeper, WNOHANG);
	if (keeper->writer && keeper->priority)
		help_writer(keeper);
	else if (!keeper->writer && keeper->is_due)
		start_writer(keeper);
}

void keeper_stop_lending(struct keeper *keeper)
{
	keeper->priority = 0;
	loans_recall(&keeper->loans);
}

bool keeper_close(struct keeper *keeper, bool ok, struct error *error)
{
	int cause;

	reap_writer(keeper, 0);
	cause = keeper->is_due || keeper->cause ? write_windows(keeper) : 0;
	if (!cause && keeper->sizes.count)
		note_outcome(keeper, 0);
	destination_close(&keeper->destination);
	munmap(keeper->outcome, sizeof(int));
	bytes_free(&keeper->text);
	array_free(&keeper->sizes);
	return ok && (!cause || fail(error, "cannot write %s: %s; choose another place",
				     keeper->path, strerror(cause)));
}
