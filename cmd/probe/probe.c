#include <string.h>

#include "base/modules.h"
#include "base/text.h"
#include "cmd/common/output.h"
#include "cmd/common/resources.h"
#include "cmd/probe/define.h"
#include "cmd/probe/show.h"
#include "elf/kernel/kallsyms.h"
#include "event/trace/probes.h"

static const char *const help[] = {
	"usage: prof probe [-k VMLINUX | -m MODULE | -x FILE] ACTION\n"
	"Makes an event of a function or line, as `perf probe` does.\n"
	"\n"
	"  -a, --add '[NAME=]FUNC[@FILE][:LINE|+OFFSET|%return] [ARG...]', or FILE:LINE\n"
	"                      ARG: VAR->MEMBER[N]:TYPE, $params, $retval, %REGISTER\n"
	"  -D, --definition SPEC   only print the line, for --add on a board\n"
	"  -d, --del GLOB   -l, --list [GLOB]\n"
	"  -L, --line FUNC[@FILE][:FROM-TO] or FILE:FROM-TO\n"
	"                      the source, with numbers on the lines that can be probed\n"
	"  -V, --vars FUNC[@FILE][:LINE|+OFFSET] or FILE:LINE\n"
	"                      the variables there, with their types\n"
	"  -F, --funcs [GLOB]  the function symbols\n"
	"  -s, --source-dir DIR   --symfs DIR   --debug-dir DIR\n"
	"\n"
	"  prof probe -k vmlinux -s ~/linux --line tcp_sendmsg\n"
	"  prof probe -x ./app --add 'parse name:string'\n",
	NULL,
};

struct probe {
	const char *file, *module, *source_dir;
	const char *line, *vars, *funcs, *del, *list;
	struct bytes add, definition; /* a line for each probe */
	struct search_paths paths;
	struct probe_place place;
	struct binary binary;
};

/* As in perf, names that begin with an underscore are listed only when asked for. */
static const char *flag_funcs(const char *text, void *field)
{
	return flag_text(text ? text : "!_*", field);
}

static const char *flag_listing(const char *text, void *field)
{
	return flag_text(text ? text : "*", field);
}

static const char *flag_spec(const char *text, void *field)
{
	bytes_printf(field, "\n%s", text);
	return NULL;
}

static const struct flag flags[] = {
	FLAG('x', "exec", VALUE, flag_text, struct probe, file),
	FLAG('m', "module", VALUE, flag_text, struct probe, module),
	FLAG('s', "source-dir", VALUE, flag_text, struct probe, source_dir),
	FLAG(0, "source", VALUE, flag_text, struct probe, source_dir),
	FLAG('L', "line", VALUE, flag_text, struct probe, line),
	FLAG('V', "vars", VALUE, flag_text, struct probe, vars),
	FLAG('F', "funcs", OPTIONAL_VALUE, flag_funcs, struct probe, funcs),
	FLAG('a', "add", VALUE, flag_spec, struct probe, add),
	FLAG('D', "definition", VALUE, flag_spec, struct probe, definition),
	FLAG('d', "del", VALUE, flag_list, struct probe, del),
	FLAG('l', "list", OPTIONAL_VALUE, flag_listing, struct probe, list),
	{ 0 },
};

static void check_usage(struct probe *probe, char **words)
{
	const char *text = probe->line ? probe->line : probe->vars;
	struct probe_place *place = &probe->place;

	/* Loose words are the rest of a probe, or all of one to add. */
	for (; *words; words++)
		bytes_printf(probe->definition.array.count ? &probe->definition : &probe->add,
			     " %s", *words);
	if (!!probe->line + !!probe->vars + !!probe->funcs + !!probe->del + !!probe->list +
			    !!probe->add.array.count + !!probe->definition.array.count !=
		    1 &&
	    !probe->add.failed && !probe->definition.failed)
		usage_error(
			&command_probe,
			"give one of --add, --definition, --del, --list, --line, --vars and --funcs");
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
	if (!name && (probe->line || probe->vars || probe->funcs))
		usage_error(&command_probe, "give -k VMLINUX, -m MODULE or -x FILE");
	return !name || binary_open(&probe->binary, name, &probe->paths, error);
}

/* Another build's offsets could put a probe in the middle of an instruction. */
static bool check_build(const struct binary *binary, struct error *error)
{
	const struct build_id *own = &binary->image.build_id;
	char module[MODULE_NAME_LIMIT];
	struct build_id running;

	module_name(binary->path, module);
	running = module_build_id(binary->image.type == ET_REL ? module : NULL);
	return !running.size || !own->size || build_id_equal(own, &running) ||
	       fail(error,
		    "%s: is not the build that runs here; use --definition for another system",
		    binary->name);
}

static bool define(struct probe *probe, struct out *out, struct error *error)
{
	struct probe_target target = { probe->binary.path ? &probe->binary : NULL,
				       probe->paths.kallsyms ? probe->paths.kallsyms
							     : KALLSYMS_PATH,
				       !probe->file };
	bool adds = probe->add.array.count;
	char *rest = (adds ? &probe->add : &probe->definition)->array.items;
	bool ok = !adds || !target.binary || probe->file || check_build(target.binary, error);
	struct bytes lines = { 0 };
	const char *line;

	for (const char *spec; ok && (spec = strsep(&rest, "\r\n"));)
		if (probe_is_definition(spec = skip_blanks(spec)))
			bytes_string(&lines, spec, 1);
		else if (*spec)
			ok = define_probe(&target, spec, &lines, error);
	ok = ok && shortage_check(error) &&
	     (!target.binary || binary_is_intact(target.binary, error)) &&
	     (lines.array.count || fail(error, "the probe is empty; name a function"));
	for (size_t at = 0; ok && !adds && (line = bytes_next_string(&lines, &at));) {
		out_name(out, line);
		out_char(out, '\n');
	}
	ok = ok && (!adds || probes_add(&lines, out, error));
	bytes_free(&lines);
	return ok;
}

static bool show(struct probe *probe, struct out *out, struct error *error)
{
	struct binary *binary = &probe->binary;

	if (probe->del || probe->list)
		return probes_list(probe->del ? probe->del : probe->list, probe->del, out, error);
	if (probe->add.array.count || probe->definition.array.count)
		return define(probe, out, error);
	if (probe->funcs)
		return show_functions(binary, probe->funcs, out, error);
	if (!binary->debug)
		return fail(
			error,
			"%s: has no debug information; build it with -g, or give its debug file's folder with --debug-dir DIR",
			binary->name);
	return probe->line ? show_lines(binary, &probe->place, probe->source_dir, out, error)
			   : show_variables(binary, &probe->place, out, error);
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
	ok = shortage_check(&error) && paths_check(&probe.paths, &error) &&
	     folder_check(probe.source_dir, "--source-dir", &error) &&
	     open_target(&probe, &error) &&
	     output_close(&output, show(&probe, output_begin_stdout(&output), &error), &error);
	if (probe.binary.debug && probe.binary.debug->dwarf.trouble)
		warn("%s: %s", probe.binary.name, debug_explain(probe.binary.debug->dwarf.trouble));
	binary_close(&probe.binary);
	bytes_free(&probe.add);
	bytes_free(&probe.definition);
	return ok ? STATUS_DONE : command_failed(&error);
}

const struct command command_probe = { "probe", "make an event of a function or line", help,
				       probe_main };
