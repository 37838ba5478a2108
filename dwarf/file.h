/*
 * The debug sections of one file, as its owner supplies them. The reader asks for the parts that
 * it needs, so the owner can inflate or relocate those alone.
 */
#ifndef DWARF_FILE_H
#define DWARF_FILE_H

#include "base/array.h"
#include "base/reader.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_LINE,
	DEBUG_STR,
	DEBUG_LINE_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_LOC,
	DEBUG_LOCLISTS,
	DEBUG_ARANGES,
	DEBUG_PUBNAMES,
	DEBUG_GNU_PUBNAMES,
	DEBUG_NAMES,
	DEBUG_CU_INDEX,
	DEBUG_FRAME,
	DEBUG_SECTION_COUNT
};

/* What follows ".debug_" in the name of each. */
extern const char *const dwarf_section_names[DEBUG_SECTION_COUNT];

/* Why answers are missing. Of several, the last in this list is kept. */
enum dwarf_trouble {
	TROUBLE_NONE,
	TROUBLE_DAMAGED,
	TROUBLE_TOO_COSTLY, /* see dwarf_spend() */
	TROUBLE_NO_SPLIT, /* a .dwo file is missing or of another build */
	TROUBLE_NO_SUPPLEMENT, /* the same for the file that dwz moved shared parts to */
	TROUBLE_COMPRESSION, /* by a method that we cannot undo */
	TROUBLE_GO_TABLE, /* it is damaged, of an unknown layout, or takes too long to read */
	TROUBLE_NO_MEMORY,
};

struct dwarf_file;

struct dwarf_owner {
	/*
	 * SIZE bytes at OFFSET, which lie inside the section; empty on failure. They are either in
	 * BUFFER, or last as long as the file.
	 */
	struct span (*read)(struct dwarf_file *file, enum dwarf_section section, uint64_t offset,
			    size_t size, struct array *buffer);
	/* Says that bytes which lie outside any buffer will not be needed soon. */
	void (*release)(struct dwarf_file *file, struct span bytes);
	/*
	 * The next file that might hold a split unit, or NULL. *ATTEMPT starts at 0. The file lasts
	 * until the next call.
	 */
	struct dwarf_file *(*next_split)(struct dwarf_file *file, const char *folder,
					 const char *name, uint32_t *attempt);
	/* The supplementary file, which lasts as long as FILE; or NULL. */
	struct dwarf_file *(*supplement)(struct dwarf_file *file);
};

struct dwarf_file {
	const struct dwarf_owner *owner;
	uint64_t sizes[DEBUG_SECTION_COUNT];
	uint64_t code_start, code_end; /* what the linker discarded is said to lie elsewhere */
	uint64_t stored_size; /* of all the sections, as they lie in the file */
	uint64_t effort; /* the owner adds the bytes that it inflates or relocates */
	bool big_endian;
	enum dwarf_trouble trouble;
	/* The reader's own, for the sections that it needs whole. Zero at first. */
	struct span whole[DEBUG_SECTION_COUNT];
	struct array buffers[DEBUG_SECTION_COUNT];
	uint32_t fetched; /* a bit for each */
};

void dwarf_file_note(struct dwarf_file *file, enum dwarf_trouble trouble);

/* All of a section, read once; empty if it is absent or cannot be read. */
struct span dwarf_file_whole(struct dwarf_file *file, enum dwarf_section section);

/* Frees the reader's buffers. */
void dwarf_file_free(struct dwarf_file *file);

#endif
