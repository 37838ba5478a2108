/*
 * An entry is the step from the address before it, its type, how many bytes of its text it shares
 * with the entry before it, and the other bytes. A block of entries can be unpacked by itself.
 */
#include "elf/kernel/copy.h"

#include <string.h>

#include "base/clock.h"
#include "base/modules.h"
#include "base/sort.h"

enum {
	BLOCK_ENTRIES = 32,
	STEP_BYTES = 10
};

struct block {
	uint64_t highest, lowest;
	uint32_t offset, count;
};

struct packer {
	struct kallsyms_copy *copy;
	struct block *block;
	uint64_t address;
	char text[KALLSYMS_TEXT_LIMIT];
};

/* As a signed LEB128, since a module's symbols are in no order. */
static size_t put_step(uint8_t *to, int64_t step)
{
	size_t size = 0;

	for (; step < -64 || step > 63; step >>= 7)
		to[size++] = (uint8_t)(step | 0x80);
	to[size++] = step & 0x7f;
	return size;
}

static bool begin_block(struct packer *packer)
{
	struct kallsyms_copy *copy = packer->copy;
	uint64_t size = copy->entries.array.count;

	if (size + copy->blocks.count * sizeof(struct block) > copy->limit ||
	    !(packer->block = array_push(&copy->blocks, sizeof(struct block)))) {
		copy->entries.failed = true;
		return false;
	}
	*packer->block = (struct block){ .lowest = UINT64_MAX, .offset = (uint32_t)size };
	packer->address = 0;
	packer->text[0] = '\0';
	return true;
}

static bool pack(void *context, const struct kallsyms_entry *entry)
{
	struct packer *packer = context;
	struct kallsyms_copy *copy = packer->copy;
	bool is_data = !kallsyms_is_code(entry);
	const char *text = is_data ? "" : entry->rest;
	uint8_t packed[STEP_BYTES + 2 + KALLSYMS_TEXT_LIMIT];
	size_t size, at = 0;

	/* The image's list is sorted, so the first data past a function shows where that ends. */
	if (!entry->address || (is_data && !entry->tagged && packer->address > copy->text_last))
		return true;
	if ((!packer->block || packer->block->count == BLOCK_ENTRIES) && !begin_block(packer))
		return false;
	if (!is_data && !entry->tagged) {
		copy->text_start = MIN(copy->text_start, entry->address);
		copy->text_last = MAX(copy->text_last, entry->address);
	}
	packer->block->count++;
	packer->block->lowest = MIN(packer->block->lowest, entry->address);
	packer->block->highest = MAX(packer->block->highest, entry->address);
	size = put_step(packed, (int64_t)(entry->address - packer->address));
	packer->address = entry->address;
	packed[size++] = (uint8_t)((entry->type & 0x7f) | entry->tagged << 7);
	while (at < UINT8_MAX && text[at] && text[at] == packer->text[at])
		at++;
	packed[size++] = (uint8_t)at;
	for (; at < KALLSYMS_TEXT_LIMIT - 1 && text[at]; at++)
		packed[size++] = (uint8_t)(packer->text[at] = text[at]);
	packed[size++] = packer->text[at] = '\0';
	bytes_add(&copy->entries, packed, size);
	return true;
}

bool kallsyms_copy_read(struct kallsyms_copy *copy, const char *path)
{
	uint64_t began = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct packer packer = { .copy = copy };

	kallsyms_copy_free(copy);
	copy->text_start = UINT64_MAX;
	copy->modules = modules_stamp();
	kallsyms_scan(path, pack, &packer);
	if (copy->entries.failed)
		copy->limit = 0;
	if (!copy->limit || !copy->text_last) {
		kallsyms_copy_free(copy);
		return false;
	}
	sort(copy->blocks.items, copy->blocks.count, sizeof(struct block), sort_by_u64, NULL);
	copy->cost = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - began;
	copy->read_at = clock_ns(CLOCK_MONOTONIC);
	return true;
}

static void unpack(const struct kallsyms_copy *copy, const struct block *block, kallsyms_see *see,
		   void *context)
{
	struct reader in = reader_of(bytes_span(&copy->entries), HOST_BIG_ENDIAN);
	char text[KALLSYMS_TEXT_LIMIT];
	struct kallsyms_entry entry = { .rest = text };

	reader_seek(&in, block->offset);
	for (uint32_t i = 0; i < block->count; i++) {
		uint8_t type, shared;
		const char *others;

		entry.address += (uint64_t)read_sleb(&in);
		type = read_u8(&in);
		shared = read_u8(&in);
		others = read_string(&in);
		memcpy(text + shared, others, strlen(others) + 1);
		entry.type = (char)(type & 0x7f);
		entry.tagged = type >> 7;
		see(context, &entry);
	}
}

/* Going down, a block is of no use if a later entry comes before the next wanted address. */
static void replay(const void *source, struct nearest *nearest, kallsyms_see *see, void *context)
{
	const struct kallsyms_copy *copy = source;
	uint32_t shown_slot = nearest->count;
	uint64_t shown = UINT64_MAX;

	for (uint32_t i = copy->blocks.count; i--;) {
		const struct block *block = (const struct block *)copy->blocks.items + i;
		uint32_t slot = nearest_slot(nearest, block->lowest);
		bool has_last =
			block->lowest <= copy->text_last && copy->text_last <= block->highest;

		if (has_last || slot != shown_slot ||
		    (slot < nearest->count && block->highest >= shown)) {
			unpack(copy, block, see, context);
			shown = block->lowest;
			shown_slot = slot;
		}
	}
}

enum kallsyms_status kallsyms_copy_find(const struct kallsyms_copy *copy, struct nearest *nearest,
					struct arena *arena)
{
	return kallsyms_find_in(replay, copy, nearest, arena);
}

void kallsyms_copy_free(struct kallsyms_copy *copy)
{
	bytes_free(&copy->entries);
	array_free(&copy->blocks);
	*copy = (struct kallsyms_copy){ .limit = copy->limit };
}
