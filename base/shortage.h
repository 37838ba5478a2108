/* Remembers what the process ran short of, so that the user hears of it once. */
#ifndef BASE_SHORTAGE_H
#define BASE_SHORTAGE_H

#define OUT_OF_MEMORY "out of memory; raise `ulimit -d` or free some"

enum shortage {
	SHORTAGE_NONE,
	SHORTAGE_MEMORY,
	SHORTAGE_DESCRIPTORS,
	SHORTAGE_COUNT
};

/*
 * Code that carries on without the memory or descriptor that it asked for calls one of these with
 * the result, which they pass on. If errno shows a shortage, it is remembered.
 */
void *shortage_if_null(void *result);
int shortage_if_negative(int result);

/* The latest shortage, if there has been one. */
enum shortage shortage_met(void);

/* A shortage that no message has given the way out of. */
enum shortage shortage_untold(void);

/* The cause and the way out. */
const char *shortage_text(enum shortage shortage);

/* The same for a message that is about to be printed; the shortage then counts as told. */
const char *shortage_tell(enum shortage shortage);

#endif
