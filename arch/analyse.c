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

#include "arch/trace.h"

enum {
	STEP_LIMIT = 3000, /* instructions, for each of the two ways */
	WAITING_LIMIT = 32,
	SEEN_BITS = 9,
	PROLOGUE_REACH = 16384, /* bytes before the point */
	PROLOGUE_GAP = 64, /* bytes between two steps that build one frame */
	PROLOGUE_TRIES = 3,
};

struct search {
	struct frame_rule *rule;
	uint32_t point, steps_left;
	uint32_t first, count; /* of `waiting`, which is a ring */
	bool is_return, from_prologue;
	bool is_found;
	bool is_before_save; /* the link register is yet to be saved */
	bool may_be_leaf; /* nothing has shown that there is a frame */
	bool sp_varies, met_table;
	struct trace trace;
	struct path at_point;
	uint32_t seen[1 << SEEN_BITS];
	struct path waiting[WAITING_LIMIT];
};

static bool is_first_value(struct value value, uint32_t number)
{
	return same_value(value, (struct value){ .base = (uint16_t)number });
}

static void begin_rule(struct search *search, uint32_t base, uint32_t offset)
{
	*search->rule = (struct frame_rule){ .base = (uint8_t)base,
					     .offset = (int32_t)offset,
					     .return_register = search->trace.set->link,
					     .is_guess = true };
}

/* The path has left the function, for the address in register THROUGH. */
static bool rule_from_return(struct search *search, uint32_t through)
{
	const struct instruction_set *set = search->trace.set;
	const struct value *values = search->trace.path.values, sp = values[set->sp];

	if (sp.is_loaded || sp.base >= TRACE_SCRATCH ||
	    (sp.base == set->sp && (int32_t)sp.offset < 0))
		return false;
	begin_rule(search, sp.base, sp.offset);
	for (uint32_t i = 0; i < TRACE_SCRATCH; i++) {
		struct value value = values[i == set->link ? through : i];
		int32_t offset = (int32_t)(value.offset - sp.offset);
		bool in_frame = value.is_loaded && value.base == sp.base && offset < 0 &&
				(sp.base != set->sp || (int32_t)value.offset >= 0);
		bool in_register = !value.is_loaded && !value.offset && value.base < TRACE_SCRATCH;

		if (!(set->kept >> i & 1) || is_first_value(value, i))
			continue;
		if (i == set->link && !in_frame && !in_register)
			return false;
		if (!frame_rule_save(search->rule, i,
				     in_frame ? SAVED_AT_OFFSET : SAVED_IN_REGISTER,
				     in_frame	   ? offset
				     : in_register ? value.base
						   : NO_REGISTER))
			return false;
	}
	return true;
}

/* Says where the caller's value of a register is at the end of a path from the prologue. */
static bool locate(struct search *search, const struct path *path, uint32_t number)
{
	struct value sp = path->values[search->trace.set->sp];

	for (const struct slot *slot = path->slots; slot < path->slots + path->slot_count; slot++)
		if (is_first_value(slot->value, number) && (int32_t)slot->address.offset < 0 &&
		    (sp.base == TRACE_UNKNOWN || slot->address.offset >= sp.offset) &&
		    (sp.base == TRACE_UNKNOWN || sp.offset))
			return frame_rule_save(search->rule, number, SAVED_AT_OFFSET,
					       (int32_t)slot->address.offset) &&
			       !search->is_before_save;
	for (uint32_t i = 0; i < TRACE_SCRATCH; i++)
		if (is_first_value(path->values[i ^ number], number))
			return !i ||
			       frame_rule_save(search->rule, number, SAVED_IN_REGISTER, i ^ number);
	frame_rule_save(search->rule, number, SAVED_IN_REGISTER, NO_REGISTER);
	return false;
}

static bool rule_from_prologue(struct search *search)
{
	const struct instruction_set *set = search->trace.set;
	const struct path *path = &search->at_point;
	uint32_t base =
		search->sp_varies && path->values[set->fp].base == set->sp ? set->fp : set->sp;
	struct value value = path->values[base];

	if (value.base != set->sp || value.is_loaded || (int32_t)value.offset > 0)
		return false;
	begin_rule(search, base, -value.offset);
	for (uint32_t i = 0; i < TRACE_SCRATCH; i++)
		if ((set->kept >> i & 1) && !locate(search, path, i) && i == set->link)
			return false;
	return true;
}

/* Paths that cross a call wait until last, as the call might not return. */
static void postpone(struct search *search, const struct path *path, bool until_last)
{
	if (search->count == WAITING_LIMIT)
		search->count--;
	if (!until_last)
		search->first--;
	search->waiting[(search->first + (until_last ? search->count : 0)) % WAITING_LIMIT] = *path;
	search->count++;
}

/* Whether a path has been here with the same stack. It may forget; the step limit is the bound. */
static bool was_seen(struct search *search)
{
	const struct trace *trace = &search->trace;
	uint32_t key = (trace->path.position + (trace->path.values[trace->set->sp].offset << 18)) *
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
	struct trace *trace = &search->trace;
	struct path *path = &trace->path, skipped = *path;
	uint32_t sp = trace->set->sp;

	trace_step(trace);
	skipped.position = path->position;
	skipped.if_then = path->if_then;
	if (trace->condition == ALWAYS) {
		path->holds = ALWAYS;
	} else if (trace->condition == (path->holds ^ 1U)) {
		*path = skipped;
		trace->flow = FLOW_NEXT;
	} else if (trace->condition != path->holds) {
		if (!same_value(path->values[sp], skipped.values[sp])) {
			path->holds = (uint8_t)trace->condition;
			skipped.holds = path->holds ^ 1;
		} else if (trace->flow == FLOW_NEXT) {
			return;
		}
		if (was_seen(search))
			trace->flow = FLOW_STOP;
		else
			postpone(search, &skipped, false);
		return;
	}
	if (trace->flow != FLOW_NEXT && trace->flow < FLOW_RETURN && was_seen(search))
		trace->flow = FLOW_STOP;
}

