/* The sort keys, each as a column of text and as members of an object; then their table. */
#include <string.h>

#include "report/view/keys.h"
#include "report/view/shorten.h"

#define NO_THREADS_OR_CPUS "does not tell threads or CPUs apart; capture with -s tid,cpu"

enum {
	ID_WIDTH = 7
};

/* A spreadsheet would take a field that starts with one of these for a formula. */
static void write_name(const struct cell_text *text, const char *name)
{
	if (text->is_separated && *name && strchr("=+-@", *name))
		out_printf(text->out, "\\x%02x", *name++);
	out_name_in(text->out, name, &text->escaping);
}

static struct members one_text(const char *name, const char *text)
{
	return (struct members){ { { name, MEMBER_TEXT, text, 0 } } };
}

static struct members one_number(const char *name, uint32_t number)
{
	return (struct members){ { { name, MEMBER_NUMBER, NULL, number } } };
}

static const char *comm_of(const struct key_cell *cell)
{
	return profile_string(cell->profile, cell->context->comm);
}

static void write_comm(const struct cell_text *text, const struct key_cell *cell)
{
	write_name(text, comm_of(cell));
}

static struct members describe_comm(const struct key_cell *cell)
{
	return one_text("comm", comm_of(cell));
}

static void write_task(const struct cell_text *text, const struct key_cell *cell, uint32_t id)
{
	out_printf(text->out, "%*d:", text->is_separated ? 0 : ID_WIDTH, (int32_t)id);
	out_name_in(text->out, comm_of(cell), &text->escaping);
}

static void write_pid(const struct cell_text *text, const struct key_cell *cell)
{
	write_task(text, cell, cell->context->pid);
}

static struct members describe_pid(const struct key_cell *cell)
{
	return one_number("pid", cell->context->pid);
}

static void write_tid(const struct cell_text *text, const struct key_cell *cell)
{
	write_task(text, cell, cell->context->tid);
}

static struct members describe_tid(const struct key_cell *cell)
{
	return one_number("tid", cell->context->tid);
}

static void write_cpu(const struct cell_text *text, const struct key_cell *cell)
{
	out_printf(text->out, cell->context->cpu == UINT32_MAX ? "?" : "%03u", cell->context->cpu);
}

static struct members describe_cpu(const struct key_cell *cell)
{
	return one_number("cpu", cell->context->cpu);
}

static void write_dso(const struct cell_text *text, const struct key_cell *cell)
{
	write_name(text, label_object(cell->profile, cell->label));
}

static struct members describe_dso(const struct key_cell *cell)
{
	return one_text("dso", label_object(cell->profile, cell->label));
}

void cell_write_function(const struct cell_text *text, const struct profile *profile,
			 struct label label, const char *suffix)
{
	const char *name = label_name(profile, label);
	uint64_t room = text->end - MIN(text->out->total + strlen(suffix), text->end);
	char shorter[SHORT_NAME_SIZE];

	if (text->end && *name)
		out_name(text->out, shorten_scopes(name, (uint32_t)room, shorter));
	else
		label_write(text->out, profile, label, &text->escaping);
}

static void write_sym(const struct cell_text *text, const struct key_cell *cell)
{
	uint32_t flags = label_flags(cell->profile, cell->label);
	const char *suffix = flags & FUNCTION_INLINED ? " (inlined)" : "";

	out_string(text->out, flags & FUNCTION_KERNEL ? "[k] " : "[.] ");
	cell_write_function(text, cell->profile, cell->label, suffix);
	out_string(text->out, suffix);
}

/* Where srcline implies this key, only the rows without a line are of a function. */
static struct members describe_sym(const struct key_cell *cell)
{
	uint32_t flags = label_flags(cell->profile, cell->label);

	if (cell->label.kind == LABEL_OBJECT)
		return (struct members){ 0 };
	return (struct members){ {
		{ "sym", MEMBER_FUNCTION, NULL, 0 },
		{ "kernel", MEMBER_FLAG, NULL, flags & FUNCTION_KERNEL },
		{ "inlined", MEMBER_FLAG, NULL, flags & FUNCTION_INLINED },
	} };
}

/* The label's `where` is a source if srcline is among the keys, else a file. */
static struct source_line source_of(const struct key_cell *cell)
{
	if (cell->label.where && (cell->keys & BIT(KEY_SRCLINE)))
		return *profile_source(cell->profile, cell->label.where);
	return (struct source_line){ cell->label.where, 0 };
}

