#include "elf/binary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/modules.h"
#include "base/text.h"
#include "elf/kernel/module.h"

const char *binary_own_path(const struct binary *binary)
{
	char *root = binary->paths->symfs ? realpath(binary->paths->symfs, NULL) : NULL;
	const char *path = binary->path;

	if (root && starts_with(path, root) && path[strlen(root)] == '/')
		path += strlen(root);
	free(root);
	return path;
}

/* A module's debug file need not mirror its path or its name, which may end in .xz. */
static void open_module_dwarf(struct binary *binary)
{
	struct module_search search = { .paths = binary->paths,
					.name = base_name(binary->path),
					.id = binary->image.build_id,
					.in_system = true,
					.useful = image_has_dwarf };

	binary->sought_symbols = search.id.size && !module_find(&search, &binary->symbols);
	if (binary->sought_symbols)
		binary->debug =
			debug_open(binary->paths, binary_own_path(binary), &binary->symbols);
}

bool binary_open(struct binary *binary, const char *name, const struct search_paths *paths,
		 struct error *error)
{
	*binary = (struct binary){ .name = name, .path = realpath(name, NULL), .paths = paths };
	if (!binary->path || !image_open_path(&binary->image, binary->path)) {
		image_explain(&binary->image, name, "name a program, library, vmlinux or module",
			      error);
		return false;
	}
	binary->debug = debug_open(paths, binary_own_path(binary), &binary->image);
	if (!binary->debug && binary->image.type == ET_REL)
		open_module_dwarf(binary);
	return true;
}

bool binary_open_module(struct binary *binary, const char *name, const struct search_paths *paths,
			struct error *error)
{
	struct module_search search = { .paths = paths, .name = name, .useful = image_has_symtab };
	char known_as[MODULE_NAME_LIMIT];
	enum dso_problem problem;
	struct utsname names;
	struct image found;
	bool ok;

	if (strpbrk(name, "/."))
		return binary_open(binary, name, paths, error);
	*binary = (struct binary){ 0 };
	module_name(name, known_as);
	if (!paths->symfs && !uname(&names)) {
		search.release = names.release;
		search.id = module_build_id(known_as);
		search.in_system = true;
	}
	problem = module_find(&search, &found);
	if (problem && search.packing)
		return fail(error, "module %s: %s", name, unpack_explain(search.packing));
	if (problem)
		return fail(error, "module %s: %s; give the path of its .ko", name,
			    problem == PROBLEM_MISSING
				    ? "not in /lib/modules, --symfs or --debug-dir"
				    : "the files of that name are of other or differing builds");
	ok = found.path ? binary_open(binary, found.path, paths, error) : fail_memory(error);
	binary->name = name;
	image_close(&found);
	return ok;
}

bool binary_is_intact(const struct binary *binary, struct error *error)
{
	return !(image_changed(&binary->image) ||
		 (binary->debug && image_changed(&binary->debug->image))) ||
	       fail(error, "%s: was overwritten meanwhile; start again", binary->name);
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
	if (!binary->sought_symbols)
		locate_symbols(binary->paths, binary_own_path(binary), &binary->image,
			       &binary->symbols);
	binary->sought_symbols = true;
	return binary->symbols.elf ? &binary->symbols : NULL;
}

bool binary_symbols(struct binary *binary, struct symtab *table)
{
	const struct image *extra = binary_extra_symbols(binary);

	return symtab_open(table, extra ? extra : &binary->image, SHT_SYMTAB) ||
	       symtab_open(table, &binary->image, SHT_DYNSYM);
}

bool binary_find_symbol(struct binary *binary, const char *name, uint64_t *address)
{
	struct elf_symbol symbol;
	struct symtab table;

	if (!(binary_symbols(binary, &table) && symtab_find(&table, name, &symbol)) &&
	    !(symtab_open(&table, &binary->image, SHT_DYNSYM) &&
	      symtab_find(&table, name, &symbol)))
		return false;
	*address = symbol.address;
	return true;
}
