#include "report/hints.h"

#include "base/error.h"
#include "elf/kernel/module.h"
#include "elf/kernel/vmlinux.h"

static const char *kernel_remedy(const struct dso *dso)
{
	if (!dso->problem && dso->identity.kind == DSO_KERNEL)
		return "they lie outside the kernel's symbols, as generated or unloaded code does";
	switch (dso->problem) {
	case PROBLEM_HIDDEN:
		return "the kernel hides its addresses; run as root with kernel.kptr_restrict below 2";
	case PROBLEM_NO_ANCHOR:
		return "where the kernel lay is unknown; record as root with kernel.kptr_restrict "
		       "below 2, or use `prof run` after a nokaslr boot";
	default:
		return vmlinux_remedy(dso->problem);
	}
}

static const char *jit_remedy(const struct dso *dso)
{
	switch (dso->problem) {
	case PROBLEM_NONE:
		return "the JIT compiler has left that code out of this file";
	case PROBLEM_TOO_LARGE:
		return "the map is too large; start the program again";
	case PROBLEM_UNREADABLE:
		return "it is another user's, or no regular file; chown it to use it";
	default:
		return "have the JIT compiler write this file (node --perf-basic-prof, for one)";
	}
}

/* For a file that is not at hand. A live capture takes a copy only if it can tell that it fits. */
static const char *copy_remedy(const struct dsos *dsos, const struct dso *dso)
{
	if (dso->identity.kind == DSO_VDSO)
		return dso->build_id.size ? "give it in .build-id under --debug-dir DIR" : NULL;
	if (dsos->origin.live)
		return dso->build_id.size ? "give the one that ran with --debug-dir DIR"
					  : "profile it as root while it runs";
	return dsos->paths.symfs ? "put the one that ran at that path under --symfs"
				 : "give a copy of its tree with --symfs DIR";
}

static const char *file_cause(const struct dso *dso)
{
	switch (dso->problem) {
	case PROBLEM_MISSING:
		return dso->identity.kind == DSO_VDSO ? "prof has another vdso"
						      : "the file is not there";
	case PROBLEM_UNREADABLE:
		return "the file cannot be read";
	case PROBLEM_OTHER_BUILD:
		return "the file here is another build";
	case PROBLEM_CHANGED:
		return "the file was overwritten meanwhile";
	default:
		return NULL;
	}
}

static const char *plain_remedy(const struct dsos *dsos, const struct dso *dso)
{
	if (dso->problem == PROBLEM_NO_MEMORY)
		return shortage_tell(SHORTAGE_MEMORY);
	if (dso->problem == PROBLEM_OVER_BUDGET)
		return "more files ran than the budget has room for; raise --max-memory";
	if (dso->file_problem)
		return module_remedy(dso, &dsos->paths);
	if (dso_is_kernel(dso))
		return kernel_remedy(dso);
	if (dso->identity.kind == DSO_JIT)
		return jit_remedy(dso);
	if (dso->identity.kind == DSO_UNKNOWN && *dso->path == '/')
		return "the profile has no build ID for it; make the profile where it can be read";
	if (dso->identity.kind == DSO_UNKNOWN)
		return "they lie in no file that is known to be mapped";
	if (dso->problem == PROBLEM_TOO_LARGE)
		return IMAGE_TOO_LARGE;
	if (dso->problem == PROBLEM_NOT_ELF)
		return "it is not an ELF file";
	if (dso->problem)
		return NULL;
	if (dso->has_symtab)
		return "its symbol table leaves that code out";
	return dsos->paths.symfs
		       ? "it is stripped; give an unstripped copy with --debug-dir DIR"
		       : "it is stripped; give an unstripped copy with --symfs DIR or --debug-dir DIR";
}

struct hint hint_for_names(const struct dsos *dsos, const struct dso *dso)
{
	const char *plain = plain_remedy(dsos, dso);

	return plain ? (struct hint){ .text = plain }
		     : (struct hint){ file_cause(dso), copy_remedy(dsos, dso) };
}

struct hint hint_for_lines(const struct dsos *dsos, const struct dso *dso)
{
	if (dso->identity.kind == DSO_JIT)
		return (struct hint){ .text = "a perf map holds no lines" };
	if (dso->problem || dso->file_problem || dso->identity.kind == DSO_UNKNOWN)
		return hint_for_names(dsos, dso);
	if (dso->identity.kind == DSO_KERNEL)
		return (struct hint){
			.text = "give the vmlinux of a build with CONFIG_DEBUG_INFO with -k"
		};
	return (struct hint){
		.text = dsos->paths.symfs
				? "build it with -g, or give its debug file with --debug-dir DIR"
				: "build it with -g, or give its debug file with --symfs DIR or --debug-dir DIR"
	};
}

/* For stacks that our unwinder could not follow. NULL if the cause is not known. */
static const char *unwind_remedy(const struct dso *dso)
{
	if (dso->switched_stacks > dso->cut_stacks / 2)
		return "Go's runtime had left the goroutine's stack";
	if (dso->untabled_stacks <= dso->cut_stacks / 2 || dso->identity.kind == DSO_UNKNOWN)
		return NULL;
	if (dso->identity.kind == DSO_JIT)
		return "its generated code keeps no frame pointer there";
	if (dso->is_unread_go)
		return "it is Go, which only the full edition unwinds, from Go 1.18 on";
	return "it has no unwind data there; build it with -fasynchronous-unwind-tables, and give "
	       "assembly .cfi directives";
}

struct hint hint_for_cuts(const struct session *session, const struct dso *dso)
{
	bool by_kernel = recording_has_frame_pointer_chains(session->recording);

	if (dso->deep_stacks > dso->cut_stacks / 2)
		return (struct hint){ "they are too deep",
				      by_kernel ? "raise kernel.perf_event_max_stack" : NULL };
	if (by_kernel && dso->identity.kind == DSO_FILE)
		return (struct hint){ .text = "it has no frame pointers; use --call-graph dwarf" };
	/* No file mends a chain that was stored cut. */
	if (dso->problem && dso->untabled_stacks && dso->identity.kind != DSO_JIT)
		return hint_for_names(&session->dsos, dso);
	return (struct hint){ .text = unwind_remedy(dso) };
}
