/* What a running process's memory proves about the files that its code came from. */
#ifndef ELF_LOADED_H
#define ELF_LOADED_H

#include "base/build_id.h"
#include "base/vma.h"
#include "elf/image.h"

/* The build ID in the ELF headers that HEADERS maps. False if there are none to be read. */
bool loaded_build_id(uint32_t pid, const struct vma *headers, struct build_id *id);

/* True if all that CODE maps is IMAGE's code, byte for byte, from CODE's offset in the file on. */
bool loaded_has_code(uint32_t pid, const struct vma *code, const struct image *image);

/*
 * The same for anonymous memory that lies where IMAGE's code was loaded, as NEIGHBOUR, a mapping
 * of that file, shows. Sets CODE's offset.
 */
bool loaded_has_moved_code(uint32_t pid, struct vma *code, const struct vma *neighbour,
			   const struct image *image);

#endif
