/* The modules of the running kernel, which both sampling and naming need to know. */
#ifndef BASE_MODULES_H
#define BASE_MODULES_H

#include "base/array.h"
#include "base/build_id.h"

#define UNKNOWN_MODULE "unknown"

enum {
	MODULE_NAME_LIMIT = 64
};

struct module {
	uint64_t start, size;
	char name[MODULE_NAME_LIMIT];
};

/*
 * Lists the modules by address, without overlaps. One whose end cannot be told is called
 * UNKNOWN_MODULE. False if there is no list or it is hidden.
 */
bool modules_read(struct array *modules);

/* The module that was loaded last, at a cost that does not grow with their number. */
bool modules_newest(struct module *module);

/* A number that changes when a module is loaded or removed. 0 if that cannot be told. */
uint64_t modules_stamp(void);

/* The build ID of a loaded module, or of the kernel itself if NAME is NULL. */
struct build_id module_build_id(const char *name);

/* Writes the name that the kernel knows a module by: "a_b" for "[a_b]" or "/x/a-b.ko.xz". */
void module_name(const char *path, char name[MODULE_NAME_LIMIT]);

#endif
