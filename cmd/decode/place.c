/*
 * A function can keep its size from one build to the next while its lines move. So all sites are
 * checked before any is answered, and one that refutes a file takes the others with it: those of
 * the whole boot for vmlinux, and those of the report for what can be loaded anew.
 */
#include "cmd/decode/place.h"

#include "base/text.h"
#include "cmd/decode/program.h"

enum {
	REPEAT_DISTANCE = 2 /* "PC is at" and "LR is at", then their addresses */
};

struct placing {
	struct boot *boot;
	struct log_files *files;
	const struct site *sites;
	struct site_place *places;
	const struct site_place *pc; /* that a trace may yet repeat */
	bool has_names; /* the kernel has kallsyms, so its bare addresses say nothing new */
	bool sought_kaslr;
};

static void warn_of_build(struct placing *placing, const struct log_file *file)
{
	files_warn(placing->files, file->name,
		   "the file at hand is of another build than the log, or there are several; "
		   "give the one that ran");
}

static void refute(struct placing *placing, const struct site *site, struct log_file *file)
{
	file->refuted_report = site->report + 1;
	placing->boot->is_other_build |= site_is_in_vmlinux(site);
	warn_of_build(placing, file);
}

static bool place_named(struct placing *placing, const struct site *site, struct site_place *place)
{
	const struct symbol_list *list = &place->file->symbols;
	struct boot *boot = placing->boot;
	bool has_address = site->address && !site->module;
	uint64_t start = 0;
	enum symbol_match match = symbol_list_match(list, site, NULL, &start);

	if (match == MATCH_SEVERAL &&
	    !(has_address && symbol_list_match(list, site, boot, &start) == MATCH_ONE)) {
		files_warn(placing->files, site->symbol,
			   "several functions have this name and size, so it gets no line");
		return false;
	}
	if (match == MATCH_OTHER_SIZE)
		refute(placing, site, place->file);
	place->address = start + site->offset;
	if (match == MATCH_ONE && has_address && !boot->knows_shift &&
	    !((site->address - place->address) % SHIFT_UNIT)) {
		boot->shift = site->address - place->address;
		boot->knows_shift = true;
	}
	return match >= MATCH_ONE && site->offset <= site->size;
}

/* Does all that can refute a file, or tell where the kernel lay. */
static void check(struct placing *placing, const struct site *site, struct site_place *place)
{
	struct log_file *file = files_get(placing->files, site, placing->boot);

	if (!file)
		return;
	placing->has_names |= site->symbol != NULL;
	if (file->problem == PROBLEM_OTHER_BUILD)
		warn_of_build(placing, file);
	else if (file->problem && (site->symbol || site->mapping.name || !site->is_register))
		files_warn(
			placing->files, file->name,
			site_is_in_vmlinux(site)
				? "not found; give the kernel's with -k VMLINUX"
				: "not found; give its folder with --symfs DIR or --debug-dir DIR");
	if (file->problem)
		return;
	place->file = file;
	if (site->mapping.name && !program_place(&file->binary.image, site, &place->address))
		refute(placing, site, file);
	else if (site->symbol && !place_named(placing, site, place))
		place->file = NULL;
}

static bool place_bare(struct placing *placing, const struct site *site, struct site_place *place)
{
	struct boot *boot = placing->boot;

	if (!boot->knows_shift && !placing->sought_kaslr) {
		placing->sought_kaslr = true;
		boot->knows_shift = !symbol_list_has_kaslr(&place->file->symbols);
	}
	if (!boot->knows_shift && !placing->has_names && !site->is_register)
		files_warn(placing->files, place->file->name,
			   "the log lacks its 'Kernel Offset', so bare addresses get no names; "
			   "boot with nokaslr");
	place->address = site->address - boot->shift;
	/* A System.map of 32-bit MIPS has its addresses sign-extended. */
	if (!place->file->binary.image.elf && place->address <= UINT32_MAX &&
	    !symbol_list_at(&place->file->symbols, place->address))
		place->address |= ~(uint64_t)UINT32_MAX;
	for (const struct site_place *earlier = place;
	     site->is_register && earlier > placing->places && place - earlier < REPEAT_DISTANCE;)
		if ((--earlier)->file == place->file && earlier->address == place->address &&
		    placing->sites[earlier - placing->places].report == site->report)
			return false;
	return boot->knows_shift;
}

