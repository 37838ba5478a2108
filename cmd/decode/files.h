/* Opens the kernel, the modules and the programs that a log's sites lie in. */
#ifndef CMD_DECODE_FILES_H
#define CMD_DECODE_FILES_H

#include "cmd/common/answers.h"
#include "cmd/decode/symbols.h"

struct log_file {
	struct log_file *next;
	const struct site *site; /* the first that lay in it */
	const char *name; /* for messages */
	enum dso_problem problem;
	struct binary binary; /* not open if a System.map stands in for the kernel */
	struct symbol_list symbols;
	struct answers answers;
	uint32_t refuted_report; /* the last that showed it to be of another build, plus one */
};

/* A zeroed struct, given its paths, is ready. */
struct log_files {
	const struct search_paths *paths;
	struct log_file *first;
	uint32_t count;
	struct strings warnings; /* that have been given */
	uint32_t warning_count;
};

static inline bool site_is_in_vmlinux(const struct site *site)
{
	return !site->module && !site->mapping.name;
}

/* SITE must last until files_close(). NULL without memory, or past the limit on files. */
struct log_file *files_get(struct log_files *files, const struct site *site,
			   const struct boot *boot);

/* Warns of NAME, unless the same has been said before. */
void files_warn(struct log_files *files, const char *name, const char *trouble);

/* Closes all files, and remembers the warnings. */
void files_close(struct log_files *files);

#endif
