/* The lists of generated functions that JIT compilers write to /tmp/perf-PID.map. */
#ifndef ELF_PERF_MAP_H
#define ELF_PERF_MAP_H

#include "elf/dso.h"
#include "elf/nearest.h"

/* Opens the map of a running process, in its own root and by its own idea of its pid; or -1. */
int perf_map_open_live(uint32_t pid, uint32_t namespace_pid);

/* Leaves each address's answer in `last`. Where entries overlap, the later one holds. */
enum dso_problem perf_map_find(const struct dsos *dsos, const struct dso *dso,
			       struct nearest *nearest, struct arena *arena);

#endif
