/*
 * Finds Go's table as the runtime does, through the record of its module. That needs no section
 * header, and only the record says where the code and the inlined calls are. It lies among the
 * writable data, and starts with two pointers: to the table, and to the names just after its
 * header.
 */
#include "elf/go/go.h"

enum {
	SEARCH_LIMIT = 64 << 20, /* bytes of data, and of relocations */
	CANDIDATE_LIMIT = 1 << 16, /* pairs of pointers that are followed */
	HEADER_LIMIT = 128, /* with its padding */
	RECORD_LIMIT = 16 /* that lead to a table but do not fit it */
};

/* The record's words. */
enum {
	WORD_FIRST_PC = 20,
	WORD_LAST_PC,
	WORD_TEXT,
	WORD_EXTRAS_1_18 = 38,
	WORD_EXTRAS_1_20 = 40,
	WORD_COUNT = 45
};

struct search {
	const struct image *image;
	struct go_table *table;
	struct reader
		relocations; /* those with addends, which a linker need not also put in place */
	uint32_t candidates, records;
};

/* Gives the addend. */
static uint64_t read_relocation(struct reader *in, uint64_t *place)
{
	*place = read_address(in);
	read_address(in);
	return read_address(in);
}

/* The words from ADDRESS on, as they will be in memory but for the load address. */
static void read_words(const struct search *search, uint64_t address, uint64_t *words,
		       uint32_t count)
{
	struct reader in = image_reader(search->image, image_bytes_at(search->image, address));

	for (uint32_t i = 0; i < count; i++)
		words[i] = read_address(&in);
	for (in = search->relocations; reader_left(&in);) {
		uint64_t place, addend = read_relocation(&in, &place);

		if (place - address < (uint64_t)count * in.address_size)
			words[(uint32_t)(place - address) / in.address_size] = addend;
	}
}

/* SLICE is a list's address, length and capacity. Go 1.26 has put another word before it. */
static void read_pieces(const struct search *search, const uint64_t *slice)
{
	struct go_table *table = search->table;
	uint64_t words[3 * GO_PIECE_LIMIT];

	slice += slice[1] != slice[2];
	table->piece_count = slice[1] <= GO_PIECE_LIMIT ? (uint32_t)slice[1] : 0;
	read_words(search, slice[0], words, 3 * table->piece_count);
	for (size_t i = 0; i < table->piece_count; i++)
		table->pieces[i] = (struct go_piece){ words[3 * i + 2], (uint32_t)words[3 * i],
						      (uint32_t)words[3 * i + 1] };
}

static bool read_record(const struct search *search, uint64_t address)
{
	struct go_table *table = search->table;
	uint64_t words[WORD_COUNT];
	const uint64_t *extras = &words[table->is_1_20 ? WORD_EXTRAS_1_20 : WORD_EXTRAS_1_18];
	const struct go_piece *last;

	read_words(search, address, words, WORD_COUNT);
	table->extras = image_reader(search->image, image_bytes_at(search->image, *extras));
	table->pieces[0] = (struct go_piece){ words[WORD_TEXT], 0, table->end };
	table->piece_count = 1;
	if (words[WORD_LAST_PC] != words[WORD_TEXT] + table->end)
		read_pieces(search, extras + 1);
	if (!table->piece_count)
		return false;
	last = &table->pieces[table->piece_count - 1];
	return words[WORD_FIRST_PC] == words[WORD_TEXT] + table->start &&
	       words[WORD_LAST_PC] == last->address + (table->end - last->start);
}

/* True if the record is at ADDRESS, where the pointers HEADER and NAMES are. */
static bool try_record(struct search *search, uint64_t address, uint64_t header, uint64_t names)
{
	const struct image *image = search->image;
	struct span bytes;

	if (names <= header || names - header > HEADER_LIMIT ||
	    search->candidates == CANDIDATE_LIMIT || search->records == RECORD_LIMIT)
		return false;
	bytes = image_bytes_at(image, header);
	search->candidates += bytes.size > 0;
	if (!go_table_read(search->table, image_reader(image, bytes)) ||
	    (uint64_t)(search->table->names.data - bytes.data) != names - header)
		return false;
	search->records++;
	return read_record(search, address);
}

/* Backwards, as megabytes that are only relocated may come first. */
static bool search_segment(struct search *search, const GElf_Phdr *segment, uint32_t *left)
{
	struct reader in =
		image_reader(search->image, image_bytes_at(search->image, segment->p_vaddr));
	size_t size = in.address_size, position = reader_left(&in) / size * size;
	uint64_t next = 0;

	for (; position && *left; *left -= (uint32_t)size) {
		uint64_t word;

		position -= size;
		reader_seek(&in, position);
		word = read_address(&in);
		if (try_record(search, segment->p_vaddr + position, word, next))
			return true;
		next = word;
	}
	return false;
}

static bool search_data(struct search *search)
{
	uint32_t left = SEARCH_LIMIT;
	GElf_Phdr segment;

	for (uint32_t i = search->image->segment_count; i--;)
		if (image_segment(search->image, i, &segment) && segment.p_type == PT_LOAD &&
		    (segment.p_flags & PF_W) && search_segment(search, &segment, &left))
			return true;
	return false;
}

static bool search_relocations(struct search *search)
{
	const struct image *image = search->image;
	struct reader in =
		image_reader(image, image_bytes_at(image, image_dynamic(image, DT_RELA)));
	uint64_t address = 0, header = 0;

	search->relocations = read_part(&in, MIN(image_dynamic(image, DT_RELASZ), SEARCH_LIMIT));
	search->candidates = search->records = 0;
	for (in = search->relocations; reader_left(&in);) {
		uint64_t place, addend = read_relocation(&in, &place);

		if (place == address + in.address_size &&
		    try_record(search, address, header, addend))
			return true;
		address = place;
		header = addend;
	}
	return false;
}

bool go_open(struct go_table *table, const struct image *image)
{
	struct search search = { .image = image, .table = table };

	if (go_made(image) && (search_data(&search) || search_relocations(&search)))
		return true;
	*table = (struct go_table){ 0 };
	return false;
}
