#include <string.h>

#include "cmd/probe/fetch.h"
#include "dwarf/cfi.h"
#include "dwarf/constants.h"
#include "dwarf/statements.h"

static bool find_cfa(struct cfi *cfi, struct site *site)
{
	struct frame_rule rule = { 0 };
	struct cfi_entry entry;
	bool found = cfi_find(cfi, site->address, &entry) &&
		     cfi_rule(&entry, site->address, BIT(REGISTER_POWERPC_LINK), &rule);

	cfi_free(cfi);
	if (found)
		site->frame = (struct location){ LOCATION_RELATIVE, rule.base,
						 .number = (uint64_t)rule.offset };
	return found;
}

static void find_frame(struct site *site)
{
	const struct image *image = &site->binary->image;
	struct dwarf_file *file = &site->binary->debug->dwarf;
	struct cfi cfi = { .code_start = file->code_start, .is_eh = true };
	struct section section;
	struct value value;
	const struct unit *unit =
		die_attribute(scope_function(site->scope)->die, AT_FRAME_BASE, &value);

	site->frame = location_at(unit, value, site->address, 0);
	/* DWARF 2 has no word for the CFA, so gcc spells it out as a register and offset. */
	site->frame_is_cfa = site->frame.kind != LOCATION_REGISTER;
	if (site->frame.kind == LOCATION_REGISTER)
		site->frame.kind = LOCATION_RELATIVE;
	if (site->frame.kind != LOCATION_CFA)
		return;
	/* In a module, this section still lacks its relocations. */
	if (image->type != ET_REL && image_find_section(image, ".eh_frame", &section)) {
		cfi.address = section.header.sh_addr;
		cfi.section = image_reader(image, section.bytes);
		if (find_cfa(&cfi, site))
			return;
	}
	cfi = (struct cfi){ .code_start = file->code_start };
	cfi.section = image_reader(image, dwarf_file_whole(file, DEBUG_FRAME));
	find_cfa(&cfi, site);
}

bool site_is_early(const struct site *site, const struct variable *variable)
{
	const struct location *location = &variable->location;

	if (site->address != scope_function(site->scope)->entry || variable->moves)
		return false;
	if (location->kind == LOCATION_FRAME && site->frame_is_cfa)
		return (int64_t)location->number < site->binary->image.arch->argument_home;
	return location->kind == LOCATION_FRAME || location->kind == LOCATION_RELATIVE;
}

void site_settle(struct site *site, const struct point *point)
{
	bool early = false, optimised = false;
	struct variables variables;
	struct variable variable;

	site->scope = point->scope;
	find_frame(site);
	for (variables_start(&variables, site->scope, site->address);
	     variables_read(&variables, &variable);) {
		early |= variable.is_parameter && site_is_early(site, &variable);
		optimised |= variable.moves;
	}
	if (early && !optimised && !site->is_return) {
		site->address = statement_after(point->scopes, site->address);
		find_frame(site);
	}
}

/* An inner block's variable hides an outer one's, but that of an inlined call does not. */
static bool find_in(struct code_scope *scope, uint64_t address, const char *name,
		    struct variable *best)
{
	struct variables variables;
	struct variable variable;
	int64_t best_rank = -1;

	for (variables_start(&variables, scope, address); variables_read(&variables, &variable);) {
		const char *own = die_string(variable.die, AT_NAME);
		int64_t rank = variable.in_call ? 0 : variable.depth + 1;

		if (own && !strcmp(own, name) && rank + !!variable.location.kind > best_rank) {
			*best = variable;
			best_rank = rank;
		}
	}
	return best_rank >= 0;
}

bool site_find(const struct site *site, const char *name, struct variable *variable)
{
	struct code_scope scope = *site->scope;
	const struct unit *unit = unit_holding(scope.die.dwarf, scope.die.offset);
	/* A copy may leave to its origin the statics, and what was optimised out. */
	const struct die places[] = { scope.die,
				      scope.origin,
				      { unit ? unit->offset + unit->root : 0, scope.die.dwarf } };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		scope.die = places[i];
		if (find_in(&scope, site->address, name, variable))
			return true;
	}
	return false;
}

bool site_find_parameter(const struct site *site, const char *name, struct variable *variable)
{
	struct variables variables;

	for (variables_start(&variables, site->scope, site->address);
	     variables_read(&variables, variable);) {
		const char *own = die_string(variable->die, AT_NAME);

		if (variable->is_parameter && !variable->in_call && own && !strcmp(own, name))
			return true;
	}
	return false;
}

uint64_t file_offset_of(const struct binary *binary, uint64_t address)
{
	struct span bytes = image_bytes_at(&binary->image, address);

	return bytes.size ? (uint64_t)(bytes.data - binary->image.file.data) : 0;
}
