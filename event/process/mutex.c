/*
 * Conditions, semaphores and libc's own locks wait in the same call, so every field that a locked
 * mutex fixes is checked. Both layouts are part of their library's ABI.
 */
#include "event/process/mutex.h"

enum {
	FUTEX_WAIT = 0,
	FUTEX_LOCK_PI = 6,
	FUTEX_WAIT_BITSET = 9,
	FUTEX_LOCK_PI2 = 13,
	FUTEX_COMMAND = 127,
	FUTEX_TID = 0x3fffffff,
	TID_LIMIT = 1 << 22,

	GLIBC_CONTENDED = 2,
	GLIBC_TYPE = 3,
	GLIBC_RECURSIVE = 1,
	GLIBC_TID_IN_WORD = 16 | 32, /* robust, or with priority inheritance */
	GLIBC_KIND_LIMIT = 1024,
	MUSL_TYPE = 15,
	MUSL_SHARED = 128,
	MUSL_BUSY = 16 /* in the word of a plain mutex, in the place of an owner */
};

/* These start at the futex word. The last two change places in a 32-bit process. */
struct glibc_mutex {
	uint32_t word, count, owner, users, kind;
};

struct musl_mutex {
	uint32_t kind, word, waiters;
};

static bool read_exactly(const struct space *space, uint64_t address, void *into, size_t size)
{
	uint64_t from = address;

	return space_read(space, &from, into, size) == size && from == address;
}

static struct mutex of_glibc(const struct space *space, uint64_t address, uint32_t expected)
{
	struct glibc_mutex mutex = { 0 };
	bool ok = read_exactly(space, address, &mutex, sizeof(mutex));
	uint32_t kind = space->is_64_bit ? mutex.kind : mutex.users;
	uint32_t users = space->is_64_bit ? mutex.users : mutex.kind;

	if (kind & GLIBC_TID_IN_WORD)
		ok &= mutex.owner == (mutex.word & FUTEX_TID);
	else
		ok &= mutex.word == GLIBC_CONTENDED && expected == GLIBC_CONTENDED &&
		      (mutex.count > 0) == ((kind & GLIBC_TYPE) == GLIBC_RECURSIVE);
	if (!ok || kind >= GLIBC_KIND_LIMIT || !users || users >= TID_LIMIT || !mutex.owner ||
	    mutex.owner >= TID_LIMIT)
		return (struct mutex){ 0 };
	return (struct mutex){ address, mutex.owner };
}

static struct mutex of_musl(const struct space *space, uint64_t address, bool kernel_locks)
{
	struct musl_mutex mutex = { 0 };
	bool ok = read_exactly(space, address, &mutex, sizeof(mutex));
	uint32_t owner = mutex.word & FUTEX_TID;

	if (!ok || (mutex.kind & ~(uint32_t)(MUSL_TYPE | MUSL_SHARED)) || !(mutex.word >> 31) ||
	    (!mutex.waiters && !kernel_locks) || mutex.waiters >= TID_LIMIT || !owner ||
	    owner >= TID_LIMIT || (!(mutex.kind & MUSL_TYPE) && owner != MUSL_BUSY))
		return (struct mutex){ 0 };
	return (struct mutex){ address, mutex.kind & MUSL_TYPE ? owner : 0 };
}

struct mutex mutex_awaited(const struct space *space, const uint64_t *arguments)
{
	uint32_t command = arguments[1] & FUTEX_COMMAND;
	bool kernel_locks = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
	struct mutex mutex;

	if (!kernel_locks && command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
		return (struct mutex){ 0 };
	mutex = of_glibc(space, arguments[0], (uint32_t)arguments[2]);
	return mutex.address ? mutex
			     : of_musl(space, arguments[0] - offsetof(struct musl_mutex, word),
				       kernel_locks);
}
