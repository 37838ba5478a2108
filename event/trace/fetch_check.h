/* Arguments that a kernel would take, and then record wrongly. */
#ifndef EVENT_TRACE_FETCH_CHECK_H
#define EVENT_TRACE_FETCH_CHECK_H

#include "base/error.h"

/* TEXT is a uprobe's "PATH:OFFSET ARG...". Fails if a 64-bit kernel would misread its pointers. */
bool fetch_check_width(const char *text, struct error *error);

/*
 * TEXT is a kprobe's "[MODULE:]SYMBOL ARG...". Fails if an @NAME in a module's probe could be
 * another's.
 */
bool fetch_check_symbols(const char *text, struct error *error);

#endif
