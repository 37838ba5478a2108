/* Finds the very file that a DSO was, and its debug file. A file of another build is never used. */
#ifndef ELF_LOCATE_H
#define ELF_LOCATE_H

#include "elf/dso.h"
#include "elf/image.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* Opens a DSO_FILE or DSO_VDSO. On failure, `problem` says why. */
bool locate_file(const struct dsos *dsos, struct dso *dso, struct image *image);

/* What identifies a DSO_FILE that has no build ID; 0 if it has one, or cannot be read. */
uint64_t locate_code_hash(const struct dsos *dsos, struct dso *dso);

/* What makes a file worth opening. */
typedef bool locate_test(const struct image *candidate);

bool image_has_symtab(const struct image *image);

/* Looks for a file that passes USEFUL and has this build ID, in the folders of debug files. */
bool locate_by_build_id(const struct search_paths *paths, const struct build_id *id,
			locate_test *useful, struct image *found);

/* Looks for the debug file or unstripped copy of IMAGE, which is at PATH on its own system. */
bool locate_debug_file(const struct search_paths *paths, const char *path,
		       const struct image *image, locate_test *useful, struct image *found);

/* The symbols that stripping took from IMAGE: its debug file, or else its MiniDebugInfo. */
bool locate_symbols(const struct search_paths *paths, const char *path, const struct image *image,
		    struct image *found);

/* The INDEX'th folder of debug files, written to FOLDER; false past the last. */
bool locate_debug_folder(const struct search_paths *paths, uint32_t index, char *folder,
			 size_t size);

#endif
