/*
 * What tells the things that code runs from apart, beside their paths. Records, tasks, DSOs and
 * profiles all hold this one type, and no name is taken from a file that does not match it.
 */
#ifndef BASE_DSO_IDENTITY_H
#define BASE_DSO_IDENTITY_H

#include "base/build_id.h"

/* pprof files hold these numbers. */
enum dso_kind {
	DSO_UNKNOWN, /* nothing can name its addresses, as with [vsyscall] */
	DSO_FILE, /* offsets are in the file */
	DSO_VDSO,
	DSO_JIT, /* anonymous memory; offsets are addresses; named by a perf map */
	DSO_KERNEL, /* offsets are addresses; also kernel code that lies in no known module */
	DSO_MODULE, /* offsets are from the start of its text */
	DSO_KERNEL_CODE, /* one generated function, whose name is the path */
	DSO_REMARK, /* no code, but time that has no place; the path says what it is */
};

static inline bool dso_kind_is_kernel(enum dso_kind kind)
{
	return kind == DSO_KERNEL || kind == DSO_MODULE || kind == DSO_KERNEL_CODE;
}

/* In every field, zero is unknown. */
struct dso_identity {
	enum dso_kind kind;
	struct build_id build_id;
	bool build_id_by_path; /* the ID is that of whichever file had the path last */
	uint64_t code_hash; /* stands in for a missing build ID */
	uint64_t device; /* from makedev() */
	uint64_t generation; /* tells apart the files that had one inode in turn */
	union {
		uint64_t inode; /* DSO_FILE */
		uint32_t word_bits; /* DSO_VDSO, DSO_UNKNOWN: 32 or 64, of the tasks that map it */
		struct {
			uint32_t pid;
			uint64_t started; /* the time in the record of its fork or last exec */
		} process; /* DSO_JIT */
		uint64_t anchor_address; /* DSO_KERNEL: of the symbol that ends its path */
		uint64_t module_start; /* DSO_MODULE: loaded again elsewhere, it is another */
	};
};

/*
 * Orders identities by what every witness of one file agrees on. That leaves out the device and
 * the generation, which /proc and the kernel's records can give differently.
 */
int dso_identity_compare(const struct dso_identity *a, const struct dso_identity *b);

/* False if the two are known to be of files that had one inode in turn. */
bool dso_generations_fit(const struct dso_identity *a, const struct dso_identity *b);

#endif
