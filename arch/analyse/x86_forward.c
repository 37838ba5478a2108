#include "arch/analyse/x86_forward.h"

#include <string.h>

enum {
	STEP_LIMIT = 3000,
	CALLEE_STEP_LIMIT = 1500,
	WAITING_LIMIT = 32,
	SEEN_BITS = 9,
	SYSTEM_CALL_SLOT = 0x10
};

struct way {
	struct code_path path;
	struct value doubt; /* the stack pointer at the first call that may not lead on */
	bool is_doubted;
	bool is_at_call; /* whose callee is yet to be looked at */
};

struct search {
	struct x86_analysis *analysis;
	struct frame_rule *rule; /* NULL when the start is a callee's, and only its fate is asked */
	uint32_t first, count; /* of `waiting`, which is a ring */
	bool is_found, is_incomplete, has_switch, has_call, has_tail_call;
	struct frame_rule at_tail_call; /* if a jump through a register was one */
	uint32_t popped;
	struct value doubt;
	bool is_doubted;
	struct x86_executor x86;
	uint32_t seen[1 << SEEN_BITS];
	struct way waiting[WAITING_LIMIT];
};

static struct value *stack_pointer(struct search *search)
{
	return &search->x86.executor.path.values[search->x86.set->set.sp];
}

static void postpone(struct search *search, uint32_t position, bool until_last, bool is_at_call)
{
	struct way *way;

	if (search->count == WAITING_LIMIT) {
		search->is_incomplete = true;
		search->count--;
	}
	if (!until_last)
		search->first--;
	way = &search->waiting[(search->first + (until_last ? search->count : 0)) % WAITING_LIMIT];
	search->count++;
	*way = (struct way){ search->x86.executor.path, search->doubt, search->is_doubted,
			     is_at_call };
	way->path.position = position;
}

/* It may forget; the step limit is the bound. */
static bool was_seen(struct search *search, uint32_t position)
{
	uint32_t key = (position + 1) * 0x9e3779b1;
	uint32_t *entry = &search->seen[key >> (32 - SEEN_BITS)], old = *entry;

	*entry = key;
	return old == key;
}

/* Code that is entered by mistake sees a stack pointer that no call would have left. */
static bool fits_doubt(struct search *search)
{
	struct value sp = *stack_pointer(search);
	int32_t size = (int32_t)(sp.offset - search->doubt.offset);

	return !search->is_doubted || search->doubt.base != sp.base ||
	       (size > 0 && size % CALL_ALIGNMENT == 0);
}

/* Whether the path shows the frame, now that it leaves the function. */
static bool leave(struct search *search)
{
	const struct x86_set *set = search->x86.set;
	const struct value *sp = stack_pointer(search);

	x86_return(&search->x86);
	if (!search->rule)
		return same_value(*sp, (struct value){ set->word, set->set.sp, false });
	return (sp->base == set->set.sp || sp->base == set->set.fp) && fits_doubt(search) &&
	       symbolic_rule_from_return(&search->x86.executor, search->rule);
}

/* A switch has cases that we cannot read; the code after its jump is most often one of them. */
static void follow_indirect(struct search *search, uint32_t position)
{
	const struct x86_instruction *jump = &search->x86.latest;
	const struct x86_set *set = search->x86.set;
	const struct value *values = search->x86.executor.path.values, sp = values[set->set.sp];
	bool has_left = sp.base == set->set.fp ? (int32_t)sp.offset > 0
					       : sp.base == set->set.sp && (int32_t)sp.offset > 0 &&
							 values[set->set.fp].is_loaded;
	bool is_switch =
		jump->has_index || jump->is_untracked ||
		(jump->rm != X86_NONE && values[set->numbers[jump->rm]].base == SYMBOLIC_SUM);

	if (!search->rule) {
		search->is_incomplete |= sp.base == set->set.sp;
		if (is_switch)
			postpone(search, jump->end, true, false);
	} else if (is_switch && !has_left) {
		search->has_switch = true;
		if (!search->analysis->switch_at && sp.base == set->set.sp &&
		    (int32_t)sp.offset >= 0) {
			search->analysis->switch_at = position;
			search->analysis->switch_rise = sp.offset;
		}
		if (search->analysis->is_bold)
			postpone(search, jump->end, true, false);
	} else if (has_left || jump->rm == X86_NONE) {
		search->is_found = leave(search);
	} else if (search->analysis->is_bold && leave(search)) {
		search->has_tail_call = true;
		search->at_tail_call = *search->rule;
	}
}

