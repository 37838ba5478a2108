#include "dwarf/cfi.h"

#include "base/sort.h"
#include "dwarf/form.h"

enum pointer_encoding {
	AS_ADDRESS = 0,
	AS_ULEB = 1,
	AS_SIGNED = 8,
	FORMAT_MASK = 0x0f,
	FROM_PLACE = 0x10,
	ORIGIN_MASK = 0x70,
	USUAL_TABLE = 0x3b, /* four bytes, signed, from the start of the header */
	OMITTED = 0xff
};

/* A common part is read again for each entry, and an entry for each address. */
enum {
	COMMON_PART_LIMIT = 4 << 10,
	ENTRY_LIMIT = 1 << 20
};

#define NO_COMMON_PART UINT64_MAX

struct indexed_entry {
	uint64_t start, offset;
};

/* BASE is the address of the reader's first byte. */
static uint64_t read_pointer(struct reader *in, uint32_t encoding, uint64_t base)
{
	uint64_t origin = (encoding & ORIGIN_MASK) == FROM_PLACE ? base + in->position : 0, value;
	uint32_t format = encoding & FORMAT_MASK & ~AS_SIGNED;
	uint32_t size = format == AS_ADDRESS ? in->address_size : 1U << (format - 1);

	if (format == AS_ULEB)
		value = encoding & AS_SIGNED ? (uint64_t)read_sleb(in) : read_uleb(in);
	else if ((value = read_sized(in, size)) && (encoding & AS_SIGNED))
		value = (uint64_t)sign_extend(value, 8 * size);
	/* A linker that discards the code but keeps the entry leaves a zero. */
	value += value ? origin : 0;
	return in->address_size == 4 ? (uint32_t)value : value;
}

uint64_t cfi_use_header(struct cfi *cfi, struct reader header, uint64_t address)
{
	uint8_t version = read_u8(&header), start_encoding = read_u8(&header);
	uint8_t count_encoding = read_u8(&header), table_encoding = read_u8(&header);
	uint64_t start = read_pointer(&header, start_encoding, address);

	if (version != 1 || !reader_ok(&header))
		return 0;
	if (count_encoding != OMITTED && table_encoding == USUAL_TABLE) {
		uint64_t count = read_pointer(&header, count_encoding, address);

		cfi->table = read_part(&header, 8 * MIN(count, UINT32_MAX));
		cfi->table_base = address;
	}
	return start;
}

/* Narrows IN to the record at OFFSET. Gives where its common part is: at OFFSET if it is one. */
static uint64_t open_record(const struct cfi *cfi, uint64_t offset, struct reader *in)
{
	uint64_t length, id, id_offset;

	*in = cfi->section;
	reader_seek(in, offset);
	length = read_initial_length(in);
	if (length > reader_left(in))
		reader_fail(in);
	else
		in->size = in->position + (size_t)length;
	id_offset = in->position;
	id = cfi->is_eh ? read_u32(in) : read_offset(in);
	if (cfi->is_eh)
		return id ? id_offset - id : offset;
	return id == (in->offset_size == 4 ? UINT32_MAX : UINT64_MAX) ? offset : id;
}

/* Gives whether the entries that use this common part have data of their own to pass over. */
static bool read_augmentation(struct reader *in, const char *letters, struct cfi_entry *entry)
{
	struct reader data;

	if (*letters != 'z') {
		if (*letters)
			reader_fail(in);
		return false;
	}
	data = read_part(in, read_uleb(in));
	while (*++letters && reader_ok(&data))
		if (*letters == 'R')
			entry->pointer_encoding = read_u8(&data);
		else if (*letters == 'P')
			read_pointer(&data, read_u8(&data), 0);
		else if (*letters == 'L')
			read_u8(&data);
		else if (*letters == 'S')
			entry->is_signal = true;
	return true;
}

