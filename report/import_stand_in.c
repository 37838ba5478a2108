/* No command of the board edition reads a profile. */
#include "report/import.h"

bool import_pprof(struct span data, const char *name, const struct view *view,
		  struct profile *profile, struct dsos *dsos, struct error *error)
{
	(void)data;
	(void)view;
	(void)profile;
	(void)dsos;
	return fail(error, "%s: this build reads no pprof file; use the full edition", name);
}

bool import_names(struct profile *profile, struct dsos *dsos, uint32_t detail)
{
	(void)profile;
	(void)dsos;
	(void)detail;
	return false;
}
