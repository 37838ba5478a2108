/* How much memory the system can spare, and who pays when it runs out. */
#ifndef EVENT_PROCESS_HEADROOM_H
#define EVENT_PROCESS_HEADROOM_H

#include <stdint.h>

/*
 * The bytes that we could take without swapping or an OOM kill: the least that the machine, our
 * cgroup and its ancestors have left. Caches of files count as free. UINT64_MAX if nothing says.
 */
uint64_t headroom_bytes(void);

/* Makes this process the OOM killer's first choice. Children that it forks later inherit that. */
void headroom_volunteer(void);

#endif
