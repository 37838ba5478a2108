/* Reading a process's memory, but only its ordinary data: reading a device's mapping could act. */
#ifndef EVENT_PROCESS_SPACE_H
#define EVENT_PROCESS_SPACE_H

#include "event/record.h"

struct space {
	int memory; /* /proc/PID/mem, or -1 */
	struct array ranges; /* that can be read and written */
	bool is_64_bit;
};

/*
 * False if the process's maps or memory do not answer in time. A thread that is stuck in state D
 * may hold the locks that they need, and no signal but SIGKILL would get us out of that wait.
 */
bool space_answers(uint32_t tid);

/*
 * Opens the memory as thread TID shows it, and tells SINK of the maps. False and errno if it is
 * refused. space_close() is due even then.
 */
bool space_open(struct space *space, uint32_t pid, uint32_t tid, struct record_sink sink);

void space_close(struct space *space);

/*
 * Reads from *ADDRESS to at most the end of its mapping, and gives the number of bytes. A stack
 * pointer that has overflowed lies below its stack: *ADDRESS then moves up to that.
 */
size_t space_read(const struct space *space, uint64_t *address, void *into, size_t size);

#endif
