#include "unwind/unwind.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "unwind/plain.h"

enum {
	CACHE_BITS = 15,
	LEAST_CACHE_BITS = 12,
	FINDING_LIMIT = 1024, /* different ones; most functions share theirs with many others */
	OPEN_LIMIT = 96 /* files; at this many, all are closed and opened again as needed */
};

struct prepared_finding {
	struct finding finding;
	struct plain_rule plain;
};

struct cached_rule {
	uint64_t offset;
	uint32_t key; /* the DSO's number, and whether it is a guess and a return; 0 if empty */
	uint32_t finding; /* its number */
};

static size_t cache_slots(const struct unwinder *unwinder)
{
	return (size_t)1 << (CACHE_BITS - unwinder->cache_shift);
}

void unwinder_limit(struct unwinder *unwinder, size_t bytes)
{
	while (unwinder->cache_shift < CACHE_BITS - LEAST_CACHE_BITS &&
	       cache_slots(unwinder) * sizeof(struct cached_rule) > bytes)
		unwinder->cache_shift++;
}

void unwinder_free(struct unwinder *unwinder)
{
	struct tables **all = unwinder->tables.items;

	for (uint32_t i = 0; i < unwinder->tables.count; i++) {
		if (all[i])
			tables_close(all[i]);
		free(all[i]);
	}
	array_free(&unwinder->tables);
	table_free(&unwinder->findings);
	free(unwinder->cache);
	*unwinder = (struct unwinder){ .cache_shift = unwinder->cache_shift };
}

void unwinder_forget(struct unwinder *unwinder, uint32_t object)
{
	struct tables **all = unwinder->tables.items;

	if (object >= unwinder->tables.count || !all[object])
		return;
	tables_close(all[object]);
	free(all[object]);
	all[object] = NULL;
	unwinder->open_count--;
	for (uint32_t i = 0; i < cache_slots(unwinder); i++)
		if (unwinder->cache[i].key >> 2 == object)
			unwinder->cache[i].key = 0;
}

/* NULL without memory. */
static struct tables *tables_of(struct unwinder *unwinder, const struct dsos *dsos, struct dso *dso)
{
	struct tables **slot = (struct tables **)unwinder->tables.items;

	if (dso->number < unwinder->tables.count && slot[dso->number])
		return slot[dso->number];
	if (unwinder->open_count == OPEN_LIMIT)
		unwinder_free(unwinder);
	if (!unwinder->cache) {
		unwinder->findings = TABLE_OF_KEYS(struct prepared_finding);
		unwinder->cache =
			shortage_if_null(calloc(cache_slots(unwinder), sizeof(struct cached_rule)));
	}
	if (!unwinder->cache)
		return NULL;
	while (unwinder->tables.count <= dso->number)
		if (!array_push(&unwinder->tables, sizeof(struct tables *)))
			return NULL;
	slot = (struct tables **)unwinder->tables.items + dso->number;
	*slot = shortage_if_null(malloc(sizeof(**slot)));
	if (*slot)
		tables_open(*slot, dsos, dso);
	unwinder->open_count++;
	return *slot;
}

HOT_INLINE uint32_t key_of(uint32_t object, bool is_guess, bool is_return)
{
	return object << 2 | is_guess << 1 | is_return;
}

HOT_INLINE struct cached_rule *slot_of(const struct unwinder *unwinder, uint32_t key,
				       uint64_t offset)
{
	uint32_t hash = ((uint32_t)offset + (key << 18)) * 0x9e3779b1;

	return &unwinder->cache[hash >> (32 - CACHE_BITS + unwinder->cache_shift)];
}

static uint32_t look_up(struct unwinder *unwinder, struct tables *tables,
			const struct cursor *cursor, uint64_t offset)
{
	struct prepared_finding prepared;
	struct finding *finding = &prepared.finding;

	if (unwinder->findings.count == FINDING_LIMIT) {
		table_clear(&unwinder->findings);
		memset(unwinder->cache, 0, cache_slots(unwinder) * sizeof(struct cached_rule));
	}
	memset(&prepared, 0, sizeof(prepared));
	tables_find(tables, cursor->arch, (struct code_point){ offset, cursor->point.is_return },
		    cursor->is_guess, finding);
	if (finding->has_rule && (!cursor->is_guess || finding->follows_call))
		prepared.plain = plain_rule_of(&finding->rule, cursor->arch);
	return table_intern(&unwinder->findings, &prepared);
}

