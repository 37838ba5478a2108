/* How the kernel is told where a probe goes: by a symbol and offset, or a file and offset. */
#ifndef CMD_PROBE_ANCHOR_H
#define CMD_PROBE_ANCHOR_H

#include "base/bytes.h"
#include "elf/binary.h"

/* The function that covers ADDRESS; among aliases, NAME. Its own name is "" if there is none. */
struct elf_symbol anchor_find(struct binary *binary, uint64_t address, const char *name);

/* Adds "[MODULE:]SYMBOL+OFFSET" to LINE. SYMBOL is from anchor_find(). */
bool anchor_in_kernel(struct binary *binary, uint64_t address, struct elf_symbol symbol,
		      struct bytes *line, struct error *error);

/* Adds "PATH:OFFSET". */
bool anchor_in_file(struct binary *binary, uint64_t address, struct elf_symbol symbol,
		    struct bytes *line, struct error *error);

/* Fails unless the list at PATH has exactly one function NAME. */
bool anchor_check_name(const char *path, const char *name, struct error *error);

#endif
