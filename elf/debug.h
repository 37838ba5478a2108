/* Supplies an ELF file's debug sections to the DWARF reader, and finds the files they refer to. */
#ifndef ELF_DEBUG_H
#define ELF_DEBUG_H

#include "dwarf/unit.h"
#include "elf/locate.h"
#include "elf/relocate.h"

struct debug_section {
	struct span stored; /* after any header of compression */
	struct inflater *inflater; /* NULL until it is needed */
	struct relocator relocator;
	uint32_t index; /* in the file */
	uint8_t packing;
};

struct debug_file {
	struct dwarf_file dwarf;
	struct image image;
	struct debug_section sections[DEBUG_SECTION_COUNT];
	const struct search_paths *paths;
	const char *path; /* of the program or library, on its own system */
	struct debug_file *package, *split, *supplement;
	bool sought_package, sought_supplement;
	struct dwarf *reader; /* of the main file only */
};

bool image_has_dwarf(const struct image *image);

/*
 * Opens the DWARF of IMAGE, which is at PATH on its own system: its own, or its debug file's.
 * NULL if it has none. IMAGE, PATH and PATHS must outlive the result.
 */
struct debug_file *debug_open(const struct search_paths *paths, const char *path,
			      const struct image *image);

/* The sections alone, of IMAGE if it passes USEFUL, or else of a debug file that does; or NULL. */
struct debug_file *debug_find(const struct search_paths *paths, const char *path,
			      const struct image *image, locate_test *useful);

/* Takes over IMAGE, even on failure, and reads its sections whose names end in SUFFIX. */
struct debug_file *debug_adopt(struct image *image, const char *suffix);

/* DEBUG may be NULL. */
void debug_close(struct debug_file *debug);

/* What the trouble is and what to do about it, for a warning. */
const char *debug_explain(enum dwarf_trouble trouble);

#endif
