/* Keeps the few names that are most like one that was not found. */
#ifndef CMD_COMMON_NEAR_H
#define CMD_COMMON_NEAR_H

#include <stddef.h>

struct near_names {
	const char *wanted;
	struct near_name {
		size_t likeness; /* 0 for an empty slot */
		char text[96];
	} best[3];
};

void near_offer(struct near_names *near, const char *name);

/* Writes "did you mean A or B?", or else OTHERWISE. */
void near_describe(const struct near_names *near, const char *otherwise, char *text, size_t size);

#endif
