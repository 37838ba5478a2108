/* The smallest file that has Go's table: one function, with a call inlined from its fifth byte on.
 */
#include <stddef.h>
#include <stdint.h>

#ifndef MAGIC
#define MAGIC 0xfffffff1
#endif
#ifndef NAME
#define NAME "main.main"
#endif
#ifndef CALLED_AT
#define CALLED_AT 0
#endif

enum {
	CODE_SIZE = 8
};

int main(void)
{
	return 0;
}

static const struct table {
	uint32_t magic;
	uint8_t zeros[2], quantum, word_size;
	uintptr_t function_count, file_count, text, parts[5];
	char names[32];
	uint32_t units[1];
	char files[8];
	uint8_t none, sizes[5], file[3], lines[5], calls[6];
	uint32_t index[3];
	struct {
		uint32_t start, name, arguments, deferred, sizes, file, lines, series_count, unit;
#if MAGIC != 0xfffffff0
		uint32_t first_line;
#endif
		uint8_t id, flags, unused, extra_count;
		uint32_t series[3], extras[4];
	} function;
} table = {
	.magic = MAGIC,
	.quantum = 1,
	.word_size = sizeof(void *),
	.function_count = 1,
	.parts = { offsetof(struct table, names), offsetof(struct table, units),
		   offsetof(struct table, files), offsetof(struct table, none),
		   offsetof(struct table, index) },
	.names = NAME "\0main.inner",
	.files = "m.go",
	.sizes = { 2, 4, 32, 4 },
	.file = { 2, CODE_SIZE },
	.lines = { 22, 4, 2, 4 },
	.calls = { 0, 4, 2, 4 },
	.index = { 0, 12, CODE_SIZE },
	.function = { .sizes = 1,
		      .file = 6,
		      .lines = 9,
		      .series_count = 3,
		      .extra_count = 4,
		      .series = { [2] = 14 } },
};

#if MAGIC == 0xfffffff0
static const uint32_t inlined[] = { 0, 0, 0, sizeof(NAME), CALLED_AT };
#else
static const uint32_t inlined[] = { 0, sizeof(NAME), CALLED_AT, 0 };
#endif

__attribute__((section(".go.buildinfo"), aligned(16))) char information[16] = "\xff Go buildinf:";

const void *module[48] = {
	&table,	     table.names,
	[20] = main, (const char *)main + CODE_SIZE,
	main,	     [MAGIC == 0xfffffff0 ? 38 : 40] = inlined,
};
