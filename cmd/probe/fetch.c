#include "cmd/probe/fetch.h"

#include <string.h>

#include "base/text.h"
#include "dwarf/constants.h"
#include "dwarf/members.h"

#define OUT_OF_REACH "is optimised out of a probe's reach"
#define TOO_DEEP "is nested too deeply for the kernel's 63 bytes"

/* A value on the way from a variable to one of its parts. */
struct fetch {
	char *text; /* the value itself; or, in memory, what its offset counts from */
	bool in_memory, big_endian;
	uint64_t offset;
	struct member part;
	uint32_t indexes; /* that an array has been given */
};

/* A name that starts with @ takes its offset after it. */
static bool load(struct fetch *fetch)
{
	char base[FETCH_LIMIT];
	long long offset = (long long)fetch->offset;

	if (!fetch->in_memory)
		return true;
	memcpy(base, fetch->text, sizeof(base));
	fetch->offset = 0;
	if (*base == '@' && !strchr(base, '+'))
		return text_format(fetch->text, FETCH_LIMIT, "%s+%lld", base, offset);
	return text_format(fetch->text, FETCH_LIMIT, "%+lld(%s)", offset, base);
}

static bool follow_pointer(struct fetch *fetch)
{
	bool ok = load(fetch);

	fetch->in_memory = true;
	fetch->part.type = type_behind(fetch->part.type.die);
	return ok;
}

/* A module's data is found by its symbol. That of a function's own variable has a suffix. */
static const char *find_in_module(struct binary *binary, uint64_t address, uint64_t *offset)
{
	struct elf_symbol symbol, found = { 0 };
	struct symtab table = { 0 };
	uint32_t namesakes = 0;

	binary_symbols(binary, &table);
	for (uint32_t i = 1; symtab_get(&table, i, &symbol); i++)
		if (symbol.type == STT_OBJECT && address - symbol.address < MAX(symbol.size, 1) &&
		    symbol.size >= found.size)
			found = symbol;
	for (uint32_t i = 1; found.name && symtab_get(&table, i, &symbol); i++)
		namesakes += !strcmp(symbol.name, found.name);
	*offset = address - found.address;
	return namesakes == 1 ? found.name : NULL;
}

/* Not every kernel knows its data's names, but all know where their text starts. */
static bool start_static(const struct site *site, const struct variable *variable,
			 struct fetch *fetch)
{
	const char *name = die_symbol_name(variable->die);
	uint64_t address = variable->location.number, base = site->address;
	struct binary *binary = site->binary;

	if (binary->image.type != ET_REL) {
		if (variable->location.kind == LOCATION_EXTERNAL &&
		    !(name && binary_find_symbol(binary, name, &address)))
			return false;
		if (!site->in_kernel)
			base -= file_offset_of(binary, base);
		else if (!binary_find_symbol(binary, "_stext", &base))
			return false;
		if (address <= base)
			return false;
		name = site->in_kernel ? "_stext" : "";
		fetch->offset = address - base;
	} else if (variable->location.kind == LOCATION_STATIC) {
		name = find_in_module(binary, address, &fetch->offset);
	}
	return name && !name[strspn(name, NAME_CHARACTERS ".")] &&
	       text_format(fetch->text, FETCH_LIMIT, "@%s", name);
}

static const char *start(const struct site *site, const struct variable *variable,
			 struct fetch *fetch)
{
	struct location at = variable->location;

	fetch->in_memory = at.kind != LOCATION_REGISTER && at.kind != LOCATION_CONSTANT;
	if (!at.kind)
		return "is optimised out";
	if (at.kind == LOCATION_FRAME) {
		at.kind = site->frame.is_computed ? LOCATION_UNREACHABLE : site->frame.kind;
		at.reg = site->frame.reg;
		at.number += site->frame.number;
	}
	if (at.is_computed && (!at.piece || at.piece != type_size(fetch->part.type, 0)))
		return OUT_OF_REACH;
	if (at.kind == LOCATION_STATIC || at.kind == LOCATION_EXTERNAL) {
		if (start_static(site, variable, fetch))
			return NULL;
	} else if (site->is_return) {
		return "is gone at the return";
	} else if (site_is_early(site, variable)) {
		return "is not stored yet";
	} else if (at.kind == LOCATION_CONSTANT) {
		text_format(fetch->text, FETCH_LIMIT, "\\%lld", (long long)at.number);
		return NULL;
	} else if ((at.kind == LOCATION_REGISTER || at.kind == LOCATION_RELATIVE) &&
		   arch_register(site->binary->image.arch, at.reg, fetch->text)) {
		fetch->offset = at.number;
		return NULL;
	}
	return OUT_OF_REACH;
}

