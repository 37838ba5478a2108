#include "event/file/deferred.h"

enum {
	PROMISE_SIZE = 16 /* the mark and the cookie */
};

void deferred_init(struct deferred *deferred)
{
	*deferred = (struct deferred){ .chains = TABLE_OF(struct deferred_chain, offset) };
}

void deferred_free(struct deferred *deferred)
{
	table_free(&deferred->chains);
	bytes_free(&deferred->joined);
}

static bool keep(struct deferred *deferred, struct deferred_chain chain)
{
	struct deferred_chain *slot = table_get(&deferred->chains, &chain);

	if (slot)
		*slot = chain;
	return slot != NULL;
}

bool deferred_note(struct deferred *deferred, const struct record *record, uint64_t offset)
{
	return keep(deferred, (struct deferred_chain){ record->deferred.cookie, record->tid, offset,
						       record->time });
}

bool deferred_find(const struct deferred *deferred, const struct recording *recording,
		   const struct record *record, uint64_t *offset)
{
	struct deferred_chain key = { .tid = record->tid };
	struct reader in;
	uint32_t index;

	if (record->type != RECORD_SAMPLE || record->sample.chain.size < PROMISE_SIZE)
		return false;
	in = reader_of(record->sample.chain, recording->big_endian);
	reader_seek(&in, in.size - PROMISE_SIZE);
	if (read_u64(&in) != CONTEXT_USER_DEFERRED)
		return false;
	key.cookie = read_u64(&in);
	index = table_find(&deferred->chains, &key);
	*offset = 0;
	if (index != TABLE_NONE)
		*offset = ((struct deferred_chain *)table_at(&deferred->chains, index))->offset;
	return true;
}

bool deferred_join(struct deferred *deferred, const struct recording *recording,
		   struct record *sample, struct span frames)
{
	struct bytes *joined = &deferred->joined;
	bool swap = recording->big_endian != HOST_BIG_ENDIAN;

	bytes_clear(joined);
	bytes_add(joined, sample->sample.chain.data, sample->sample.chain.size - PROMISE_SIZE);
	bytes_u64(joined, swap ? __builtin_bswap64(CONTEXT_USER) : CONTEXT_USER);
	bytes_add(joined, frames.data, frames.size);
	sample->sample.chain = bytes_span(joined);
	sample->bytes = (struct span){ 0 };
	return !joined->failed;
}

void deferred_forget(struct deferred *deferred, uint64_t time)
{
	uint32_t count = deferred->chains.count;

	/* Only once they have doubled, so that a long wait does not sift them at every round. */
	if (count / 2 <= deferred->kept)
		return;
	table_clear(&deferred->chains);
	for (uint32_t i = 0; i < count; i++) {
		const struct deferred_chain *chain = table_at(&deferred->chains, i);

		if (chain->time >= time)
			keep(deferred, *chain);
	}
	deferred->kept = deferred->chains.count;
}
