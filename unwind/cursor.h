/* Moves a cursor's registers from a function to its caller. */
#ifndef UNWIND_CURSOR_H
#define UNWIND_CURSOR_H

#include "unwind/tables.h"
#include "unwind/unwind.h"

/* Each is false if the caller cannot be found, or would not lie further up the stack. */
bool cursor_apply(struct cursor *cursor, const struct frame_rule *rule,
		  const struct tables *tables);
bool cursor_follow_frame_pointer(struct cursor *cursor);

/* A return address without the signature that a CPU may have put into its top bits. */
uint64_t cursor_without_signature(const struct cursor *cursor, uint64_t address);

/* True if unwind_doubt() was given the cursor's address. */
bool cursor_doubts_analysis(const struct cursor *cursor);

/* True if the frame pointer points into the part of the copy that is yet to be walked. */
bool cursor_has_frame_record(const struct cursor *cursor);

#endif
