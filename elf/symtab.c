#include "elf/symtab.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum {
	VERSION_HIDDEN = 0x8000,
	SYMBOL_COUNT_LIMIT = 1 << 24
};

static size_t entry_size(const struct image *image)
{
	return image->is_64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

/* One more than the last symbol that a GNU hash table leads to. */
static uint32_t count_by_gnu_hash(const struct image *image, uint64_t address)
{
	struct reader in = image_reader(image, image_bytes_at(image, address));
	uint32_t buckets = read_u32(&in), first = read_u32(&in), last = 0;
	uint64_t filter_words = read_u32(&in);

	reader_skip(&in, 4 + filter_words * in.address_size);
	in.size = in.position + MIN(reader_left(&in), 8 * SYMBOL_COUNT_LIMIT);
	while (buckets-- && reader_ok(&in)) {
		uint32_t start = read_u32(&in);

		last = MAX(last, start);
	}
	/* If nothing is exported, GNU ld's table tells nothing; its names follow its symbols. */
	if (!last && first == 1)
		return (uint32_t)((image_dynamic(image, DT_STRTAB) -
				   image_dynamic(image, DT_SYMTAB)) /
				  entry_size(image));
	if (last < first)
		return first;
	reader_skip(&in, 4ULL * (last - first));
	while (!(read_u32(&in) & 1) && reader_ok(&in))
		last++;
	return reader_ok(&in) ? last + 1 : 0;
}

static uint32_t count_dynamic_symbols(const struct image *image)
{
	uint64_t address = image_dynamic(image, DT_HASH);
	struct reader in = image_reader(image, image_bytes_at(image, address));

	if (image->arch == &arch_mips)
		return (uint32_t)image_dynamic(image, DT_MIPS_SYMTABNO);
	if (!address)
		return count_by_gnu_hash(image, image_dynamic(image, DT_GNU_HASH));
	read_u32(&in);
	return read_u32(&in);
}

static struct span dynamic_bytes(const struct image *image, uint64_t tag)
{
	uint64_t address = image_dynamic(image, tag);

	return address ? image_bytes_at(image, address) : (struct span){ 0 };
}

static bool use_entries(struct symtab *table, struct span bytes)
{
	const struct image *image = table->image;

	table->count = (uint32_t)MIN(bytes.size / entry_size(image), INT32_MAX);
	if (table->count && table->count <= SYMBOL_COUNT_LIMIT)
		table->entries = shortage_if_null(
			elf_getdata_rawchunk(image->elf, bytes.data - image->file.data,
					     table->count * entry_size(image), ELF_T_SYM));
	return table->entries != NULL;
}

static bool open_dynamic(struct symtab *table, const struct image *image)
{
	uint64_t size = (uint64_t)count_dynamic_symbols(image) * entry_size(image);

	*table = (struct symtab){
		.image = image,
		.names = span_part(dynamic_bytes(image, DT_STRTAB), 0,
				   image_dynamic(image, DT_STRSZ)),
		.versions = dynamic_bytes(image, DT_VERSYM),
	};
	return use_entries(table, span_part(dynamic_bytes(image, DT_SYMTAB), 0, size));
}

bool symtab_open_section(struct symtab *table, const struct image *image, uint32_t index)
{
	struct section section, names;

	*table = (struct symtab){ .image = image };
	if (!image_section(image, index, &section) ||
	    !image_section(image, section.header.sh_link, &names))
		return false;
	table->names = names.bytes;
	table->complete = section.header.sh_type == SHT_SYMTAB;
	if (!table->complete)
		table->versions = dynamic_bytes(image, DT_VERSYM);
	return use_entries(table, section.bytes);
}

bool symtab_open(struct symtab *table, const struct image *image, uint32_t type)
{
	struct section section;

	for (uint32_t i = 1; image_section(image, i, &section); i++)
		if (section.header.sh_type == type)
			return symtab_open_section(table, image, i);
	return type == SHT_DYNSYM && open_dynamic(table, image);
}

bool symtab_get(const struct symtab *table, uint32_t index, struct elf_symbol *symbol)
{
	GElf_Sym entry;

	if (index >= table->count || !gelf_getsym(table->entries, (int)index, &entry))
		return false;
	*symbol = (struct elf_symbol){
		.name = span_string(table->names, entry.st_name),
		.address = entry.st_value,
		.size = entry.st_size,
		.section = entry.st_shndx,
		.type = GELF_ST_TYPE(entry.st_info),
		.binding = GELF_ST_BIND(entry.st_info),
	};
	if (!symbol->name)
		symbol->name = "";
	if (table->image->section_addresses &&
	    symbol->section < MIN(table->image->section_count, SHN_LORESERVE))
		symbol->address += table->image->section_addresses[symbol->section];
	if (table->image->arch->mode_bit &&
	    (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)) {
		symbol->is_compact = (symbol->address & 1) || (entry.st_other & 0x80);
		symbol->address &= ~1ULL;
	}
	return true;
}

bool symtab_is_code(const struct symtab *table, const struct elf_symbol *symbol)
{
	struct section section;

	if (symbol->section == SHN_UNDEF || symbol->section == SHN_ABS)
		return false;
	if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
		return true;
	return symbol->type == STT_NOTYPE && !starts_with(symbol->name, ".L") &&
	       !(symbol->name[0] == '$' &&
		 (table->image->arch->mapping_symbols || symbol->name[1] == 'L')) &&
	       image_section(table->image, symbol->section, &section) &&
	       (section.header.sh_flags & SHF_EXECINSTR);
}

bool symtab_is_outdated(const struct symtab *table, uint32_t index, const char *name)
{
	struct reader versions = image_reader(table->image, table->versions);
	const char *version = strchr(name, '@');

	reader_seek(&versions, 2ULL * index);
	return (read_u16(&versions) & VERSION_HIDDEN) || (version && version[1] != '@');
}

bool symtab_find(const struct symtab *table, const char *name, struct elf_symbol *symbol)
{
	for (uint32_t i = 1; symtab_get(table, i, symbol); i++)
		if (symbol->section != SHN_UNDEF && !strcmp(symbol->name, name))
			return true;
	return false;
}

bool relocation_read(struct reader *in, bool has_addend, struct relocation *relocation)
{
	uint32_t type_bits = in->address_size == 8 ? 32 : 8;
	uint64_t info;

	relocation->offset = read_address(in);
	info = read_address(in);
	relocation->symbol = (uint32_t)(info >> type_bits);
	relocation->type = (uint32_t)(info & (BIT(type_bits) - 1));
	relocation->addend = has_addend ? sign_extend(read_address(in), in->address_size * 8U) : 0;
	return reader_ok(in);
}
