/*
 * A file that is whole at every instant, also across a power cut: each version is written to
 * NAME.new, flushed, and renamed over NAME. What an earlier run left may be the only evidence of a
 * reset, so it moves on to NAME.old, and then to NAME.older.
 */
#ifndef BASE_DURABLE_H
#define BASE_DURABLE_H

#include "base/destination.h"
#include "base/reader.h"

/* As destination_find(), but the folder must be open to writing, and the name leave room. */
bool durable_find(struct destination *to, const char *path);

/*
 * Makes CONTENTS the file, and gives 0, or else an errno with the file as it was. With SETS_ASIDE,
 * the one that is there becomes NAME.old, once the new one is safe. It waits for the disk.
 */
int durable_replace(const struct destination *to, struct span contents, bool sets_aside);

#endif
