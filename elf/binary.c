#include "elf/binary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "elf/locate.h"
#include "elf/symtab.h"

/* A file inside the --symfs tree has the rest of its path on the board. */
static const char *own_path(const struct binary *binary)
{
	char *root = binary->paths->symfs ? realpath(binary->paths->symfs, NULL) : NULL;
	const char *path = binary->path;

	if (root && starts_with(path, root) && path[strlen(root)] == '/')
		path += strlen(root);
	free(root);
	return path;
}

bool binary_open(struct binary *binary, const char *name, const struct search_paths *paths,
		 struct error *error)
{
	*binary = (struct binary){ .name = name, .path = realpath(name, NULL), .paths = paths };
	if (binary->path)
		errno = 0;
	if (!binary->path || !image_open_path(&binary->image, binary->path))
		return fail(error, "%s: %s; name a program, library, vmlinux or module", name,
			    errno && errno != ENODEV && errno != EINVAL ? strerror(errno)
									: "not an ELF file");
	binary->debug = debug_open(paths, own_path(binary), &binary->image);
	return true;
}

void binary_close(struct binary *binary)
{
	debug_close(binary->debug);
	image_close(&binary->symbols);
	image_close(&binary->image);
	free(binary->path);
}

const struct image *binary_extra_symbols(struct binary *binary)
{
	if (!binary->sought_symbols && !image_has_symtab(&binary->image))
		locate_debug_file(binary->paths, own_path(binary), &binary->image, image_has_symtab,
				  &binary->symbols);
	binary->sought_symbols = true;
	return binary->symbols.elf ? &binary->symbols : NULL;
}

bool binary_find_symbol(struct binary *binary, const char *name, uint64_t *address)
{
	const struct image *extra = binary_extra_symbols(binary);
	struct elf_symbol symbol;
	struct symtab table;

	if (!(symtab_open(&table, extra ? extra : &binary->image, SHT_SYMTAB) &&
	      symtab_find(&table, name, &symbol)) &&
	    !(symtab_open(&table, &binary->image, SHT_DYNSYM) &&
	      symtab_find(&table, name, &symbol)))
		return false;
	*address = symbol.address;
	return true;
}
