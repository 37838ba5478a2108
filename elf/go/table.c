#include "elf/go/table.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum {
	SERIES_LIMIT = 1 << 20, /* bytes of one */
	INDEX_ENTRY_SIZE = 8, /* where a function's code starts, and where its record does */
	CALLS_SERIES = 2, /* among a function's numbered series */
	INLINED_EXTRA = 3 /* among its extras */
};

static struct reader from(struct reader in, uint64_t position)
{
	reader_seek(&in, position);
	return read_part(&in, reader_left(&in));
}

static uint32_t u32_at(struct reader in, uint64_t position)
{
	reader_seek(&in, position);
	return read_u32(&in);
}

/* NULL unless a string starts there. */
static const char *string_at(struct reader in, uint32_t position)
{
	const char *text;

	reader_seek(&in, position - (position > 0));
	if (position && read_u8(&in))
		return NULL;
	text = read_string(&in);
	return *text ? text : NULL;
}

static uint32_t start_of(const struct go_table *table, uint32_t index)
{
	return u32_at(table->functions, (uint64_t)index * INDEX_ENTRY_SIZE);
}

bool go_table_read(struct go_table *table, struct reader in)
{
	struct reader *parts[] = { &table->names, &table->units, &table->files, &table->series };
	uint32_t magic = read_u32(&in);
	uint64_t count, start;

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || read_u16(&in))
		return false;
	*table = (struct go_table){ .is_1_20 = magic == MAGIC_1_20, .quantum = read_u8(&in) };
	if (read_u8(&in) != in.address_size)
		return false;
	count = read_address(&in);
	reader_skip(&in, 2ULL * in.address_size);
	start = read_address(&in);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct reader rest = from(in, start);
		uint64_t end = read_address(&in);

		*parts[i] = read_part(&rest, end - start);
		if (!reader_ok(&rest))
			return false;
		start = end;
	}
	table->functions = from(in, start);
	if (count >= MIN(reader_left(&table->functions) / INDEX_ENTRY_SIZE, UINT32_MAX))
		return false;
	table->count = (uint32_t)count;
	table->start = start_of(table, 0);
	table->end = start_of(table, table->count);
	return table->quantum && table->start < table->end;
}

/* Reads item NUMBER of a list of COUNT, and moves past them all. */
static uint32_t read_item(struct reader *in, uint32_t count, uint32_t number, uint32_t absent)
{
	struct reader list = read_part(in, count * 4ULL);

	return number < count ? u32_at(list, number * 4ULL) : absent;
}

/* False for C code, of which Go's linker lists only some functions. Its trampolines count as Go. */
static bool read_function(const struct go_table *table, struct reader in,
			  struct go_function *function)
{
	uint32_t series_count, extra_count;

	function->name = string_at(table->names, read_u32(&in));
	reader_skip(&in, 8);
	function->frame_sizes = read_u32(&in);
	function->files = read_u32(&in);
	function->lines = read_u32(&in);
	series_count = read_u32(&in);
	function->unit = read_u32(&in);
	reader_skip(&in, table->is_1_20 ? 5 : 1);
	function->flags = read_u8(&in);
	reader_skip(&in, 1);
	extra_count = read_u8(&in);
	function->calls = read_item(&in, series_count, CALLS_SERIES, 0);
	function->inlined = read_item(&in, extra_count, INLINED_EXTRA, UINT32_MAX);
	return reader_ok(&in) && function->name &&
	       (function->frame_sizes || function->lines || strstr(function->name, "-tramp"));
}

static const struct go_piece *piece_at(const struct go_table *table, uint64_t address)
{
	for (const struct go_piece *piece = table->pieces;
	     piece < table->pieces + table->piece_count; piece++)
		if (address - piece->address < piece->end - piece->start)
			return piece;
	return NULL;
}

bool go_table_function(const struct go_table *table, uint64_t address, struct go_function *function)
{
	const struct go_piece *piece = piece_at(table, address);
	uint32_t low = 0, high = table->count, offset, start;
	struct reader record;

	if (!piece)
		return false;
	offset = (uint32_t)(address - piece->address) + piece->start;
	if (offset < table->start || offset >= table->end)
		return false;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= offset)
			low = middle;
		else
			high = middle;
	}
	start = start_of(table, low);
	function->address = address - (offset - start);
	function->size = MIN(start_of(table, high), piece->end) - start;
	record = from(table->functions,
		      u32_at(table->functions, (uint64_t)low * INDEX_ENTRY_SIZE + 4));
	return read_u32(&record) == start && read_function(table, record, function);
}

/*
 * A series is a list of pairs: a change of the value, with its sign in the lowest bit, and for how
 * many quanta the value then holds. The value is -1 before the first and after the last.
 */
static int32_t value_at(const struct go_table *table, uint32_t series, uint32_t offset,
			int64_t *budget)
{
	struct reader in = from(table->series, series);
	uint32_t value = UINT32_MAX;
	uint64_t end = 0;

	in = read_part(&in, series && *budget >= 0 ? MIN(reader_left(&in), SERIES_LIMIT) : 0);
	for (bool is_first = true; end <= offset; is_first = false) {
		uint32_t change = (uint32_t)read_uleb_fast(&in);

		if (!change && !is_first)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)(uint32_t)read_uleb_fast(&in) * table->quantum;
	}
	*budget -= (int64_t)in.position;
	return end > offset && reader_ok(&in) ? (int32_t)value : -1;
}

int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t address)
{
	return value_at(table, function->frame_sizes, (uint32_t)(address - function->address),
			&(int64_t){ 0 });
}

static struct dwarf_frame frame_at(const struct go_table *table, const struct go_function *function,
				   uint32_t offset, int64_t *budget)
{
	int32_t file = value_at(table, function->files, offset, budget);
	int32_t line = value_at(table, function->lines, offset, budget);
	struct reader unit = from(table->units, (function->unit + (uint64_t)(uint32_t)file) * 4);
	const char *path = string_at(table->files, read_u32(&unit));

	if (file < 0 || line < 0 || !reader_ok(&unit) || !path)
		return (struct dwarf_frame){ function->name, NULL, 0, 0 };
	return (struct dwarf_frame){ function->name, path, (uint32_t)line, 0 };
}

/* Gives the name of an inlined call, and in OFFSET an instruction that has the line of the call. */
static const char *read_call(const struct go_table *table, const struct go_function *function,
			     uint32_t number, uint32_t *offset)
{
	uint64_t size = table->is_1_20 ? 16 : 20, name_at = table->is_1_20 ? 4 : 12;
	struct reader in = from(table->extras, function->inlined + number * size + name_at);
	const char *name = string_at(table->names, read_u32(&in));

	*offset = read_u32(&in);
	return reader_ok(&in) && *offset < function->size ? name : NULL;
}

uint32_t go_table_frames(const struct go_table *table, const struct go_function *function,
			 uint64_t address, struct dwarf_frame *frames, uint32_t room,
			 int64_t *budget)
{
	uint32_t offset = (uint32_t)(address - function->address), count = 0;
	int32_t inner = INT32_MAX;

	frames[0] = frame_at(table, function, offset, budget);
	while (room > 1 && function->inlined != UINT32_MAX) {
		int32_t call = value_at(table, function->calls, offset, budget);

		if (call < 0)
			break;
		/* A call is listed after the one that it lies in. */
		if (call >= inner || count + 1 == room)
			return 0;
		frames[count].function = read_call(table, function, (uint32_t)call, &offset);
		if (!frames[count].function)
			return 0;
		frames[++count] = frame_at(table, function, offset, budget);
		inner = call;
	}
	return *budget >= 0 ? count + 1 : 0;
}
