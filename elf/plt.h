/* Names PLT stubs by decoding them, which holds for every linker's layout. */
#ifndef ELF_PLT_H
#define ELF_PLT_H

#include "elf/image.h"
#include "elf/nearest.h"

/* Names and finishes a further set of addresses. */
typedef void plt_resolver(const void *context, struct nearest *nearest);

/*
 * Gives "name@plt" to the addresses of the finished NEAREST that lie in a stub. A stub of an
 * indirect function is named after its resolver, which RESOLVE looks up.
 */
void plt_name_stubs(const struct image *image, struct nearest *nearest, plt_resolver *resolve,
		    const void *context, struct arena *arena);

#endif
