#include "cmd/probe/define.h"

#include <string.h>

#include "base/sort.h"
#include "base/strings.h"
#include "base/text.h"
#include "cmd/probe/anchor.h"
#include "cmd/probe/arguments.h"
#include "dwarf/constants.h"

enum {
	POINT_LIMIT = 256,
	PROBE_NAME_LIMIT = 48 /* the kernel takes 63, which leaves room for suffixes */
};

enum worth {
	WORTH_NOTHING, /* the code of a weak function whose name another has taken */
	/* A line's later statement or a split-off part counts a pass twice; init code is gone. */
	WORTH_LITTLE,
	WORTH_MUCH
};

/* One line to be. Its texts are numbers in `strings`. */
struct probe_point {
	uint64_t address;
	uint32_t function, text, shape, problem;
	uint32_t missing, suffix;
	bool is_known, is_entry, is_start;
	struct elf_symbol symbol;
};

struct definition {
	const struct probe_target *target;
	const char *words; /* the arguments */
	char group[PROBE_NAME_LIMIT], name[PROBE_NAME_LIMIT];
	char symbol[1024];
	struct probe_place place;
	struct table points;
	struct strings strings;
	struct arguments arguments;
	bool has_whole, has_inlined, failed;
};

static uint32_t keep(struct definition *definition, const struct bytes *text)
{
	uint32_t count = text->array.count;
	uint32_t number =
		count ? strings_add_bytes(&definition->strings, text->array.items, count) : 0;

	definition->failed |= text->failed || (count && !number);
	return number;
}

/* Of several copies at one address, the one with the most arguments stands for all. */
static void add_point(struct definition *definition, uint64_t address, const struct point *point)
{
	struct arguments *arguments = &definition->arguments;
	struct site site = { definition->target->binary, .address = address,
			     .in_kernel = definition->target->in_kernel,
			     .is_return = definition->place.is_return };
	struct probe_point *own;

	if (definition->points.count > POINT_LIMIT)
		return;
	arguments_write(arguments, definition->words, &site, point);
	own = table_get(&definition->points, &site.address);
	definition->failed |= !own;
	definition->has_whole |= !arguments->is_refused;
	if (!own)
		return;
	own->is_start |= !point || !point->is_repeat || address == point->scope->entry;
	if (own->is_known && own->missing <= arguments->missing)
		return;
	own->is_known = true;
	own->is_entry = point && !point->scope->parent && !definition->place.has_lines;
	own->function =
		strings_add(&definition->strings,
			    point ? die_string(point->scope->origin, AT_NAME) : definition->symbol);
	own->text = keep(definition, &arguments->text);
	own->shape = keep(definition, &arguments->shape);
	own->missing = arguments->missing;
	own->problem =
		strings_add(&definition->strings, own->missing ? arguments->problem.text : NULL);
}

static void take_point(void *context, const struct point *point)
{
	struct definition *definition = context;

	if (definition->place.is_return && point->scope->parent)
		definition->has_inlined = true;
	else
		add_point(definition, point->address, point);
}

static void take_symbols(struct definition *definition, struct binary *binary)
{
	uint64_t offset = definition->place.offset;
	struct symtab table = { 0 };
	struct elf_symbol symbol;

	binary_symbols(binary, &table);
	for (uint32_t i = 1; symtab_get(&table, i, &symbol); i++)
		if (!strcmp(symbol.name, definition->symbol) && symtab_is_code(&table, &symbol) &&
		    (offset < symbol.size || !symbol.size))
			add_point(definition, symbol.address + offset, NULL);
}

static bool find_points(struct definition *definition, struct error *error)
{
	struct binary *binary = definition->target->binary;
	const struct probe_place *place = &definition->place;
	bool is_plain = !place->file && !place->has_lines;

	if (binary && binary->debug) {
		if (place_find(place, binary, take_point, definition, error))
			return definition->points.count ||
			       fail(error,
				    "%s: is always inlined, so it has no return; try a caller",
				    place->function);
	} else if (!is_plain) {
		return fail(error,
			    "%s: needs debug information; give -k VMLINUX, or --debug-dir DIR",
			    place->text);
	} else if (!binary) {
		add_point(definition, place->offset, NULL);
		return anchor_check_name(definition->target->kallsyms, definition->symbol, error);
	} else {
		error_set(error, "%s: has no function %s; %s", binary->name, place->text,
			  "--funcs lists those that there are");
	}
	if (is_plain)
		take_symbols(definition, binary);
	return definition->points.count;
}

/* Finds the point's symbol, and says how much the point is wanted. */
static enum worth judge(const struct definition *definition, struct probe_point *point)
{
	struct binary *binary = definition->target->binary;
	struct section section;

	point->symbol = anchor_find(binary, point->address,
				    strings_get(&definition->strings, point->function));
	if (definition->target->in_kernel && !*point->symbol.name)
		return WORTH_NOTHING;
	if (!definition->place.has_lines && strchr(definition->symbol, '.'))
		return strcmp(point->symbol.name, definition->symbol) ? WORTH_LITTLE : WORTH_MUCH;
	if (!point->is_start || (point->is_entry && strstr(point->symbol.name, ".part.")) ||
	    (binary->image.type != ET_REL &&
	     image_section_at(&binary->image, point->address, &section) &&
	     list_has(".init.text,.exit.text", section.name)))
		return WORTH_LITTLE;
	return WORTH_MUCH;
}

/* Gives their number. */
static uint32_t keep_best_points(struct definition *definition)
{
	struct probe_point *points = definition->points.items;
	enum worth best = WORTH_NOTHING;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < definition->points.count; i++) {
		enum worth worth =
			definition->target->binary ? judge(definition, &points[i]) : best;

		if (worth > best)
			kept = 0;
		if (worth >= best) {
			points[kept++] = points[i];
			best = worth;
		}
	}
	return kept;
}

