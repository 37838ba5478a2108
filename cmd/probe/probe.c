#include "cmd/output.h"
#include "cmd/probe/show.h"
#include "cmd/resources.h"

static const char *const help[] = {
	"usage: prof probe [-k VMLINUX | -m MODULE | -x FILE] ACTION\n"
	"Shows where probes can go and what they can fetch, as `perf probe` does.\n"
	"\n"
	"  -L, --line FUNC[@FILE][:FROM-TO] or FILE:FROM-TO\n"
	"                      the source, with numbers on the lines that can be probed\n"
	"  -V, --vars FUNC[@FILE][:LINE|+OFFSET] or FILE:LINE\n"
	"                      the variables there, with their types\n"
	"  -F, --funcs [GLOB]  the function symbols\n"
	"  -s, --source-dir DIR   --symfs DIR   --debug-dir DIR\n"
	"\n"
	"  prof probe -k vmlinux -s ~/linux --line tcp_sendmsg\n"
	"  prof probe -x ./app --vars parse@config.c:12\n",
	NULL,
};

struct probe {
	const char *file, *module, *source_dir;
	const char *line, *vars, *funcs;
	struct search_paths paths;
	struct place place;
	struct binary binary;
};

/* As in perf, names that begin with an underscore are listed only when asked for. */
static const char *flag_funcs(const char *text, void *field)
{
	return flag_text(text ? text : "!_*", field);
}

static const struct flag flags[] = {
	FLAG('x', "exec", VALUE, flag_text, struct probe, file),
	FLAG('m', "module", VALUE, flag_text, struct probe, module),
	FLAG('s', "source-dir", VALUE, flag_text, struct probe, source_dir),
	FLAG(0, "source", VALUE, flag_text, struct probe, source_dir),
	FLAG('L', "line", VALUE, flag_text, struct probe, line),
	FLAG('V', "vars", VALUE, flag_text, struct probe, vars),
	FLAG('F', "funcs", OPTIONAL_VALUE, flag_funcs, struct probe, funcs),
	{ 0 },
};

static void check_usage(struct probe *probe, char **words)
{
	const char *text = probe->line ? probe->line : probe->vars;
	struct place *place = &probe->place;

	if (!!probe->line + !!probe->vars + !!probe->funcs != 1 || *words)
		usage_error(&command_probe,
			    "give one of --line PLACE, --vars PLACE and --funcs [GLOB]");
	if (probe->file && (probe->module || probe->paths.vmlinux))
		usage_error(&command_probe,
			    "-x is for user code, -k and -m for the kernel; give one");
	if (!text)
		return;
	if (!place_parse(place, text) ||
	    (probe->line ? place->offset || place->is_return
			 : place->last != NO_LINE || !(place->function || place->has_lines)))
		usage_error(&command_probe, "'%s' is not like %s", text,
			    probe->line ? "FUNC[@FILE][:FROM-TO] or FILE:FROM-TO"
					: "FUNC[@FILE][:LINE|+OFFSET] or FILE:LINE");
	if (probe->vars)
		place->last = place->first;
	place->has_lines |= probe->line != NULL;
}

static bool open_target(struct probe *probe, struct error *error)
{
	const char *name = probe->file ? probe->file : probe->paths.vmlinux;

	if (probe->module)
		return binary_open_module(&probe->binary, probe->module, &probe->paths, error);
	if (!name)
		usage_error(&command_probe, "give -k VMLINUX, -m MODULE or -x FILE");
	return binary_open(&probe->binary, name, &probe->paths, error);
}

static bool show(struct probe *probe, struct out *out, struct error *error)
{
	struct binary *binary = &probe->binary;
	bool ok;

	if (probe->funcs)
		return show_functions(binary, probe->funcs, out, error);
	if (!binary->debug)
		return fail(
			error,
			"%s: has no debug information; build it with -g, or give its debug file's folder with --debug-dir DIR",
			binary->name);
	ok = probe->line ? show_lines(binary, &probe->place, probe->source_dir, out, error)
			 : show_variables(binary, &probe->place, out, error);
	if (binary->debug->dwarf.trouble)
		warn("%s: %s", binary->name, debug_explain(binary->debug->dwarf.trouble));
	return ok;
}

static int probe_main(int argc, char **argv)
{
	struct probe probe = { 0 };
	const struct flag_group groups[] = { { flags, &probe },
					     { path_flags, &probe.paths },
					     { 0 } };
	struct output output;
	struct error error;
	bool ok;

	check_usage(&probe, options_parse(&command_probe, argc, argv, groups, ANY_ORDER));
	ok = paths_check(&probe.paths, &error) &&
	     folder_check(probe.source_dir, "--source-dir", &error) &&
	     open_target(&probe, &error) && output_open(&output, NULL, NULL, &error) &&
	     output_close(&output, show(&probe, output_begin(&output), &error), &error);
	binary_close(&probe.binary);
	return ok ? STATUS_DONE : command_failed(&error);
}

const struct command command_probe = { "probe", "a function's lines and variables, for probes",
				       help, probe_main };
