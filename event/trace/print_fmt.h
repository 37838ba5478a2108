/* A tracepoint's fields as text. */
#ifndef EVENT_TRACE_PRINT_FMT_H
#define EVENT_TRACE_PRINT_FMT_H

#include "base/out.h"
#include "base/reader.h"

/*
 * FORMAT is the tracepoint's description from tracefs, and RAW a sample's data. Where the
 * tracepoint's print fmt needs nothing but the fields, it is used; else each field is "name=value".
 */
void print_fmt_write(struct out *out, const char *format, struct reader raw);

#endif
