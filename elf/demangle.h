/* Turns a symbol's name into the one that people wrote. */
#ifndef ELF_DEMANGLE_H
#define ELF_DEMANGLE_H

#include <stdbool.h>

/* A longer name is left mangled, and then cut to this. */
enum {
	NAME_LIMIT = 16 << 10
};

/*
 * Demangles C++ and Rust, and drops a symbol version, but not "@plt". Writes to BUFFER, of
 * NAME_LIMIT bytes, and returns it. A C++ function keeps its PARAMETERS only if asked.
 */
const char *demangle(const char *name, bool parameters, char *buffer);

#endif
