/* The objects that code runs from, each found in O(log n) by its path or by its short name. */
#ifndef ELF_DSO_H
#define ELF_DSO_H

#include "base/arena.h"
#include "base/array.h"
#include "base/dso_identity.h"
#include "base/tree.h"
#include "base/unpack.h"
#include "dwarf/file.h"

/* Why a DSO's addresses have no names, beyond a mere lack of symbols. */
enum dso_problem {
	PROBLEM_NONE,
	PROBLEM_MISSING,
	PROBLEM_UNREADABLE,
	PROBLEM_TOO_LARGE, /* or too sparse */
	PROBLEM_NOT_ELF,
	PROBLEM_OTHER_BUILD, /* the file that is there is not the one that ran */
	PROBLEM_CHANGED, /* it was written to while we used it */
	PROBLEM_HIDDEN, /* the kernel hides its addresses */
	PROBLEM_NO_ANCHOR, /* where the kernel lay is unknown */
	PROBLEM_NO_MEMORY,
	PROBLEM_OVER_BUDGET, /* it stands for the files that there was no room to tell apart */
};

/* How a live capture stands to a DSO's file. */
enum dso_use {
	USE_NONE,
	USE_FRESH, /* an address has fallen in it since the last round */
	USE_QUIET, /* none has, but we may have it open */
	USE_LEAVING, /* nothing maps it; its names are being looked up */
	USE_OVER, /* it has been let go, and all its addresses have what names they can get */
};

struct dso {
	struct tree_node by_path, by_name;
	struct dso *older; /* an earlier file with this path and inode */
	const char *path;
	struct dso_identity identity; /* as it was known when first met */
	const char *name;
	uint32_t number; /* counts from 0 in order of arrival */
	uint32_t pid; /* of a process that mapped it */
	enum dso_problem problem;
	enum dso_problem file_problem; /* with a module's file; kallsyms may name it all the same */
	enum unpack_status packing; /* of such a file */
	uint64_t cut_stacks; /* that could be followed no further than this */
	uint64_t untabled_stacks; /* those of them that ended at code which no table covers */
	uint64_t switched_stacks; /* of those, where Go's runtime had changed stacks */
	uint64_t deep_stacks; /* those that had as many frames as a stack can */
	uint64_t unnamed_samples; /* counted only where there is no profile to tell */
	bool has_symtab; /* it has more than dynamic symbols, or its debug file has */
	bool is_unread_go; /* it is Go, and its table could not be read */
	bool has_dwarf;
	enum dwarf_trouble trouble; /* with it */
	/* Known once the file itself has been seen: */
	struct build_id build_id;
	uint64_t code_hash;
	uint64_t real_device, real_inode; /* as stat() gives them */
	uint64_t modified; /* from file_change_time() */
	struct span held; /* its contents, kept because the file may go away */
	int map_fd; /* a JIT's perf map, kept for the same reason, or -1 */
	uint64_t process_started; /* of a JIT, by the wall clock; 0 if unknown */
	uint32_t vain_looks; /* at a JIT's process in /proc, each of which reads all its mappings */
	enum dso_use use;
	uint32_t mapper; /* a task that was last seen to map it, */
	uint64_t mapper_address; /* and where */
	uint64_t code_offset; /* the least at which it was mapped as code */
	uint64_t check_due; /* when to see whether anything still does */
	bool is_recent; /* it was used since the last such check */
};

/* Where to look for files, as the user said. NULL where nothing was said. */
struct search_paths {
	const char *symfs, *kallsyms, *vmlinux;
	const char *debug_dirs[8];
	uint32_t debug_dir_count;
	struct kallsyms_copy *kallsyms_copy; /* stands in for the running kernel's list */
};

/* The system that the samples are from. */
struct origin {
	bool live;
	uint64_t finished; /* when the capture ended, by the wall clock; 0 if unknown */
	const char *machine, *release; /* as uname gives them, or NULL */
	struct build_id kernel_id;
	char anchor[32]; /* a kernel symbol, */
	uint64_t anchor_address; /* and where it lay; 0 if unknown */
};

struct dsos {
	struct tree_node *by_path, *by_name;
	struct array all; /* of struct dso *, by number */
	struct arena arena;
	struct search_paths paths;
	struct origin origin;
	bool shows_progress;
	uint32_t held_count, fd_count;
	uint64_t held_bytes;
	size_t limit; /* on the arena, past which no file or JIT is added; 0 for none */
};

void dsos_init(struct dsos *dsos, const struct search_paths *paths);
void dsos_free(struct dsos *dsos);

struct dso *dsos_at(const struct dsos *dsos, uint32_t number);

/* Unmaps and closes what is held of it. */
void dsos_release(struct dsos *dsos, struct dso *dso);

/* The latest DSO that differs at most in device and generation; `older` leads to the others. */
struct dso *dsos_find(const struct dsos *dsos, const char *path,
		      const struct dso_identity *identity);

/* True if the limit has been reached. */
bool dsos_are_full(const struct dsos *dsos);

/* Adds a DSO even if one like it is there. NULL without memory, or past the limit. */
struct dso *dsos_add(struct dsos *dsos, const char *path, const struct dso_identity *identity);

/* The DSO that IDENTITY describes, added if it is new. NULL without memory. */
struct dso *dsos_get(struct dsos *dsos, const char *path, const struct dso_identity *identity);

/* The first DSO after AFTER (NULL to begin) with this short name, or NULL. */
struct dso *dsos_next_named(const struct dsos *dsos, const char *name, const struct dso *after);

/* True if some other file had the same path. */
bool dsos_path_is_shared(const struct dsos *dsos, const struct dso *dso);

bool dso_is_kernel(const struct dso *dso);

/* Why a file could not be opened or mapped. ESTALE stands for another file in its place. */
enum dso_problem problem_of_errno(void);

#endif
