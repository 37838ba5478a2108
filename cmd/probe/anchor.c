#include "cmd/probe/anchor.h"

#include <string.h>

#include "base/modules.h"
#include "base/text.h"
#include "cmd/common/near.h"
#include "cmd/probe/fetch.h"
#include "elf/kernel/kallsyms.h"

struct elf_symbol anchor_find(struct binary *binary, uint64_t address, const char *name)
{
	struct elf_symbol best = { .name = "" }, symbol;
	struct symtab table;

	if (!binary_symbols(binary, &table))
		return best;
	for (uint32_t i = 1; symtab_get(&table, i, &symbol); i++)
		if (address - symbol.address < MAX(symbol.size, 1) &&
		    symtab_is_code(&table, &symbol) && (!best.size || !strcmp(symbol.name, name)))
			best = symbol;
	return best;
}

bool anchor_in_kernel(struct binary *binary, uint64_t address, struct elf_symbol symbol,
		      struct bytes *line, struct error *error)
{
	struct elf_symbol global = { .name = "" }, other;
	char module[MODULE_NAME_LIMIT];
	uint32_t namesakes = 0;
	struct symtab table = { 0 };

	binary_symbols(binary, &table);
	for (uint32_t i = 1; symtab_get(&table, i, &other); i++) {
		namesakes += !strcmp(other.name, symbol.name);
		if (other.binding == STB_GLOBAL && other.type == STT_FUNC &&
		    other.section == symbol.section && other.address <= address &&
		    other.address >= global.address)
			global = other;
	}
	/* Of static functions with one name, the kernel would take the first, or none. */
	if (namesakes > 1)
		symbol = global;
	if (!*symbol.name)
		return fail(error, "%s: no unique symbol leads to that code; try a caller",
			    binary->name);
	if (binary->image.type == ET_REL) {
		module_name(binary->path, module);
		bytes_printf(line, "%s:", module);
	}
	bytes_printf(line, "%s+%llu", symbol.name, (unsigned long long)(address - symbol.address));
	return true;
}

bool anchor_in_file(struct binary *binary, uint64_t address, struct elf_symbol symbol,
		    struct bytes *line, struct error *error)
{
	const char *path = binary_own_path(binary), *problem = NULL;
	uint64_t offset = file_offset_of(binary, address);

	/* The kernel would write an ARM breakpoint into Thumb code, and so wreck the program. */
	if (symbol.is_compact)
		problem =
			"the kernel cannot probe Thumb or MIPS16 code; build it with -marm or -mno-mips16";
	else if (symbol.type == STT_GNU_IFUNC)
		problem = "that function only picks one of several; --funcs '*NAME*' lists them";
	else if (!offset)
		problem = "does not hold the code; name the linked program, not its debug file";
	else if (strpbrk(path, " \t\n#"))
		problem = "the kernel takes no path with a blank or #; make a hard link";
	if (problem)
		return fail(error, "%s: %s", binary->name, problem);
	bytes_printf(line, "%s:0x%llx", path, (unsigned long long)offset);
	return true;
}

struct name_search {
	struct near_names near;
	uint32_t count;
};

static void count_name(void *context, uint64_t address, const char *name)
{
	struct name_search *search = context;

	(void)address;
	search->count += !strcmp(name, search->near.wanted);
	near_offer(&search->near, name);
}

bool anchor_check_name(const char *path, const char *name, struct error *error)
{
	struct name_search search = { .near.wanted = name };
	char hint[400];

	/* Without a list, the kernel will judge. */
	if (!kallsyms_each(path, count_name, &search) || search.count == 1)
		return true;
	near_describe(&search.near, "if it is inlined, give -k VMLINUX", hint, sizeof(hint));
	if (search.count)
		return fail(error, "%s: has several functions %s; give -k VMLINUX", path, name);
	return fail(error, "%s: has no function %s; %s", path, name, hint);
}
