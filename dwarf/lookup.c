/*
 * Decides which units to visit. .debug_aranges says so cheaply, but may be absent or leave units
 * out; if any address is not in it, one pass looks at every unit's own ranges as well.
 */
#include "dwarf/lookup.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/sort.h"
#include "dwarf/visit.h"

/* A unit holds the addresses from number `first` up to `end`. */
struct claim {
	uint64_t unit;
	uint32_t first, end;
};

struct known_range {
	struct range range;
	uint64_t unit;
};

enum progress {
	UNCLAIMED,
	CLAIMED,
	CHOSEN, /* for the visit under way */
	ANSWERED
};

struct search {
	struct dwarf *dwarf;
	const struct dwarf_request *request;
	uint8_t *progress; /* for each address */
	uint32_t unclaimed, unanswered;
	struct array claims;
	uint32_t next_claim;
	struct visit visit;
};

static struct claim claim_for(const struct search *search, uint64_t unit, struct range range)
{
	const struct dwarf_request *request = search->request;
	struct claim claim = { unit, 0, 0 };

	claim.first = claim.end =
		(uint32_t)search_u64(request->addresses, request->count, 8, range.start);
	if (claim.first < request->count && request->addresses[claim.first] < range.end)
		claim.end = (uint32_t)search_u64(request->addresses, request->count, 8, range.end);
	if (!dwarf_spend(search->dwarf, claim.end - claim.first))
		claim.end = claim.first;
	return claim;
}

static void add_claim(struct search *search, uint64_t unit, struct range range)
{
	struct claim claim = claim_for(search, unit, range);

	if (claim.first == claim.end)
		return;
	if (!array_append(&search->claims, &claim, 1, sizeof(claim)))
		dwarf_note(search->dwarf, TROUBLE_NO_MEMORY);
	for (uint32_t i = claim.first; search->unclaimed && i < claim.end; i++) {
		search->unclaimed -= search->progress[i] == UNCLAIMED;
		search->progress[i] = MAX(search->progress[i], CLAIMED);
	}
}

static void read_aranges(struct search *search)
{
	struct reader in = dwarf_reader(search->dwarf, DEBUG_ARANGES, 0);

	while (reader_left(&in)) {
		size_t start = in.position;
		uint64_t length = read_initial_length(&in), unit;
		size_t before = in.position - start;
		struct reader set = read_part(&in, length);
		uint16_t version = read_u16(&set);

		unit = read_offset(&set);
		set.address_size = read_u8(&set);
		if (read_u8(&set) || version != 2 || !set.address_size)
			continue;
		reader_seek(&set, ALIGN_UP(before + set.position, 2U * set.address_size) - before);
		while (reader_left(&set)) {
			struct range range = { .start = read_address(&set) };

			range.end = range.start + read_address(&set);
			if (range.start < range.end && dwarf_is_code(search->dwarf, range.start))
				add_claim(search, unit, range);
		}
	}
}

static void choose(struct search *search, struct claim claim)
{
	for (uint32_t i = claim.first; i < claim.end; i++) {
		struct wanted wanted = { .address = search->request->addresses[i], .index = i };

		if (search->progress[i] >= CHOSEN)
			continue;
		if (array_append(&search->visit.wanted, &wanted, 1, sizeof(wanted)))
			search->progress[i] = CHOSEN;
		else
			dwarf_note(search->dwarf, TROUBLE_NO_MEMORY);
	}
}

static void choose_claimed(struct search *search, uint64_t unit)
{
	const struct claim *claims = search->claims.items;

	for (; search->next_claim < search->claims.count && claims[search->next_claim].unit <= unit;
	     search->next_claim++)
		if (claims[search->next_claim].unit == unit)
			choose(search, claims[search->next_claim]);
}

static void choose_by_ranges(struct search *search, const struct unit *unit)
{
	struct dwarf *dwarf = search->dwarf;
	struct known_range known = { .unit = unit->offset };
	struct ranges ranges;

	for (ranges_start(&ranges, unit, &unit->extent); ranges_read(&ranges, &known.range);) {
		choose(search, claim_for(search, unit->offset, known.range));
		if (dwarf->remember_ranges &&
		    !array_append(&dwarf->ranges, &known, 1, sizeof(known)))
			dwarf->remember_ranges = false;
	}
}

/* What a unit has nothing to say of is left for others that claim it. */
static void visit_chosen(struct search *search, struct unit *unit)
{
	struct visit *visit = &search->visit;
	const struct wanted *wanted = visit->wanted.items;

	if (visit->wanted.count && unit && unit->bytes.size)
		visit_unit(visit, unit, search->request);
	for (uint32_t i = 0; i < visit->wanted.count; i++) {
		search->progress[wanted[i].index] = wanted[i].answered ? ANSWERED : CLAIMED;
		search->unanswered -= wanted[i].answered;
	}
	visit->wanted.count = 0;
}

static void visit_claimed_units(struct search *search)
{
	while (search->next_claim < search->claims.count) {
		uint64_t unit =
			((const struct claim *)search->claims.items)[search->next_claim].unit;

		choose_claimed(search, unit);
		if (search->visit.wanted.count)
			visit_chosen(search, unit_at(search->dwarf, unit));
	}
}

static void visit_all_units(struct search *search)
{
	struct dwarf *dwarf = search->dwarf;
	struct unit *unit;

	for (uint64_t offset = 0;
	     (search->unanswered || dwarf->remember_ranges) && (unit = unit_at(dwarf, offset));) {
		choose_claimed(search, offset);
		choose_by_ranges(search, unit);
		offset = unit->end;
		visit_chosen(search, unit);
	}
	dwarf->knows_ranges = dwarf->remember_ranges;
	/* Those that lie past a damaged one. */
	visit_claimed_units(search);
}

void dwarf_lookup(struct dwarf *dwarf, const struct dwarf_request *request)
{
	struct search search = { .dwarf = dwarf,
				 .request = request,
				 .progress =
					 shortage_if_null(calloc((size_t)request->count + 1, 1)) };
	const struct known_range *known = dwarf->ranges.items;

	dwarf->work = 0;
	if (!search.progress) {
		dwarf_note(dwarf, TROUBLE_NO_MEMORY);
		return;
	}
	for (uint32_t i = 0; i < request->count; i++)
		if (dwarf_is_code(dwarf, request->addresses[i]))
			search.unanswered = ++search.unclaimed;
		else
			search.progress[i] = ANSWERED;
	read_aranges(&search);
	for (uint32_t i = 0; dwarf->knows_ranges && i < dwarf->ranges.count; i++)
		add_claim(&search, known[i].unit, known[i].range);
	sort(search.claims.items, search.claims.count, sizeof(struct claim), sort_by_u64, NULL);
	if (search.unclaimed && !dwarf->knows_ranges)
		visit_all_units(&search);
	else
		visit_claimed_units(&search);
	visit_free(&search.visit);
	array_free(&search.claims);
	free(search.progress);
}