/* As much of TEXT as the kernel takes for a name. */
static void copy_name(char name[PROBE_NAME_LIMIT], const char *prefix, const char *text)
{
	text_format(name, PROBE_NAME_LIMIT, "%s%.*s", prefix, (int)strspn(text, NAME_CHARACTERS),
		    text);
}

/* An event's name cannot start as a destructor's does, nor be empty. */
static void name_after(char name[PROBE_NAME_LIMIT], const char *function)
{
	const char *prefix = skip_prefix(&function, "~") ? "dtor_" : "";

	copy_name(name, strspn(function, NAME_CHARACTERS) ? prefix : "function", function);
}

/* Points of one function share an event if their arguments have the same shape; else it gets a
 * number. */
static void write_name(struct definition *definition, struct probe_point *point,
		       struct bytes *lines)
{
	const struct probe_place *place = &definition->place;
	bool by_point = !*definition->name && (!place->function || is_glob(place->function));
	char name[PROBE_NAME_LIMIT], others[PROBE_NAME_LIMIT];

	name_after(name, by_point	     ? strings_get(&definition->strings, point->function)
			 : *definition->name ? definition->name
					     : place->function);
	for (const struct probe_point *other = definition->points.items; other < point; other++) {
		name_after(others, strings_get(&definition->strings, other->function));
		if (by_point && strcmp(others, name) != 0)
			continue;
		point->suffix = MAX(point->suffix, other->suffix + 1);
		if (other->shape == point->shape &&
		    (!by_point || other->function == point->function)) {
			point->suffix = other->suffix;
			break;
		}
	}
	bytes_printf(lines, "%c:%s/%s", place->is_return ? 'r' : 'p', definition->group, name);
	if (!*definition->name && place->function && place->first)
		bytes_printf(lines, "_L%u", place->first);
	if (!*definition->name && place->is_return)
		bytes_printf(lines, "__return");
	bytes_printf(lines, point->suffix ? "_%u " : " ", point->suffix);
}

static bool write_lines(struct definition *definition, struct bytes *lines, struct error *error)
{
	const struct probe_target *target = definition->target;
	struct probe_point *points = definition->points.items;
	const char *text = definition->place.text;
	uint32_t count = definition->points.count;
	bool is_split = false;

	if (definition->failed)
		return fail_memory(error);
	if (count > POINT_LIMIT)
		return fail(error, "%s: has more than 256 copies; try a caller", text);
	if (!definition->has_whole)
		return fail(error, "%s: %s (--vars lists the variables)", text,
			    strings_get(&definition->strings, points->problem));
	if (definition->has_inlined)
		warn("%s: its inlined copies have no return, and are left out", text);
	sort(points, count, sizeof(*points), sort_by_u64, NULL);
	count = keep_best_points(definition);
	for (struct probe_point *point = points; point < points + count; point++) {
		size_t start = lines->array.count;

		/* DWARF may put the entry after ftrace's padding, where no return probe can go. */
		if (definition->place.is_return && point->symbol.size)
			point->address = point->symbol.address;
		write_name(definition, point, lines);
		if (!target->binary)
			bytes_printf(lines, "%s+%llu", definition->symbol,
				     (unsigned long long)point->address);
		else if (!(target->in_kernel ? anchor_in_kernel : anchor_in_file)(
				 target->binary, point->address, point->symbol, lines, error))
			return false;
		if (point->missing && !lines->failed)
			warn("%s: %s; %u left out", (char *)lines->array.items + start,
			     strings_get(&definition->strings, point->problem), point->missing);
		bytes_string(lines, strings_get(&definition->strings, point->text), 1);
		is_split |= point->suffix;
	}
	if (is_split)
		warn("%s: its copies differ in their arguments or names, so it is several events; -e 'GROUP:NAME*' takes all",
		     text);
	return true;
}

/* Takes any [GROUP:]NAME= off *TEXT. */
static bool parse_name(struct definition *definition, const char **text)
{
	const struct probe_target *target = definition->target;

	copy_name(definition->group, target->in_kernel ? "probe" : "probe_",
		  target->in_kernel ? "" : base_name(target->binary->path));
	if (!strchr(*text, '='))
		return true;
	if ((*text)[strspn(*text, NAME_CHARACTERS)] == ':') {
		copy_name(definition->group, "", *text);
		*text = strchr(*text, ':') + 1;
	}
	copy_name(definition->name, "", *text);
	return *definition->name && skip_prefix(text, definition->name) && skip_prefix(text, "=");
}

bool define_probe(const struct probe_target *target, const char *spec, struct bytes *lines,
		  struct error *error)
{
	struct definition definition = { target, spec,
					 .points = TABLE_OF(struct probe_point, function) };
	struct probe_place *place = &definition.place;
	char first[sizeof(definition.symbol)];
	const char *text = first;
	bool ok;

	if (!word_next(&definition.words, first, sizeof(first)) ||
	    !parse_name(&definition, &text) || !place_parse(place, text) ||
	    place->last != NO_LINE || !(place->function || place->has_lines))
		return fail(error, "'%s' is not like %s", first,
			    "[NAME=]FUNC[@FILE][:LINE|+OFFSET|%return] or FILE:LINE");
	place->last = place->first;
	text_format(definition.symbol, sizeof(definition.symbol), "%.*s", place->symbol_length,
		    text);
	ok = find_points(&definition, error) && write_lines(&definition, lines, error);
	table_free(&definition.points);
	strings_free(&definition.strings);
	bytes_free(&definition.arguments.text);
	bytes_free(&definition.arguments.shape);
	bytes_free(&definition.arguments.names);
	return ok;
}
