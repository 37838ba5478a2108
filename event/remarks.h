/*
 * Time that can be counted but not placed. It is sampled at addresses in the first page, where no
 * code is, so that it passes through perf.data and every format as a function of its own.
 */
#ifndef EVENT_REMARKS_H
#define EVENT_REMARKS_H

#include "event/record.h"

/* Files hold these numbers. */
enum remark {
	REMARK_KERNEL,
	REMARK_SOFTIRQ,
	REMARK_IRQ,
	REMARK_IDLE,
	REMARK_USER, /* of a thread that was not stopped */
	REMARK_BRIEF,
	REMARK_UNSEEN, /* the part of a CPU's time that no task in /proc accounts for */
	REMARK_LOST, /* the samples that a full ring dropped */
	REMARK_PROF, /* our own work */
	REMARK_COUNT
};

enum {
	REMARK_START = 0x100,
	REMARK_SIZE = 0x10
};

static inline uint64_t remark_address(enum remark remark)
{
	return REMARK_START + (uint64_t)remark * REMARK_SIZE;
}

/* REMARK_COUNT for any other address. */
static inline enum remark remark_at(uint64_t address)
{
	uint64_t number = (address - REMARK_START) / REMARK_SIZE;

	return number < REMARK_COUNT ? (enum remark)number : REMARK_COUNT;
}

/* The same for an address in RECORDING, where a false return address can be anything. */
static inline enum remark remark_in(const struct recording *recording, uint64_t address,
				    bool is_return)
{
	enum remark remark = remark_at(address);

	return recording->polled ||
			       (!is_return && (remark == REMARK_BRIEF || remark == REMARK_PROF))
		       ? remark
		       : REMARK_COUNT;
}

static inline bool remark_is_kernel(enum remark remark)
{
	return remark < REMARK_USER;
}

const char *remark_name(enum remark remark);

/* Gives SINK the name, for other readers of perf.data. */
void remark_announce(enum remark remark, struct record_sink sink);

#endif