static bool read_common(const struct cfi *cfi, uint64_t offset, struct cfi_entry *entry)
{
	struct reader *common = &entry->common;
	const char *letters;
	uint8_t version;

	if (open_record(cfi, offset, common) != offset || reader_left(common) > COMMON_PART_LIMIT)
		return false;
	version = read_u8(common);
	letters = read_string(common);
	reader_skip(common, version >= 4 ? 2 : 0);
	entry->code_factor = read_uleb(common);
	entry->data_factor = read_sleb(common);
	entry->return_column = version == 1 ? read_u8(common) : read_uleb(common);
	entry->pointer_encoding = AS_ADDRESS;
	entry->is_signal = false;
	entry->has_data = read_augmentation(common, letters, entry);
	return reader_ok(common);
}

/* *HELD is the offset of the common part that ENTRY has already, or NO_COMMON_PART. */
static bool read_entry(const struct cfi *cfi, uint64_t offset, uint64_t *held,
		       struct cfi_entry *entry)
{
	struct reader *own = &entry->own;
	uint64_t common_offset = open_record(cfi, offset, own);

	if (common_offset == offset || reader_left(own) > ENTRY_LIMIT)
		return false;
	if (common_offset != *held)
		*held = read_common(cfi, common_offset, entry) ? common_offset : NO_COMMON_PART;
	if (*held == NO_COMMON_PART)
		return false;
	entry->start = read_pointer(own, entry->pointer_encoding, cfi->address);
	entry->size = read_pointer(own, entry->pointer_encoding & FORMAT_MASK, 0);
	if (entry->has_data)
		reader_skip(own, read_uleb(own));
	return reader_ok(own) && entry->start >= cfi->code_start && entry->size;
}

static void build_index(struct cfi *cfi)
{
	struct cfi_entry entry;

	cfi->indexed = true;
	for (uint64_t offset = 0, held = NO_COMMON_PART;; offset = entry.own.size) {
		if (read_entry(cfi, offset, &held, &entry) &&
		    !array_append(&cfi->index, &(struct indexed_entry){ entry.start, offset }, 1,
				  sizeof(struct indexed_entry)))
			break;
		/* .eh_frame ends at an empty record, which in .debug_frame is only padding. */
		if (entry.own.size == cfi->section.size ||
		    (cfi->is_eh && entry.own.size == offset + 4))
			break;
	}
	sort(cfi->index.items, cfi->index.count, sizeof(struct indexed_entry), sort_by_u64, NULL);
}

static uint64_t table_value(const struct cfi *cfi, size_t row, size_t column)
{
	struct reader in = cfi->table;

	reader_seek(&in, 8ULL * row + 4 * column);
	return cfi->table_base + (uint64_t)(int32_t)read_u32(&in);
}

/* The offset of the last entry that starts at or before ADDRESS. */
static bool search(struct cfi *cfi, uint64_t address, uint64_t *offset)
{
	size_t after = 0;

	if (!cfi->table.size) {
		if (!cfi->indexed)
			build_index(cfi);
		after = search_u64(cfi->index.items, cfi->index.count, sizeof(struct indexed_entry),
				   address + 1);
		*offset = after ? ((struct indexed_entry *)cfi->index.items)[after - 1].offset : 0;
		return after != 0;
	}
	for (size_t end = cfi->table.size / 8; after < end;) {
		size_t middle = after + (end - after) / 2;

		if (table_value(cfi, middle, 0) <= address)
			after = middle + 1;
		else
			end = middle;
	}
	*offset = table_value(cfi, after - 1, 1) - cfi->address;
	return after != 0;
}

bool cfi_find(struct cfi *cfi, uint64_t address, struct cfi_entry *entry)
{
	uint64_t offset, held = NO_COMMON_PART;

	return cfi->section.size && search(cfi, address, &offset) &&
	       read_entry(cfi, offset, &held, entry) && address - entry->start < entry->size;
}

void cfi_free(struct cfi *cfi)
{
	array_free(&cfi->index);
}