/* Valid until the next call. NULL without memory. */
static const struct finding *find(struct unwinder *unwinder, struct tables *tables,
				  const struct cursor *cursor, uint64_t even_offset)
{
	uint64_t offset = even_offset + cursor->point.address - unwind_address(cursor);
	uint32_t key = key_of(tables->dso->number, cursor->is_guess, cursor->point.is_return);
	struct cached_rule *cached = slot_of(unwinder, key, offset);

	if (cached->key != key || cached->offset != offset) {
		uint32_t number = look_up(unwinder, tables, cursor, offset);

		if (number == TABLE_NONE)
			return NULL;
		*cached = (struct cached_rule){ offset, key, number };
	}
	return table_at(&unwinder->findings, cached->finding);
}

enum unwind_outcome unwind_step(struct unwinder *unwinder, struct cursor *cursor,
				const struct dsos *dsos, struct dso *dso, uint64_t offset)
{
	struct tables *tables = tables_of(unwinder, dsos, dso);
	const struct finding *finding = tables ? find(unwinder, tables, cursor, offset) : NULL;
	bool was_return = cursor->point.is_return;
	bool is_signal = finding && finding->has_rule && finding->rule.is_signal;
	bool has_rule = finding && finding->has_rule &&
			!(finding->rule.is_guess && cursor_doubts_analysis(cursor));
	bool may_be_root = has_rule && !finding->go_caller && !is_signal && was_return, is_doubtful;

	cursor->lacks_rule = finding && !has_rule;
	if (!finding)
		return cursor->is_guess ? UNWIND_FALSE : UNWIND_NO_DATA;
	/* A JIT's code may be gone by now, but it does keep frame pointers for a profiler. */
	if (cursor->is_guess && !finding->follows_call && !is_signal &&
	    dso->identity.kind != DSO_JIT)
		return UNWIND_FALSE;
	if (finding->has_rule && finding->rule.is_root) {
		cursor->point.is_return &= !is_signal;
		return UNWIND_ROOT;
	}
	if (finding->go_caller >= GO_ELSEWHERE) {
		cursor->go_caller = finding->go_caller;
		return UNWIND_SWITCHED;
	}
	/* A wrong analysis often reads a null, but a root has no frame pointer left to follow. */
	is_doubtful = has_rule && finding->rule.is_guess && cursor_has_frame_record(cursor);
	if (has_rule ? !cursor_apply(cursor, &finding->rule, tables)
		     : !cursor_follow_frame_pointer(cursor))
		return cursor->ran_out && has_rule ? UNWIND_COPY_ENDS : UNWIND_NO_DATA;
	/* A null return address is how some libraries mark the root. Go does not. */
	if (!cursor->point.address && !is_doubtful)
		return may_be_root ? UNWIND_ROOT : UNWIND_NO_DATA;
	return is_signal && finding->go_caller != GO_RESUMED ? UNWIND_SIGNAL : UNWIND_CALLER;
}

enum unwind_outcome unwind_judge(struct unwinder *unwinder, struct cursor *cursor,
				 const struct dsos *dsos, struct dso *dso, uint64_t offset)
{
	struct tables *tables = tables_of(unwinder, dsos, dso);
	const struct finding *finding;

	cursor->is_guess = true;
	finding = tables ? find(unwinder, tables, cursor, offset) : NULL;
	if (!finding)
		return UNWIND_FALSE;
	if (finding->has_rule && finding->go_caller && finding->rule.is_root)
		return UNWIND_ROOT;
	if (finding->has_rule && !finding->go_caller && finding->rule.is_signal)
		return UNWIND_SIGNAL;
	return finding->follows_call || !tables->image.elf ? UNWIND_CALLER : UNWIND_FALSE;
}

uint32_t unwind_run(const struct unwinder *unwinder, struct cursor *cursor,
		    const struct region *region, uintptr_t *addresses, uint32_t room)
{
	struct reader stack = reader_of(cursor->state->stack, HOST_BIG_ENDIAN);
	const struct prepared_finding *findings = unwinder->findings.items;
	const struct frames *frames = cursor->arch->frames;
	uintptr_t first = (uintptr_t)region->start + 1,
		  size = (uintptr_t)(region->end - region->start);
	uint32_t count = 0;

	if (!unwinder->cache || cursor->doubt_count || !plain_suits(cursor) ||
	    (uintptr_t)region->end != region->end)
		return 0;
	for (; count < room; count++) {
		uintptr_t address = (uintptr_t)unwind_address(cursor);
		uint64_t offset = cursor->point.address + region->shift;
		uint32_t key = key_of(region->object, cursor->is_guess, true);
		const struct cached_rule *cached = slot_of(unwinder, key, offset);

		if (address - first >= size || cached->key != key || cached->offset != offset ||
		    !plain_apply(cursor, frames, stack, &findings[cached->finding].finding.rule,
				 &findings[cached->finding].plain))
			break;
		addresses[count] = address;
	}
	return count;
}
