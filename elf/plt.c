#include "elf/plt.h"

#include <string.h>

#include "base/sort.h"
#include "base/text.h"
#include "elf/demangle.h"
#include "elf/symtab.h"

enum {
	LONGEST_STUB = 24,
	TABLE_LIMIT = 8 /* of stubs, and of relocations; any number could lie over the same bytes */
};

/* An address that was found to lie in a stub. */
struct hit {
	uint64_t key; /* what the hits are sorted by: the stub's slot, later its resolver */
	uint64_t resolver;
	struct candidate *answer;
	uint64_t start, end;
};

struct hits {
	const struct image *image;
	struct arena *arena;
	struct hit *items;
	uint32_t count, matched;
};

static bool decode_stub_at(const struct image *image, uint64_t address, struct plt_stub *stub)
{
	uint32_t alignment = image->arch->plt_alignment;

	for (uint64_t back = address % alignment; back < LONGEST_STUB; back += alignment) {
		stub->address = address - back;
		if (image->arch->decode_plt(image_code(image, stub->address), stub))
			return back < stub->size;
	}
	return false;
}

static void find_hits_in(struct hits *hits, struct nearest *nearest, uint64_t start, uint64_t end)
{
	struct plt_stub stub = { .got = image_dynamic(hits->image, DT_PLTGOT) };
	struct section got;

	if (image_find_section(hits->image, ".got", &got))
		stub.got_section = got.header.sh_addr;
	for (uint32_t i = nearest_slot(nearest, start);
	     i < nearest->count && nearest->addresses[i] < end && hits->count < nearest->count;
	     i++) {
		struct candidate *answer = &nearest->last[i];

		if (answer->name && answer->sized)
			continue;
		/* Whatever label marks the table is not the name of a stub. */
		if (hits->image->section_count)
			answer->name = NULL;
		if (!decode_stub_at(hits->image, nearest->addresses[i], &stub))
			continue;
		if (!hits->items)
			hits->items =
				arena_array(hits->arena, nearest->count, sizeof(*hits->items));
		if (hits->items)
			hits->items[hits->count++] =
				(struct hit){ stub.slot, 0, answer, stub.address,
					      stub.address + stub.size };
	}
}

static void name_hit(struct hits *hits, struct hit *hit, const char *name)
{
	size_t length = strcspn(name, "@"), size = length + sizeof("@plt");
	char *text = length && size <= NAME_LIMIT ? arena_alloc(hits->arena, size) : NULL;

	if (text && text_format(text, size, "%.*s@plt", (int)length, name))
		*hit->answer = (struct candidate){ hit->start, hit->end, text, 0, true };
}

static void match_relocations(struct hits *hits, struct span table, bool has_addend)
{
	struct reader in = image_reader(hits->image, table);
	struct relocation relocation;
	struct elf_symbol symbol;
	struct symtab symbols;

	if (!symtab_open(&symbols, hits->image, SHT_DYNSYM))
		symbols.count = 0;
	while (hits->matched < hits->count && relocation_read(&in, has_addend, &relocation))
		for (size_t i = search_u64(hits->items, hits->count, sizeof(struct hit),
					   relocation.offset);
		     i < hits->count && hits->items[i].key == relocation.offset &&
		     !hits->items[i].answer->name && !hits->items[i].resolver;
		     i++) {
			struct reader slot = image_reader(
				hits->image, image_bytes_at(hits->image, relocation.offset));

			hits->matched++;
			if (!relocation.symbol)
				hits->items[i].resolver = has_addend ? (uint64_t)relocation.addend
								     : read_address(&slot);
			else if (symtab_get(&symbols, relocation.symbol, &symbol))
				name_hit(hits, &hits->items[i], symbol.name);
		}
}

static void name_by_resolvers(struct hits *hits, plt_resolver *resolve, const void *context)
{
	struct nearest resolvers;
	uint64_t *addresses;
	uint32_t count = 0;

	for (uint32_t i = 0; i < hits->count; i++)
		if (hits->items[i].resolver) {
			hits->items[count] = hits->items[i];
			hits->items[count++].key =
				hits->items[i].resolver & ~(uint64_t)hits->image->arch->mode_bit;
		}
	addresses = count ? arena_array(hits->arena, count, sizeof(*addresses)) : NULL;
	if (!addresses || !nearest_init(&resolvers, addresses, count, hits->arena))
		return;
	sort(hits->items, count, sizeof(struct hit), sort_by_u64, NULL);
	for (uint32_t i = 0; i < count; i++)
		addresses[i] = hits->items[i].key;
	resolve(context, &resolvers);
	for (uint32_t i = 0; i < count; i++)
		if (resolvers.last[i].name && resolvers.last[i].start == addresses[i])
			name_hit(hits, &hits->items[i], resolvers.last[i].name);
}

void plt_name_stubs(const struct image *image, struct nearest *nearest, plt_resolver *resolve,
		    const void *context, struct arena *arena)
{
	struct hits hits = { .image = image, .arena = arena };
	struct section section;

	if (!image->arch->decode_plt || image->type == ET_REL)
		return;
	if (!image->section_count)
		find_hits_in(&hits, nearest, 0, UINT64_MAX);
	for (uint32_t i = 1, seen = 0; image_section(image, i, &section); i++)
		if ((starts_with(section.name, ".plt") || !strcmp(section.name, ".iplt")) &&
		    seen++ < TABLE_LIMIT)
			find_hits_in(&hits, nearest, section.header.sh_addr,
				     section.header.sh_addr + section.header.sh_size);
	if (!hits.count)
		return;
	sort(hits.items, hits.count, sizeof(struct hit), sort_by_u64, NULL);
	/* Without sections, only a jump through a slot of the PLT's own proves a stub. */
	if (!image->section_count)
		match_relocations(&hits,
				  span_part(image_bytes_at(image, image_dynamic(image, DT_JMPREL)),
					    0, image_dynamic(image, DT_PLTRELSZ)),
				  image_dynamic(image, DT_PLTREL) == DT_RELA);
	/* The PLT's own table comes last, and often spares reading the much larger one. */
	for (uint32_t i = image->section_count, seen = 0; i-- && image_section(image, i, &section);)
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    (section.header.sh_flags & SHF_ALLOC) && seen++ < TABLE_LIMIT)
			match_relocations(&hits, section.bytes, section.header.sh_type == SHT_RELA);
	name_by_resolvers(&hits, resolve, context);
}