/* False if the path ends, for now or for good. */
static bool advance(struct search *search)
{
	struct executor *executor = &search->x86.executor;
	uint32_t position = executor->path.position;

	symbolic_step(executor);
	if (executor->flow == FLOW_NEXT)
		return true;
	if (executor->flow <= FLOW_CALL && was_seen(search, position))
		return false;
	if (executor->flow == FLOW_BRANCH) {
		postpone(search, executor->path.position, false, false);
	} else if (executor->flow == FLOW_CALL) {
		search->has_call = true;
		postpone(search, position, true, true);
	} else if (executor->flow == FLOW_INDIRECT) {
		follow_indirect(search, position);
	} else if (executor->flow == FLOW_RETURN) {
		search->popped = search->x86.latest.immediate & 0xffff;
		search->is_found = leave(search);
	}
	executor->path.position = executor->target;
	return executor->flow <= FLOW_JUMP;
}

/* Goes on after CALL. False if the path must end there. */
static bool cross(struct search *search, const struct x86_instruction *call)
{
	struct x86_analysis *analysis = search->analysis;
	struct executor *executor = &search->x86.executor;
	struct callee callee = search->rule ? x86_callee(analysis, call) : (struct callee){ 0 };
	bool is_padded = x86_decode(analysis->code, call->end, analysis->set->word).is_padding;

	/* A function that calls others may return only for some of its callers. */
	if (!search->is_doubted &&
	    (callee.fate == CALLEE_UNKNOWN || is_padded || callee.calls_others)) {
		search->doubt = *stack_pointer(search);
		search->is_doubted = true;
	}
	if (is_padded && callee.fate == CALLEE_UNKNOWN && !analysis->is_bold)
		return false;
	symbolic_add(executor, analysis->set->set.sp, analysis->set->set.sp, callee.popped);
	executor->path.position = call->end;
	return callee.fate != CALLEE_NEVER_RETURNS;
}

static bool resume(struct search *search)
{
	while (search->count) {
		const struct way *way = &search->waiting[search->first++ % WAITING_LIMIT];
		struct x86_instruction call;

		search->count--;
		search->x86.executor.path = way->path;
		search->doubt = way->doubt;
		search->is_doubted = way->is_doubted;
		if (!way->is_at_call)
			return true;
		call = x86_decode(search->analysis->code, way->path.position,
				  search->x86.set->word);
		if (cross(search, &call))
			return true;
	}
	return false;
}

static void begin(struct search *search, struct x86_analysis *analysis, uint32_t position,
		  struct frame_rule *rule)
{
	memset(search, 0, offsetof(struct search, waiting));
	search->analysis = analysis;
	search->rule = rule;
	search->x86.set = analysis->set;
	search->x86.executor.set = &analysis->set->set;
	search->x86.executor.code = analysis->code;
	symbolic_begin(&search->x86.executor, position);
}

static void explore(struct search *search, uint32_t steps)
{
	for (; steps && search->analysis->steps_left; steps--) {
		search->analysis->steps_left--;
		if (!advance(search) && (search->is_found || !resume(search)))
			return;
	}
	search->is_incomplete = true;
}

/* From a function's start, a true return is known by its stack pointer, so any call is crossed. */
static struct callee follow_callee(struct x86_analysis *analysis, uint32_t start)
{
	struct search search;

	begin(&search, analysis, start, NULL);
	explore(&search, CALLEE_STEP_LIMIT);
	if (search.is_found)
		return (struct callee){ CALLEE_RETURNS, search.popped, search.has_call };
	return (struct callee){ .fate = search.is_incomplete ? CALLEE_UNKNOWN
							     : CALLEE_NEVER_RETURNS };
}

struct callee x86_callee(struct x86_analysis *analysis, const struct x86_instruction *call)
{
	struct known_callee *known =
		&analysis->known[call->target * 0x9e3779b1 >> (32 - KNOWN_CALLEE_BITS)];

	/* The kernel's entry, which a 32-bit thread finds in its own segment. */
	if (call->opcode == 0xff && call->rm == X86_NONE && call->base == X86_NONE &&
	    call->displacement == SYSTEM_CALL_SLOT)
		return (struct callee){ .fate = CALLEE_RETURNS };
	if (!call->has_target || call->target >= analysis->code->bytes.size)
		return (struct callee){ .fate = CALLEE_UNKNOWN };
	if (known->key != call->target + 1) {
		known->callee = follow_callee(analysis, call->target);
		known->key = analysis->steps_left ? call->target + 1 : 0;
	}
	return known->callee;
}

bool x86_forward(struct x86_analysis *analysis, uint32_t position,
		 const struct x86_instruction *call, struct frame_rule *rule)
{
	struct search search;

	begin(&search, analysis, position, rule);
	if (call && !cross(&search, call))
		return false;
	explore(&search, STEP_LIMIT);
	analysis->may_have_frame |= search.has_call || search.has_switch || search.is_incomplete;
	if (search.is_found || search.has_switch || !search.has_tail_call)
		return search.is_found;
	*rule = search.at_tail_call;
	return true;
}
