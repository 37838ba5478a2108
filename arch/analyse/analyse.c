/*
 * Finds the rule for code that has no tables.
 *
 * The first way is forward: whatever path leads to a return has to undo the frame, and so shows
 * it. That needs no knowledge of where the function starts. A path that runs through a call which
 * never returns, and on into another function, betrays itself by saving or using a link register
 * that only holds what the call left there.
 *
 * Where no return is in reach, the second way looks back for a prologue, and believes it only if
 * a path leads from there to the point.
 */
#include <string.h>

#include "arch/analyse/symbolic.h"

enum {
	STEP_LIMIT = 3000, /* instructions from the point on */
	WAITING_LIMIT = 32,
	SEEN_BITS = 9,
	PROLOGUE_REACH = 16384, /* bytes before the point */
	PROLOGUE_STEP_LIMIT = PROLOGUE_REACH, /* so that all code in reach can be run twice */
	PROLOGUE_GAP = 64, /* bytes between two steps that build one frame */
	PROLOGUE_TRIES = 4,
};

struct search {
	struct frame_rule *rule;
	uint32_t point, steps_left;
	uint32_t latest; /* the position of the latest step */
	uint32_t table_jump; /* of one that the point leads to with its frame unchanged, or 0 */
	uint32_t first, count; /* of `waiting`, which is a ring */
	bool is_return, from_prologue;
	bool is_found;
	bool is_before_save; /* the link register is yet to be saved */
	bool may_be_leaf; /* nothing has shown that there is a frame */
	bool sp_varies, met_table, saved_link, lost_link; /* on the paths from one prologue */
	struct executor executor;
	struct code_path at_point;
	uint32_t seen[1 << SEEN_BITS];
	struct code_path waiting[WAITING_LIMIT];
};

/* Paths that cross a call wait until last, as the call might not return. */
static struct code_path *postpone(struct search *search, bool until_last)
{
	struct code_path *copy;

	if (search->count == WAITING_LIMIT)
		search->count--;
	if (!until_last)
		search->first--;
	copy = &search->waiting[(search->first + (until_last ? search->count : 0)) % WAITING_LIMIT];
	search->count++;
	*copy = search->executor.path;
	return copy;
}

/* Whether a path has been here with the same stack. It may forget; the step limit is the bound. */
static bool was_seen(struct search *search)
{
	const struct executor *executor = &search->executor;
	uint32_t key = (executor->path.position +
			(executor->path.values[executor->set->sp].offset << 18)) *
		       0x9e3779b1;
	uint32_t *entry = &search->seen[key >> (32 - SEEN_BITS)], old = *entry;

	*entry = key;
	return old == key;
}

/*
 * Takes a step as if its condition held, and postpones the other case where it matters. What
 * follows a conditional change of the stack pointer must go the same way.
 */
static void step(struct search *search)
{
	struct executor *executor = &search->executor;
	struct code_path *path = &executor->path, *other;
	struct value before[SYMBOLIC_REGISTERS];
	uint32_t sp = executor->set->sp;
	bool forks = false;

	memcpy(before, path->values, sizeof(before));
	symbolic_step(executor);
	search->may_be_leaf &= executor->flow != FLOW_STOP;
	if (executor->condition == ALWAYS) {
		path->holds = ALWAYS;
	} else if (executor->condition == (path->holds ^ 1U)) {
		memcpy(path->values, before, sizeof(before));
		executor->flow = FLOW_NEXT;
	} else if (executor->condition != path->holds) {
		forks = executor->flow != FLOW_NEXT || !same_value(path->values[sp], before[sp]);
	}
	if ((forks || (executor->flow != FLOW_NEXT && executor->flow < FLOW_RETURN)) &&
	    was_seen(search)) {
		executor->flow = FLOW_STOP;
	} else if (forks) {
		other = postpone(search, false);
		memcpy(other->values, before, sizeof(before));
		if (executor->flow == FLOW_NEXT) {
			path->holds = (uint8_t)executor->condition;
			other->holds = path->holds ^ 1;
		}
	}
}

