#include "unwind/unwind.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "unwind/cursor.h"

enum {
	CACHE_BITS = 15,
	FINDING_LIMIT = 1024, /* different ones; most functions share theirs with many others */
	OPEN_LIMIT = 96 /* files; at this many, all are closed and opened again as needed */
};

struct cached_rule {
	uint64_t offset;
	uint32_t key; /* the DSO's number, and whether it is a guess and a return; 0 if empty */
	uint32_t finding; /* its number */
};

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
	*unwinder = (struct unwinder){ 0 };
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
		unwinder->findings = TABLE_OF_KEYS(struct finding);
		unwinder->cache =
			shortage_if_null(calloc(BIT(CACHE_BITS), sizeof(struct cached_rule)));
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

/* Valid until the next call. NULL without memory. */
static const struct finding *find(struct unwinder *unwinder, struct tables *tables,
				  const struct cursor *cursor, uint64_t offset)
{
	struct code_point point = { offset + cursor->point.address - unwind_address(cursor),
				    cursor->point.is_return };
	uint32_t key = tables->dso->number << 2 | cursor->is_guess << 1 | point.is_return;
	uint32_t hash = ((uint32_t)point.address + key * 0x85ebca6b) * 0x9e3779b1;
	struct cached_rule *cached = &unwinder->cache[hash >> (32 - CACHE_BITS)];
	struct finding finding;

	if (cached->key != key || cached->offset != point.address) {
		if (unwinder->findings.count == FINDING_LIMIT) {
			table_clear(&unwinder->findings);
			memset(unwinder->cache, 0, sizeof(*cached) << CACHE_BITS);
		}
		tables_find(tables, cursor->arch, point, cursor->is_guess, &finding);
		*cached = (struct cached_rule){ point.address, key,
						table_intern(&unwinder->findings, &finding) };
	}
	return cached->finding == TABLE_NONE ? NULL
					     : table_at(&unwinder->findings, cached->finding);
}

enum unwind_outcome unwind_step(struct unwinder *unwinder, struct cursor *cursor,
				const struct dsos *dsos, struct dso *dso, uint64_t offset)
{
	struct tables *tables = tables_of(unwinder, dsos, dso);
	const struct finding *finding = tables ? find(unwinder, tables, cursor, offset) : NULL;
	bool was_return = cursor->point.is_return;
	bool is_signal = finding && finding->has_rule && finding->rule.is_signal;

	if (!finding)
		return cursor->is_guess ? UNWIND_FALSE : UNWIND_NO_DATA;
	/* A JIT's code cannot be looked at, but it does keep frame pointers for a profiler. */
	if (cursor->is_guess && !finding->follows_call && !is_signal &&
	    dso->identity.kind != DSO_JIT)
		return UNWIND_FALSE;
	if (finding->has_rule && finding->rule.is_root)
		return UNWIND_ROOT;
	if (finding->has_rule ? !cursor_apply(cursor, &finding->rule, tables)
			      : !cursor_follow_frame_pointer(cursor))
		return cursor->ran_out && finding->has_rule ? UNWIND_COPY_ENDS : UNWIND_NO_DATA;
	/* A null return address is how some libraries mark the root. */
	if (!cursor->point.address)
		return finding->has_rule && !is_signal && was_return ? UNWIND_ROOT : UNWIND_NO_DATA;
	return is_signal ? UNWIND_SIGNAL : UNWIND_CALLER;
}
