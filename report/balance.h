/*
 * With only some hundreds of stacks left, chance alone moves a large share by a point or two. The
 * true shares are known just before thinning, so the stacks that stay are weighted to fit them, as
 * the answers to a survey are fitted to a census.
 */
#ifndef REPORT_BALANCE_H
#define REPORT_BALANCE_H

#include "report/profile.h"

enum {
	USUAL_PARTS = 8
};

/* Bounds the stacks times the shares that they are fitted to. The largest shares come first. */
enum balance_effort {
	BALANCE_QUICK = 1 << 16, /* while samples keep coming */
	BALANCE_THOROUGH = 1 << 19
};

/* A stack that stays. */
struct kept {
	uint32_t path, location;
	uint32_t event;
	uint32_t parts; /* how much it stands for, beside the others of its event */
};

struct balance {
	const struct profile *profile;
	struct share_below *shares; /* by location; NULL if there was no memory */
	uint64_t weight;
	uint32_t stacks;
	uint32_t target_limit;
};

/* Where so many stacks are STAYING that they need no fitting, the other calls do nothing. */
void balance_init(struct balance *balance, const struct profile *profile, uint64_t staying,
		  enum balance_effort effort);

/* To be called for each stack that is about to be thinned. */
void balance_add(struct balance *balance, const struct count *count);

/* Changes the parts of the COUNT stacks that stay, which start at USUAL_PARTS, and frees BALANCE.
 */
void balance_fit(struct balance *balance, struct kept *kept, uint32_t count);

#endif
