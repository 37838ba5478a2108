/* The board edition names modules from kallsyms only. A host can use their files. */
#include "elf/kernel/module.h"

enum dso_problem module_find(struct module_search *search, struct image *found)
{
	(void)search;
	*found = (struct image){ 0 };
	return PROBLEM_MISSING;
}

bool module_open(const struct dsos *dsos, struct dso *dso, locate_test *useful,
		 struct module_file *file)
{
	(void)dsos;
	(void)useful;
	dso->file_problem = module_find(NULL, &file->image);
	return false;
}

bool module_place(const void *context, const struct query *query, uint64_t *address)
{
	(void)context;
	(void)query;
	*address = 0;
	return false;
}

const char *module_remedy(const struct dso *dso, const struct search_paths *paths)
{
	(void)paths;
	(void)dso;
	return "this build reads no .ko; report on a host, with --symfs DIR";
}