/* Whether all that a function must preserve is as it was, so that it may have no frame. */
static bool is_untouched(const struct executor *executor)
{
	uint32_t kept = executor->set->kept | 1U << executor->set->sp;

	for (uint32_t i = 0; i < SYMBOLIC_SCRATCH; i++)
		if ((kept >> i & 1) && !is_first_value(executor->path.values[i], i))
			return false;
	return true;
}

static bool may_be_tail_call(const struct executor *executor)
{
	const struct value *values = executor->path.values;

	return executor->flow == FLOW_INDIRECT && values[executor->through].base != SYMBOLIC_SUM &&
	       values[executor->set->link].base == executor->set->link &&
	       ((int32_t)values[executor->set->sp].offset > 0 || is_untouched(executor));
}

/* Whether an indirect jump leaves the function: the caller's address has come off the stack. */
static bool leaves(struct executor *executor)
{
	const struct value *values = executor->path.values;
	struct value to = values[executor->through], sp = values[executor->set->sp];

	if (values[executor->set->link].is_loaded) {
		executor->through = executor->set->link;
		return true;
	}
	return is_first_value(to, executor->set->link) ||
	       (to.is_loaded && to.base == sp.base && (int32_t)(to.offset - sp.offset) < 0);
}

/* Follows a jump through a register. False if the path ends. */
static bool follow_register(struct search *search)
{
	struct executor *executor = &search->executor;
	struct code_path *path = &executor->path;

	if (executor->flow == FLOW_RETURN ||
	    (executor->flow == FLOW_INDIRECT && leaves(executor))) {
		if (!search->from_prologue) {
			search->is_found = symbolic_rule_from_return(executor, search->rule);
			search->may_be_leaf = false;
		}
		return false;
	}
	if (!search->from_prologue) {
		if (may_be_tail_call(executor))
			return false;
		if (!search->saved_link &&
		    is_first_value(path->values[executor->set->sp], executor->set->sp))
			search->table_jump = search->latest;
	} else if (!search->is_found && path->position <= search->point &&
		   path->values[executor->set->sp].offset) {
		search->at_point = *path;
		search->met_table = true;
	}
	search->may_be_leaf &= executor->target || !executor->set->finds_cases;
	path->position = executor->target;
	return executor->target && !was_seen(search);
}

static void look_for_point(struct search *search, bool is_return)
{
	if (search->from_prologue && !search->is_found && search->is_return == is_return &&
	    search->executor.path.position == search->point) {
		search->at_point = search->executor.path;
		search->is_found = true;
		search->steps_left = MIN(search->steps_left, STEP_LIMIT);
	}
}

static bool is_data(const struct executor *executor, uint32_t position)
{
	return executor->set->is_data && executor->set->is_data(executor->code, position);
}

/* False if the path ends, for now or for good. */
static bool advance(struct search *search)
{
	struct executor *executor = &search->executor;
	const struct instruction_set *set = executor->set;
	struct code_path *path = &executor->path;
	const struct value *sp = &path->values[set->sp], *link = &path->values[set->link];

	look_for_point(search, false);
	search->latest = path->position;
	step(search);
	search->saved_link |= executor->stored_link;
	search->sp_varies |= sp->base != set->sp;
	if (executor->stored_link && link->base == SYMBOLIC_CALLED)
		return false;
	if (!search->from_prologue) {
		search->is_before_save |= executor->stored_link && link->base == set->link &&
					  (sp->base != set->sp || (int32_t)sp->offset < 0);
		if (search->may_be_leaf && executor->flow != FLOW_NEXT)
			search->may_be_leaf = is_untouched(executor);
	}
	switch (executor->flow) {
	case FLOW_NEXT:
		return true;
	case FLOW_BRANCH:
		postpone(search, false);
		/* fall through */
	case FLOW_JUMP:
		path->position = executor->target;
		return true;
	case FLOW_CALL:
		search->lost_link |= !search->saved_link;
		look_for_point(search, true);
		if (!is_data(executor, path->position))
			postpone(search, true);
		return false;
	case FLOW_STOP:
		return false;
	default:
		return follow_register(search);
	}
}

