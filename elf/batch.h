/* The step that every source of symbols shares: from queries to addresses, and back to answers. */
#ifndef ELF_BATCH_H
#define ELF_BATCH_H

#include "elf/lookup.h"
#include "elf/nearest.h"

/* Queries in order of DSO and offset, and where their answers go. */
struct queries {
	const struct query *items;
	uint32_t count;
	const struct lookup_sink *sink;
};

/* Takes the queries of the first DSO off the front of QUERIES. */
struct queries queries_take_dso(struct queries *queries);

/* A query and the address that the source knows it by. */
struct placed_query {
	uint64_t address;
	const struct query *query;
};

struct batch {
	struct nearest nearest;
	const struct placed_query *placed; /* beside the addresses of `nearest` */
	struct arena arena; /* lasts until the answers have been given */
	bool verbatim; /* the names are not to be demangled */
	const char **owners; /* for each answer, or NULL */
};

/* False if the source cannot hold the query. */
typedef bool batch_place(const void *context, const struct query *query, uint64_t *address);

/* Finishes `nearest`. If it has a problem, no answer is given. */
typedef enum dso_problem batch_search(const void *context, struct batch *batch);

/* A batch_place that adds the uint64_t at CONTEXT. */
bool batch_shifted(const void *context, const struct query *query, uint64_t *address);

/* A batch_place for offsets in the image at CONTEXT. */
bool batch_in_file(const void *context, const struct query *query, uint64_t *address);

/* Fills PLACED and ADDRESSES, in order of address, with the queries that have one; counts them. */
uint32_t queries_place(struct queries queries, batch_place *place, const void *context,
		       struct placed_query *placed, uint64_t *addresses);

/* Places, searches and answers QUERIES, a part at a time. It stops at the first problem. */
enum dso_problem batch_run(struct queries queries, batch_place *place, const void *place_context,
			   batch_search *search, const void *search_context);

#endif
