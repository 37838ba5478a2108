/* Reaches the kernel's file systems where they are not mounted, and leaves the system as it was. */
#ifndef EVENT_PROCESS_MOUNTS_H
#define EVENT_PROCESS_MOUNTS_H

/*
 * Mounts a file system of TYPE where no other process can see it, and returns a descriptor for
 * the folder PATH inside it. The mount lasts as long as the descriptor. -1 on failure.
 */
int mounts_open_private(const char *type, const char *path);

/* Has base/file.h read /proc and /sys from private mounts, if they are missing and we may. */
void mounts_provide(void);

#endif