static bool follows_call(const struct image *image, uint64_t address)
{
	const struct frames *frames = image->arch->frames;
	struct section section;

	return frames && image_section_at(image, address - 1, &section) &&
	       frames->follows_call(
		       &(struct code){ section.bytes, section.header.sh_addr,
				       image->big_endian && !image->arch->little_endian_code,
				       .flags = image->flags },
		       address);
}

/* The address of the instruction that ran, or of the call that will return to PLACE. */
static uint64_t step_back(struct placing *placing, const struct site *site,
			  const struct site_place *place)
{
	const struct image *image = &place->file->binary.image;
	const struct site_place *pc = placing->pc;
	uint64_t address = place->address;
	bool returns = site->kind != ADDRESS_EXACT;

	if (site->is_register && !returns) {
		placing->pc = place;
	} else if (!site->is_register && pc && pc->file == place->file && pc->address == address) {
		placing->pc = NULL;
		returns = false;
	} else if (site->kind == ADDRESS_UNSURE) {
		returns = image->elf && follows_call(image, address);
	}
	if (image->elf && image->arch->mode_bit)
		address &= ~1ULL;
	return address - returns;
}

static bool ask(struct placing *placing, const struct site *site, struct site_place *place)
{
	struct log_file *file = place->file;
	bool is_bare = site_is_in_vmlinux(site) && !site->symbol;
	uint64_t address;

	if (site_is_in_vmlinux(site) ? placing->boot->is_other_build
				     : file->refuted_report == site->report + 1)
		return false;
	if (is_bare && !place_bare(placing, site, place))
		return false;
	address = step_back(placing, site, place);
	if (is_bare && !(place->symbol = symbol_list_at(&file->symbols, address)))
		return false;
	if (!file->binary.debug && !file->answers.go.count && file->binary.image.elf)
		files_warn(placing->files, file->name,
			   "has no source lines; give the build's unstripped file, made with -g");
	place->question = file->answers.questions.count;
	answers_ask(&file->answers, address, address, true);
	return true;
}

/* Checks the sites of vmlinux, or else all others, from FIRST up to END. */
static void check_part(struct placing *placing, uint32_t first, uint32_t end, bool in_vmlinux)
{
	for (uint32_t i = first; i < end; i++)
		if (site_is_in_vmlinux(&placing->sites[i]) == in_vmlinux)
			check(placing, &placing->sites[i], &placing->places[i]);
}

void place_sites(struct log *log, struct log_files *files, struct site_place *places)
{
	const struct site *sites = log->sites.items;
	struct placing placing = { &log->boot, files, sites, places, .pc = NULL };
	uint32_t count = log->sites.count;

	check_part(&placing, 0, count, true);
	for (uint32_t i = 0, end = 0; i < count; i++) {
		if (i == end) {
			while (end < count && sites[end].report == sites[i].report)
				end++;
			check_part(&placing, i, end, false);
			placing.pc = NULL;
		}
		if (places[i].file && !ask(&placing, &sites[i], &places[i]))
			places[i].file = NULL;
	}
	for (struct log_file *file = files->first; file; file = file->next) {
		const struct debug_file *debug = file->binary.debug;

		if (file->binary.image.elf && file->answers.questions.count)
			answers_look_up(&file->answers);
		if (file->answers.failed)
			files_warn(files, file->name, "it changed, or memory ran out; try again");
		else if (debug && debug->dwarf.trouble)
			files_warn(files, file->name, debug_explain(debug->dwarf.trouble));
	}
}
