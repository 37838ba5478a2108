#include "unwind/tables.h"

#include <string.h>
#include <unistd.h>

#include "arch/exidx.h"
#include "base/file.h"
#include "base/vma.h"
#include "elf/locate.h"
#include "elf/vectors.h"

/* No program's first function has a call further in than this. */
enum {
	ENTRY_REACH = 112
};

/* In bytes: all of it, and what lies before the point. */
enum {
	EXCERPT_SIZE = 128,
	EXCERPT_LEAD = 16
};

static void find_eh_frame(struct tables *tables)
{
	const struct image *image = &tables->image;
	struct cfi *cfi = &tables->eh_frame;
	struct section section;
	GElf_Phdr header;

	*cfi = (struct cfi){ .code_start = 1, .is_eh = true };
	if (image_find_segment(image, PT_GNU_EH_FRAME, &header))
		cfi->address = cfi_use_header(
			cfi, image_reader(image, image_bytes_at(image, header.p_vaddr)),
			header.p_vaddr);
	if (image_find_section(image, ".eh_frame", &section)) {
		cfi->address = section.header.sh_addr;
		cfi->section = image_reader(image, section.bytes);
	} else if (cfi->address) {
		cfi->section = image_reader(image, image_bytes_at(image, cfi->address));
	}
}

void tables_open(struct tables *tables, const struct dsos *dsos, struct dso *dso)
{
	const struct image *image = &tables->image;
	GElf_Phdr segment;

	*tables = (struct tables){ .dsos = dsos, .dso = dso };
	if ((dso->identity.kind != DSO_FILE && dso->identity.kind != DSO_VDSO) ||
	    !locate_file(dsos, dso, &tables->image))
		return;
	find_eh_frame(tables);
	dso->is_unread_go = !go_open(&tables->go, image) && go_made(image);
	if (image->arch == &arch_arm && image_find_segment(image, PT_ARM_EXIDX, &segment)) {
		tables->exidx_start = (uint32_t)segment.p_vaddr;
		tables->exidx = span_part(image->file, segment.p_offset, segment.p_filesz);
	}
	/* Older linkers give a library an entry too, at whatever function comes first. */
	if (dso->identity.kind == DSO_FILE &&
	    (image_find_segment(image, PT_INTERP, &segment) || !image_dynamic(image, DT_NEEDED)))
		tables->entry = image->entry & ~(uint64_t)image->arch->mode_bit;
}

void tables_close(struct tables *tables)
{
	cfi_free(&tables->eh_frame);
	cfi_free(&tables->debug_frame);
	debug_close(tables->debug);
	image_close(&tables->image);
}

static bool has_debug_frame(const struct image *image)
{
	struct section section;

	return (image_find_section(image, ".debug_frame", &section) ||
		image_find_section(image, ".zdebug_frame", &section)) &&
	       section.bytes.size;
}

static void find_debug_frame(struct tables *tables)
{
	struct dwarf_file *file;

	tables->sought_debug_frame = true;
	tables->debug = debug_find(&tables->dsos->paths, tables->dso->path, &tables->image,
				   has_debug_frame);
	if (!tables->debug)
		return;
	file = &tables->debug->dwarf;
	tables->debug_frame = (struct cfi){
		.section = image_reader(&tables->image, dwarf_file_whole(file, DEBUG_FRAME)),
		.code_start = file->code_start,
	};
}

static bool in_debug_frame(struct tables *tables, uint64_t address, struct cfi_entry *entry)
{
	if (!tables->sought_debug_frame)
		find_debug_frame(tables);
	return cfi_find(&tables->debug_frame, address, entry);
}

bool tables_find_entry(struct tables *tables, uint64_t address, struct cfi_entry *entry)
{
	return cfi_find(&tables->eh_frame, address, entry) ||
	       in_debug_frame(tables, address, entry);
}

static bool by_exidx(const struct tables *tables, uint64_t address, struct frame_rule *rule)
{
	const struct image *image = &tables->image;
	uint32_t description = exidx_find(image_reader(image, tables->exidx), tables->exidx_start,
					  (uint32_t)address)
				       .description;

	return description &&
	       exidx_rule(image_reader(image, image_bytes_at(image, description)), rule);
}

static struct frame_rule *cleared(struct frame_rule *rule)
{
	return memset(rule, 0, sizeof(*rule));
}

/* makecontext() has a fiber's first function return to the start of one that ends the fiber. */
static bool ends_fiber(struct tables *tables, const struct code *code, uint64_t address)
{
	const struct arch *arch = tables->image.arch;
	uint64_t start = address & ~(uint64_t)arch->mode_bit;
	struct cfi_entry entry;

	return cfi_find(&tables->eh_frame, start, &entry) && entry.start == start &&
	       !entry.is_signal && arch->frames->follows_call &&
	       !arch->frames->follows_call(code, address);
}