/* From a prologue, the search goes on past the point, to see whether the frame's size varies. */
static void explore(struct search *search, uint32_t start)
{
	struct executor *executor = &search->executor;

	memset(search->seen, 0, sizeof(search->seen));
	search->count = 0;
	search->is_found = search->sp_varies = search->met_table = false;
	search->saved_link = search->lost_link = false;
	symbolic_begin(executor, start);
	if (search->is_return && !search->from_prologue) {
		executor->path.values[executor->set->link].base = SYMBOLIC_CALLED;
		if (is_data(executor, start))
			return;
	}
	for (; search->steps_left; search->steps_left--) {
		if (advance(search))
			continue;
		if (!search->count || (search->is_found && !search->from_prologue))
			return;
		search->count--;
		executor->path = search->waiting[search->first++ % WAITING_LIMIT];
	}
}

/* The start of the last run of instructions before END that lower the stack pointer, or END. */
static uint32_t find_prologue(struct search *search, uint32_t end)
{
	struct executor *executor = &search->executor;
	const struct instruction_set *set = executor->set;
	const struct value *sp = &executor->path.values[set->sp];
	uint32_t found = end, saves = 0;

	for (uint32_t at = end - set->alignment; at < end && search->point - at < PROLOGUE_REACH;
	     at -= set->alignment) {
		symbolic_begin(executor, at);
		symbolic_step(executor);
		/* A prologue saves the link register once. */
		saves = (found != end ? saves : 0) +
			(executor->stored_link && !is_data(executor, at));
		if (saves > 1)
			break;
		if (sp->base == set->sp && (int32_t)sp->offset < 0 &&
		    !(sp->offset & (set->stack_alignment - 1U)) && !is_data(executor, at))
			found = at;
		else if (sp->base >= SYMBOLIC_UNKNOWN && found == end && set->alignment == 4)
			found = at - 4; /* a large size is put in a register first */
		else if (found != end &&
			 (found > at + PROLOGUE_GAP ||
			  (executor->flow > FLOW_BRANCH && executor->condition == ALWAYS)))
			break;
	}
	return found;
}

static bool by_prologue(struct search *search)
{
	const struct instruction_set *set = search->executor.set;
	uint32_t end = search->point;

	search->from_prologue = true;
	search->steps_left = PROLOGUE_STEP_LIMIT;
	for (uint32_t i = 0; i < PROLOGUE_TRIES; i++) {
		uint32_t start = find_prologue(search, end);

		if (start >= end)
			break;
		explore(search, start);
		/* A call that only a table leads to has the frame of the jump through it. */
		search->is_found |= search->met_table && search->is_return && i == 0;
		if (search->is_found && !search->lost_link &&
		    !(search->is_before_save &&
		      !is_first_value(search->at_point.values[set->link], set->link)) &&
		    symbolic_rule_from_entry(set, &search->at_point, search->sp_varies,
					     search->rule))
			return true;
		search->may_be_leaf &= !search->met_table && search->steps_left;
		end = start;
	}
	return false;
}

bool analyse_code(const struct instruction_set *set, const struct code *code,
		  struct code_point point, struct frame_rule *rule)
{
	struct search search;

	memset(&search, 0, offsetof(struct search, at_point));
	search.rule = rule;
	search.point = (uint32_t)(point.address - code->start);
	search.steps_left = STEP_LIMIT;
	search.is_return = point.is_return;
	search.may_be_leaf = !point.is_return;
	search.executor.code = code;
	search.executor.set = set;
	if (search.point % set->alignment)
		return false;
	explore(&search, search.point);
	search.may_be_leaf &= search.steps_left != 0;
	/* What is about to be stored through sp may be loaded through fp, and seem to be there. */
	if (search.is_found && (rule->base == set->sp || !search.saved_link))
		return true;
	/* In a loop around a switch, the prologue leads to the jump but not to the cases. */
	if (search.table_jump) {
		search.point = search.table_jump;
		search.is_return = false;
	}
	if (by_prologue(&search))
		return true;
	symbolic_begin_rule(set, set->sp, 0, rule);
	return search.may_be_leaf || search.is_before_save;
}