/* Follows a jump through a register, which may leave the function. False if the path ends. */
static bool follow_register(struct search *search)
{
	struct trace *trace = &search->trace;
	uint32_t link = trace->set->link;
	struct value caller = trace->path.values[link], to = trace->path.values[trace->through];

	if (trace->flow == FLOW_INDIRECT) {
		if (caller.is_loaded)
			trace->through = link;
		if (caller.is_loaded || is_first_value(to, link) ||
		    (to.is_loaded && to.base == trace->path.values[trace->set->sp].base &&
		     (int32_t)(to.offset - trace->path.values[trace->set->sp].offset) < 0))
			trace->flow = FLOW_RETURN;
		else if (caller.base == link && !search->from_prologue)
			return false;
	}
	if (trace->flow == FLOW_RETURN) {
		if (!search->from_prologue) {
			search->is_found = rule_from_return(search, trace->through);
			search->may_be_leaf = false;
		}
		return false;
	}
	if (search->from_prologue && !search->is_found && trace->path.position < search->point &&
	    trace->path.values[trace->set->sp].offset) {
		search->at_point = trace->path;
		search->met_table = true;
	}
	trace->path.position = trace->target;
	return trace->target && !was_seen(search);
}

/* False if the path ends, for now or for good. */
static bool advance(struct search *search)
{
	struct trace *trace = &search->trace;
	struct path *path = &trace->path;
	const struct value *sp = &path->values[trace->set->sp];
	const struct value *link = &path->values[trace->set->link];
	bool is_call;

	if (search->from_prologue && !search->is_return && !search->is_found &&
	    path->position == search->point) {
		search->at_point = *path;
		search->is_found = true;
	}
	step(search);
	is_call = trace->flow == FLOW_CALL || trace->flow == FLOW_LAST_CALL;
	search->sp_varies |= sp->base != trace->set->sp;
	if (trace->stored_link && link->base == TRACE_CALLED)
		return false;
	if (!search->from_prologue) {
		search->is_before_save |= trace->stored_link && (int32_t)sp->offset < 0 &&
					  sp->base == trace->set->sp &&
					  link->base == trace->set->link;
		search->may_be_leaf &= !is_call && link->base == trace->set->link &&
				       is_first_value(*sp, trace->set->sp);
	} else if (is_call && search->is_return && !search->is_found &&
		   path->position == search->point) {
		search->at_point = *path;
		search->is_found = true;
	}
	if (trace->flow == FLOW_BRANCH || trace->flow == FLOW_CALL)
		postpone(search, path, is_call);
	if (trace->flow == FLOW_BRANCH || trace->flow == FLOW_JUMP)
		path->position = trace->target;
	if (trace->flow >= FLOW_RETURN && trace->flow != FLOW_STOP)
		return follow_register(search);
	return trace->flow < FLOW_CALL;
}

/* From a prologue, the search goes on past the point, to see whether the frame's size varies. */
static void explore(struct search *search, uint32_t start)
{
	struct trace *trace = &search->trace;

	memset(search->seen, 0, sizeof(search->seen));
	search->count = 0;
	search->is_found = search->sp_varies = search->met_table = false;
	trace_begin(trace, start);
	if (search->is_return && !search->from_prologue)
		trace->path.values[trace->set->link].base = TRACE_CALLED;
	for (; search->steps_left; search->steps_left--) {
		if (advance(search))
			continue;
		if (!search->count || (search->is_found && !search->from_prologue))
			return;
		search->count--;
		trace->path = search->waiting[search->first++ % WAITING_LIMIT];
	}
}

/* The start of the last run of instructions before END that lower the stack pointer, or END. */
static uint32_t find_prologue(struct search *search, uint32_t end)
{
	struct trace *trace = &search->trace;
	const struct value *sp = &trace->path.values[trace->set->sp];
	uint32_t found = end, size = trace->set->alignment;

	for (uint32_t at = end - size; at < end && search->point - at < PROLOGUE_REACH;
	     at -= size) {
		trace_begin(trace, at);
		trace_step(trace);
		if (sp->base == trace->set->sp && (int32_t)sp->offset < 0)
			found = at;
		else if (found != end &&
			 (found - at > PROLOGUE_GAP ||
			  (trace->flow > FLOW_BRANCH && trace->condition == ALWAYS)))
			break;
	}
	return found;
}

static bool by_prologue(struct search *search)
{
	uint32_t end = search->point;

	search->from_prologue = true;
	search->steps_left = STEP_LIMIT;
	for (uint32_t i = 0; i < PROLOGUE_TRIES; i++) {
		uint32_t start = find_prologue(search, end);

		if (start == end)
			break;
		explore(search, start);
		/* A call that only a table leads to has the frame of the jump through that table.
		 */
		search->met_table &= i == 0;
		if ((search->is_found || (search->met_table && search->is_return)) &&
		    rule_from_prologue(search))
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
	search.trace.code = code;
	search.trace.set = set;
	if (search.point % set->alignment)
		return false;
	explore(&search, search.point);
	search.may_be_leaf &= search.steps_left != 0;
	if (search.is_found || by_prologue(&search))
		return true;
	begin_rule(&search, set->sp, 0);
	return search.may_be_leaf || search.is_before_save;
}