/* ADDRESS lies inside the call, if the point is a return address. */
static bool find_rule(struct tables *tables, const struct code *code, struct code_point point,
		      uint64_t address, bool is_guess, struct finding *finding)
{
	struct frame_rule *rule = &finding->rule;
	const struct arch *arch = tables->image.arch;
	rule_finder *analyse = arch->frames->analyse;
	struct cfi_entry entry;
	bool has_entry = cfi_find(&tables->eh_frame, address, &entry);

	/* Inside an ordinary function there is no landmark, and its code need not be paged in. */
	if ((!has_entry || entry.is_signal || point.address - entry.start >= entry.size) &&
	    landmark_rule(arch, code, point, rule))
		return true;
	/* Go's DWARF is made from the same table, but hides where a function changes stacks. */
	finding->go_caller = go_rule(&tables->go, arch, address, point.is_return, rule);
	if (finding->go_caller == GO_ANALYSE)
		return analyse(code, point, rule);
	if (finding->go_caller)
		return finding->go_caller < GO_ELSEWHERE;
	if (point.is_return && !is_guess &&
	    (!has_entry || point.address - entry.start >= entry.size) &&
	    ends_fiber(tables, code, point.address)) {
		*cleared(rule) = (struct frame_rule){ .is_root = true, .is_signal = true };
		return true;
	}
	if ((has_entry || in_debug_frame(tables, address, &entry)) &&
	    cfi_rule(&entry, address, arch->frames->tracked, rule))
		return true;
	if (point.is_return && by_exidx(tables, address, cleared(rule)))
		return true;
	if (tables->entry && address - tables->entry < (point.is_return ? ENTRY_REACH : 1))
		return cleared(rule)->is_root = true;
	/* ARM's tables are wrong in a prologue or epilogue, where only an exact address can lie. */
	return (analyse && analyse(code, point, cleared(rule))) ||
	       by_exidx(tables, address, cleared(rule));
}

/* On x86, a JIT's trampolines keep no frame pointer. While its process lives, they can be read. */
static bool by_live_code(const struct tables *tables, const struct arch *arch,
			 struct code_point point, struct frame_rule *rule)
{
	uint8_t bytes[EXCERPT_SIZE];
	struct code code = { .start = point.address - EXCERPT_LEAD, .is_excerpt = true };
	ssize_t size;
	int memory;

	if (!tables->dsos->origin.live || arch->frames->link != NO_REGISTER ||
	    (memory = vma_open_memory(tables->dso->identity.process.pid)) < 0)
		return false;
	size = pread(memory, bytes, sizeof(bytes), (off_t)code.start);
	/* Nothing need be mapped before the first trampoline. */
	if (size < 0) {
		code.start = ALIGN_UP(code.start, EXCERPT_LEAD);
		size = pread(memory, bytes, sizeof(bytes), (off_t)code.start);
	}
	close(memory);
	code.bytes = (struct span){ bytes, (size_t)MAX(size, 0) };
	return arch->frames->analyse(&code, point, rule);
}

static bool in_vectors(const struct tables *tables, const struct arch *arch,
		       struct code_point point, struct frame_rule *rule)
{
	const struct vectors_helper *helper = vectors_find(tables->dso, point.address);

	if (arch != &arch_arm || !helper || !helper->is_frameless || point.is_return)
		return false;
	rule->base = arch->frames->sp;
	rule->return_register = arch->frames->link;
	return true;
}

void tables_find(struct tables *tables, const struct arch *arch, struct code_point point,
		 bool is_guess, struct finding *finding)
{
	const struct image *image = &tables->image;
	uint64_t back = point.is_return + (arch->mode_bit && (point.address & 1)), address;
	struct code code;

	memset(finding, 0, sizeof(*finding));
	finding->has_rule = in_vectors(tables, arch, point, &finding->rule);
	if (tables->dso->identity.kind == DSO_JIT)
		finding->has_rule = by_live_code(tables, arch, point, &finding->rule);
	if (!image->elf || image->arch != arch ||
	    !image_address_of(image, point.address - back, &address) ||
	    !image_code_segment(image, address, &code))
		return;
	point.address = address + back;
	finding->has_rule = find_rule(tables, &code, point, address, is_guess, finding) &&
			    !file_shrank(image->file);
	finding->follows_call = is_guess && arch->frames->follows_call && point.is_return &&
				arch->frames->follows_call(&code, point.address);
}

struct reader tables_expression(const struct tables *tables, const struct frame_rule *rule,
				int32_t offset)
{
	struct reader in = tables->eh_frame.section;

	if ((uintptr_t)rule->expressions - (uintptr_t)in.data > in.size)
		in = tables->debug_frame.section;
	reader_seek(&in, (uint64_t)((uintptr_t)rule->expressions - (uintptr_t)in.data) +
				 (uint64_t)offset);
	return read_part(&in, read_uleb(&in));
}
