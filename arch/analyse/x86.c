/* Finds the rule for x86 code that has no tables. */
#include "arch/analyse/analyse.h"
#include "arch/analyse/x86_backward.h"

enum {
	LONGEST_CALL = 7, /* without prefixes */
	DIRECT_CALL = 5,
	CLEANUP_REACH = 16, /* instructions */
	STEP_LIMIT = 30000 /* for each try */
};

/* A direct call is tried first, as the end of its number may look like a shorter call. */
static bool find_call(const struct code *code, uint32_t end, uint32_t word,
		      struct x86_instruction *call)
{
	static const uint8_t lengths[] = { DIRECT_CALL, 2, 3, 4, 6, LONGEST_CALL };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		*call = x86_decode(code, end - lengths[i], word);
		if (call->flow == FLOW_CALL && call->end == end)
			return true;
	}
	return false;
}

/* In a loop around a switch, the start of the function leads to the jump but not to the cases. */
static bool by_switch(struct x86_analysis *analysis, uint32_t jump, uint32_t rise,
		      struct frame_rule *rule)
{
	if (!jump || !x86_backward(analysis, jump, NULL, rule))
		return false;
	rule->offset += rule->base == analysis->set->set.sp ? (int32_t)rise : 0;
	return true;
}

static bool search(struct x86_analysis *analysis, uint32_t position,
		   const struct x86_instruction *call, struct frame_rule *rule)
{
	uint32_t jump, rise;

	analysis->steps_left = STEP_LIMIT;
	analysis->switch_at = 0;
	analysis->may_have_frame = false;
	if (x86_forward(analysis, position, call, rule))
		return true;
	jump = analysis->switch_at;
	rise = analysis->switch_rise;
	analysis->steps_left = STEP_LIMIT;
	return x86_backward(analysis, position, call, rule) ||
	       by_switch(analysis, jump, rise, rule);
}

/*
 * 32-bit code takes a call's arguments off the stack soon after. If it does not, the compiler may
 * know that this call never returns, and what follows then has another frame.
 */
static bool leaves_arguments(struct x86_analysis *analysis, const struct x86_instruction *call)
{
	struct x86_executor x86 = { .executor = { analysis->code, &analysis->set->set },
				    .set = analysis->set };
	const struct value *sp = &x86.executor.path.values[analysis->set->set.sp];

	symbolic_begin(&x86.executor, call->end);
	for (uint32_t i = 0; i < CLEANUP_REACH && x86.executor.flow == FLOW_NEXT; i++) {
		symbolic_step(&x86.executor);
		if (sp->base != analysis->set->set.sp || (int32_t)sp->offset > 0)
			return false;
	}
	return x86_callee(analysis, call).calls_others;
}

static bool analyse(const struct x86_set *set, const struct code *code, struct code_point point,
		    struct frame_rule *rule)
{
	struct x86_analysis analysis = { code, set, .steps_left = STEP_LIMIT };
	uint32_t position = (uint32_t)(point.address - code->start);
	struct x86_instruction found, *call = point.is_return ? &found : NULL;

	if (call && !find_call(code, position, set->word, call))
		return false;
	if (code->is_excerpt)
		return x86_forward(&analysis, position, call, rule);
	if (call && set->word == 4 && leaves_arguments(&analysis, call) &&
	    x86_backward(&analysis, position, call, rule))
		return true;
	if (search(&analysis, position, call, rule))
		return true;
	analysis.is_bold = true;
	return search(&analysis, position, call, rule);
}

bool x86_64_analyse(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	return analyse(&x86_set_64, code, point, rule);
}

bool i386_analyse(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	return analyse(&x86_set_32, code, point, rule);
}

bool x86_follows_call(const struct code *code, uint64_t address)
{
	struct x86_instruction call;

	return find_call(code, (uint32_t)(address - code->start), 4, &call);
}
