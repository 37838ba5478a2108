/*
 * Reads /proc/kallsyms, or a System.map, in one pass. Only the names of wanted addresses are
 * kept, and only text symbols count; others just show where text ends. The running kernel's list
 * is left once it is past the last address, if all of them lie in that kernel's own text.
 */
#ifndef ELF_KERNEL_KALLSYMS_H
#define ELF_KERNEL_KALLSYMS_H

#include "elf/nearest.h"

#define KALLSYMS_PATH "/proc/kallsyms"

enum kallsyms_status {
	KALLSYMS_OK,
	KALLSYMS_UNREADABLE,
	KALLSYMS_EMPTY,
	KALLSYMS_HIDDEN
};

enum {
	KALLSYMS_TEXT_LIMIT = 640 /* the kernel's own limit on a name, and room for a tag */
};

struct kallsyms_entry {
	uint64_t address;
	const char *rest; /* the name, then perhaps a tag */
	char type;
	bool tagged;
};

/* False if the rest of the list is not wanted. */
typedef bool kallsyms_see(void *context, const struct kallsyms_entry *entry);

/* Shows SEE at least the entries that can bear on the addresses of NEAREST, in any order. */
typedef void kallsyms_source(const void *source, struct nearest *nearest, kallsyms_see *see,
			     void *context);

/* True for a text symbol, and for the end of text. */
bool kallsyms_is_code(const struct kallsyms_entry *entry);

/* Shows SEE each entry but labels and absolute values. False if the file cannot be read. */
bool kallsyms_scan(const char *path, kallsyms_see *see, void *context);

/*
 * Finds the symbol that marks where the kernel lies, near the start of the file. If *NAME is
 * NULL, any of the usual ones does, and *NAME is set. *ADDRESS is 0 if it is not there.
 */
enum kallsyms_status kallsyms_find_anchor(const char *path, const char **name, uint64_t *address);

/* Shows SEE each text symbol, without its tag, in order. False if the file cannot be read. */
bool kallsyms_each(const char *path, void (*see)(void *context, uint64_t address, const char *name),
		   void *context);

/* Finishes NEAREST. A name is followed in memory by its tag, which kallsyms_tag() gives. */
enum kallsyms_status kallsyms_find(const char *path, struct nearest *nearest, struct arena *arena);

/* The same, from entries that are in no file. */
enum kallsyms_status kallsyms_find_in(kallsyms_source *show, const void *source,
				      struct nearest *nearest, struct arena *arena);

/* "[module]", "[bpf]" or the like; "" for the kernel's own image. */
const char *kallsyms_tag(const struct candidate *candidate);

#endif