static const char *take_index(struct fetch *fetch, const char **path)
{
	struct type *type = &fetch->part.type;
	uint64_t index, size;

	if (!scan_decimal(path, &index) || !skip_prefix(path, "]"))
		return "needs a number as its index";
	if (type_is_pointer(*type)) {
		if (!follow_pointer(fetch))
			return TOO_DEEP;
	} else if (type->tag != TAG_ARRAY_TYPE || !fetch->in_memory) {
		return "is no array in memory";
	} else if (++fetch->indexes >= type_dimensions(*type)) {
		*type = type_behind(type->die);
		fetch->indexes = 0;
	}
	size = type_size(*type, fetch->indexes);
	fetch->offset += index * size;
	return size ? NULL : "has elements of unknown size";
}

static const char *take_member(struct fetch *fetch, const char **path)
{
	size_t length = strspn(*path, NAME_CHARACTERS);
	struct member *part = &fetch->part;
	char name[WORD_LIMIT];
	uint64_t unit;

	text_format(name, sizeof(name), "%.*s", (int)length, *path);
	*path += length;
	if (type_is_pointer(part->type) && !follow_pointer(fetch))
		return TOO_DEEP;
	if (!member_find(part->type, name, part))
		return "names a member that its type does not have";
	/* A bit field is read with the unit of its type, unless packing has put it across two. */
	unit = part->width ? MAX(8 * type_size(part->type, 0), 8) : 8;
	if (part->position % unit + part->width > unit)
		unit = 8;
	if (!fetch->in_memory && (part->position >= unit || fetch->big_endian))
		return "is part of a register";
	fetch->offset += (part->position - part->position % unit) / 8;
	part->position %= unit;
	return NULL;
}

/* TYPE is the user's, or "". */
static const char *finish(struct fetch *fetch, const char *type)
{
	const struct member *part = &fetch->part;
	uint32_t bits = 8 * (uint32_t)type_size(part->type, 0),
		 end = (uint32_t)part->position + part->width;
	char own[32];

	if (ends_with(type, "string")) {
		if (type_is_pointer(part->type) ? !follow_pointer(fetch)
						: part->type.tag != TAG_ARRAY_TYPE)
			return "is not a string";
	} else if (part->width) {
		bits = end > bits ? 64 : bits;
		text_format(own, sizeof(own), "b%u@%u/%u", part->width,
			    fetch->big_endian ? bits - end : (uint32_t)part->position, bits);
		type = own;
	} else if (!*type || !type[1]) {
		if (part->type.tag == TAG_ARRAY_TYPE || !bits || bits > 64 || (bits & (bits - 1)))
			return "is more than one number; name a part of it, or a type";
		text_format(own, sizeof(own), "%c%u",
			    *type			 ? *type
			    : type_is_signed(part->type) ? 's'
							 : 'x',
			    bits);
		type = own;
	}
	if (!load(fetch))
		return TOO_DEEP;
	end = (uint32_t)strlen(fetch->text);
	return text_format(fetch->text + end, FETCH_LIMIT - end, ":%s", type) ? NULL : TOO_DEEP;
}

const char *fetch_write(const struct site *site, const struct variable *variable, const char *path,
			char text[FETCH_LIMIT])
{
	struct fetch fetch = { .big_endian = site->binary->image.big_endian,
			       .part.type = type_behind(variable->die) };
	const char *problem;

	fetch.text = text;
	problem = start(site, variable, &fetch);
	while (!problem && *path && !skip_prefix(&path, ":"))
		if (skip_prefix(&path, "["))
			problem = take_index(&fetch, &path);
		else if (skip_prefix(&path, "->") || skip_prefix(&path, "."))
			problem = take_member(&fetch, &path);
		else
			problem = "is not like VAR->MEMBER.MEMBER[N]:TYPE";
	return problem ? problem : finish(&fetch, path);
}