/* NULL if it is unknown. */
static const char *file_of(const struct key_cell *cell)
{
	uint32_t file = source_of(cell).file;

	return file ? label_file(cell->profile, file, cell->full_paths) : NULL;
}

static void write_srcline(const struct cell_text *text, const struct key_cell *cell)
{
	const char *file = file_of(cell);

	if (file) {
		write_name(text, file);
		out_printf(text->out, ":%u", source_of(cell).line);
	} else {
		write_name(text, label_text(cell->profile, cell->label));
		label_write_offset(text->out, cell->profile, cell->label);
	}
}

static struct members describe_srcline(const struct key_cell *cell)
{
	const char *file = file_of(cell);

	return (struct members){ {
		{ "file", MEMBER_TEXT, file, 0 },
		{ "line", MEMBER_NUMBER, NULL, file ? source_of(cell).line : UINT32_MAX },
	} };
}

static uint32_t place_in_file(const struct profile *profile, struct step step)
{
	uint32_t source = step.frame ? profile_frame(profile, step.frame)->source : 0;

	return source ? profile_source(profile, source)->file : 0;
}

static void write_srcfile(const struct cell_text *text, const struct key_cell *cell)
{
	const char *file = file_of(cell);

	if (file)
		write_name(text, file);
	else
		out_string(text->out, "??");
}

static struct members describe_srcfile(const struct key_cell *cell)
{
	if (cell->keys & BIT(KEY_SRCLINE))
		return (struct members){ 0 };
	return one_text("file", file_of(cell));
}

static void write_context(const struct cell_text *text, const struct key_cell *cell)
{
	out_string(text->out, activity_name(cell->context->activity));
}

static struct members describe_context(const struct key_cell *cell)
{
	return one_text("context", activity_name(cell->context->activity));
}

const char key_help[] = "comm,dso,sym; also pid tid cpu context srcline srcfile";

const struct sort_key key_table[] = {
	[KEY_COMM] = {
		.name = "comm",
		.field = offsetof(struct context, comm),
		.is_string = true,
		.title = "Command",
		.widest = 15,
		.write = write_comm,
		.describe = describe_comm,
	},
	[KEY_PID] = {
		.name = "pid",
		.implies = BIT(KEY_COMM),
		.field = offsetof(struct context, pid),
		.title = "    Pid:Command",
		.widest = 23,
		.write = write_pid,
		.describe = describe_pid,
	},
	[KEY_TID] = {
		.name = "tid",
		.implies = BIT(KEY_COMM),
		.field = offsetof(struct context, tid),
		.if_not_saved = NO_THREADS_OR_CPUS,
		.title = "    Tid:Command",
		.widest = 23,
		.write = write_tid,
		.describe = describe_tid,
	},
	[KEY_CPU] = {
		.name = "cpu",
		.field = offsetof(struct context, cpu),
		.if_not_saved = NO_THREADS_OR_CPUS,
		.title = "CPU",
		.widest = 4,
		.write = write_cpu,
		.describe = describe_cpu,
	},
	[KEY_DSO] = {
		.name = "dso",
		.split = SPLIT_OBJECTS,
		.title = "Shared Object",
		.widest = 20,
		.fixed_width = sizeof("[kernel.kallsyms]") - 1,
		.write = write_dso,
		.describe = describe_dso,
	},
	[KEY_SYM] = {
		.name = "sym",
		.alias = "symbol",
		.detail = DETAIL_SYMBOLS,
		.split = SPLIT_FUNCTIONS,
		.title = "Symbol",
		.widest = 36,
		.write = write_sym,
		.describe = describe_sym,
	},
	[KEY_SRCLINE] = {
		.name = "srcline",
		.detail = DETAIL_LINES | DETAIL_SYMBOLS_FOR_LINES,
		.implies = BIT(KEY_SYM),
		.split = SPLIT_UNPLACED,
		.place = label_line,
		.title = "Source:Line",
		.widest = 28,
		.write = write_srcline,
		.describe = describe_srcline,
	},
	[KEY_SRCFILE] = {
		.name = "srcfile",
		.detail = DETAIL_LINES,
		.place = place_in_file,
		.title = "Source File",
		.widest = 24,
		.write = write_srcfile,
		.describe = describe_srcfile,
	},
	[KEY_CONTEXT] = {
		.name = "context",
		.field = offsetof(struct context, activity),
		.title = "Context",
		.widest = 9,
		.write = write_context,
		.leads = true,
		.describe = describe_context,
	},
};

const uint32_t key_count = ARRAY_SIZE(key_table);

_Static_assert(ARRAY_SIZE(key_table) <= KEY_LIMIT, "a set of keys has no more bits");
