/* Call frame information, from .eh_frame or .debug_frame: finding the entry for an address. */
#ifndef DWARF_CFI_H
#define DWARF_CFI_H

#include "base/array.h"
#include "base/frame_rule.h"

/* The fields up to `is_eh` are the caller's to set; the others start as zero. */
struct cfi {
	struct reader section; /* with its byte order and address size; empty if there is none */
	uint64_t address; /* of the section, for .eh_frame */
	uint64_t code_start; /* an entry that starts below this is of discarded code */
	bool is_eh;
	struct reader table; /* the linker's search table, if it has the usual form */
	uint64_t table_base;
	struct array index; /* ours, where it has not */
	bool indexed;
};

/* Takes the search table from .eh_frame_hdr, at ADDRESS. Gives that of .eh_frame, or 0. */
uint64_t cfi_use_header(struct cfi *cfi, struct reader header, uint64_t address);

/* What it takes to run a function's instructions. */
struct cfi_entry {
	uint64_t start, size;
	struct reader common, own; /* the instructions */
	uint64_t code_factor, return_column;
	int64_t data_factor;
	uint8_t pointer_encoding;
	bool is_signal;
	bool has_data; /* before its own instructions */
};

bool cfi_find(struct cfi *cfi, uint64_t address, struct cfi_entry *entry);

/* Fills a zeroed RULE for ADDRESS, with the TRACKED registers. False if that cannot be done. */
bool cfi_rule(const struct cfi_entry *entry, uint64_t address, uint64_t tracked,
	      struct frame_rule *rule);

void cfi_free(struct cfi *cfi);

#endif
