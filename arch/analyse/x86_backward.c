/*
 * The way is traced in pieces of straight code, each entered from the one before it or by a jump,
 * until a piece is reached that also leads to a return, or that starts the function. Running the
 * pieces from there gives the rule. x86 code cannot be read backwards, but a reading that starts
 * well before a place falls into step with the true instructions long before it gets there.
 */
#include "arch/analyse/x86_backward.h"

#include <string.h>

enum {
	PIECE_LIMIT = 64,
	PIECE_REACH = 1024,
	RUN_UP = 128, /* for the reading to fall into step */
	SHORT_REACH = 130, /* of a jump of two bytes */
	NEAR_REACH = 16 << 10,
	FAR_REACH = 2 << 20, /* to a function's cold part */
	BYTES_PER_STEP = 256 /* a search of so many for a jump takes as long */
};

/* From `start` up to the instruction at `end`, which leads on to the next piece. */
struct piece {
	uint32_t start, end;
};

struct trace {
	struct x86_analysis *analysis;
	bool is_return, is_aligned; /* the second, if the call there must have aligned the stack */
	uint32_t count;
	struct piece pieces[PIECE_LIMIT]; /* the last to run comes first */
};

/* What lies before a piece. */
struct lead {
	uint32_t position;
	struct x86_instruction instruction;
	bool has_branch; /* the piece has */
};

static struct x86_instruction decode(const struct trace *trace, uint32_t position)
{
	return x86_decode(trace->analysis->code, position, trace->analysis->set->word);
}

static void spend(struct x86_analysis *analysis, uint32_t steps)
{
	analysis->steps_left -= MIN(analysis->steps_left, steps);
}

/* Finds the start of the piece whose end is set. False if that is no instruction's place. */
static bool find_start(const struct trace *trace, struct piece *piece, struct lead *lead)
{
	uint32_t at = piece->end - MIN(piece->end, PIECE_REACH + RUN_UP),
		 trusted = at ? at + RUN_UP : 0;

	*lead = (struct lead){ .instruction.flow = FLOW_STOP };
	piece->start = at;
	while (at < piece->end) {
		struct x86_instruction now = decode(trace, at);
		bool is_call_itself = trace->is_return && !trace->count && now.end == piece->end;

		if (at < trusted || (now.flow > FLOW_BRANCH && !is_call_itself)) {
			*lead = (struct lead){ at, now, false };
			piece->start = now.end;
		} else if (now.is_padding && at == piece->start &&
			   lead->instruction.flow != FLOW_NEXT) {
			piece->start = now.end;
		}
		lead->has_branch |= now.flow == FLOW_BRANCH;
		at = now.end;
	}
	return at == piece->end;
}

static bool is_traced(const struct trace *trace, uint32_t position)
{
	for (uint32_t i = 0; i < trace->count; i++)
		if (position >= trace->pieces[i].start && position <= trace->pieces[i].end)
			return true;
	return false;
}

/* If the instruction at AT jumps into the latest piece, that starts there, and *FROM is set. */
static bool enters(struct trace *trace, uint32_t at, const struct x86_instruction *jump,
		   uint32_t *from)
{
	struct piece *piece = &trace->pieces[trace->count - 1];

	if ((jump->flow != FLOW_BRANCH && jump->flow != FLOW_JUMP) || jump->target < piece->start ||
	    jump->target > piece->end - (trace->is_return && trace->count == 1) ||
	    is_traced(trace, at))
		return false;
	piece->start = jump->target;
	*from = at;
	return true;
}

static bool find_short_jump(struct trace *trace, uint32_t *from)
{
	struct piece piece = trace->pieces[trace->count - 1];
	uint32_t first = piece.start - MIN(piece.start, SHORT_REACH);

	for (uint32_t at = first - MIN(first, RUN_UP); at < piece.end + SHORT_REACH;) {
		struct x86_instruction now = decode(trace, at);

		if (at >= first && enters(trace, at, &now, from))
			return true;
		at = now.end;
	}
	return false;
}

/* Whether a jump whose distance is the four bytes before END enters the latest piece. */
static bool ends_long_jump(struct trace *trace, uint32_t end, uint32_t *from)
{
	const struct piece *piece = &trace->pieces[trace->count - 1];
	struct reader in = reader_of(trace->analysis->code->bytes, false);
	struct x86_instruction jump;
	uint32_t at;

	code_count_reads(trace->analysis->code, 1);
	reader_skip(&in, end - 5);
	at = end - (read_u8_fast(&in) == 0xe9 ? 5 : 6);
	if (end + read_u32_fast(&in) - piece->start > piece->end - piece->start)
		return false;
	jump = decode(trace, at);
	return jump.end == end && enters(trace, at, &jump, from);
}

/*
 * Other bytes hardly ever look like a long jump to one certain place, so any byte may start one.
 * All such jumps from one stretch of code share an upper byte of their distance, which is sought.
 */
static bool find_long_jump(struct trace *trace, int32_t reach, uint32_t *from)
{
	struct span code = trace->analysis->code->bytes;
	struct piece piece = trace->pieces[trace->count - 1];
	uint32_t byte = reach > NEAR_REACH ? 2 : 1, rest = 4 - byte;
	uint32_t steps = (uint32_t)MIN(2 * (size_t)reach, code.size) / BYTES_PER_STEP;
	int32_t stretch = 1 << 8 * byte;

	spend(trace->analysis, steps);
	code_count_reads(trace->analysis->code, steps);
	for (int32_t least = reach; least >= -reach; least -= stretch) {
		int64_t at = MAX((int64_t)piece.start - least - stretch - rest, 0);
		int64_t last = MIN((int64_t)piece.end - least, (int64_t)code.size) - rest;

		for (; at <= last; at++) {
			const uint8_t *found = memchr(code.data + at, (uint8_t)(least / stretch),
						      (size_t)(last - at + 1));

			if (!found)
				break;
			at = found - code.data;
			if (ends_long_jump(trace, (uint32_t)at + rest, from))
				return true;
		}
	}
	return false;
}

/* Runs the pieces, from the earliest on. */
static bool replay(const struct trace *trace, struct x86_executor *x86)
{
	struct executor *executor = &x86->executor;

	x86->set = trace->analysis->set;
	executor->set = &x86->set->set;
	executor->code = trace->analysis->code;
	symbolic_begin(executor, 0);
	for (uint32_t i = trace->count; i--;) {
		const struct piece *piece = &trace->pieces[i];

		for (executor->path.position = piece->start; executor->path.position < piece->end;)
			symbolic_step(executor);
		if (executor->path.position != piece->end)
			return false;
		if (i)
			symbolic_step(executor);
	}
	return true;
}

static bool is_listed(const struct frame_rule *rule, uint32_t number)
{
	for (uint32_t i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].number == number)
			return true;
	return false;
}

/* Adds where a register that was intact at the start of PATH is at its end. */
static void locate(const struct code_path *path, uint32_t number, struct value frame,
		   struct frame_rule *rule)
{
	for (const struct slot *slot = path->slots; slot < path->slots + path->slot_count; slot++)
		if (is_first_value(slot->value, number) && slot->address.base == frame.base) {
			frame_rule_save(rule, number, SAVED_AT_OFFSET,
					(int32_t)(slot->address.offset - frame.offset));
			return;
		}
	if (!is_first_value(path->values[number], number))
		frame_rule_save(rule, number, SAVED_IN_REGISTER, NO_REGISTER);
}

/* Makes the RULE at the start of the earliest piece into that at the point. */
static bool carry_forward(const struct trace *trace, struct frame_rule *rule)
{
	const struct instruction_set *set = &trace->analysis->set->set;
	struct value frame = { (uint32_t)rule->offset, rule->base, false };
	struct x86_executor x86;
	const struct code_path *path = &x86.executor.path;
	const struct value *fp = &path->values[set->fp], *base = &path->values[set->sp];

	if (!replay(trace, &x86))
		return false;
	/* Other ways here may have moved the stack pointer, but not a frame pointer. */
	if (base->base != frame.base ||
	    (fp->base == frame.base && frame.offset - fp->offset == 2 * trace->analysis->set->word))
		base = fp;
	if (base->base != frame.base || base->is_loaded)
		return false;
	rule->base = base == fp ? set->fp : set->sp;
	rule->offset = (int32_t)(frame.offset - base->offset);
	for (uint32_t i = 0; i < set->link; i++)
		if ((set->kept >> i & 1) && !is_listed(rule, i))
			locate(path, i, frame, rule);
	return rule->offset > 0;
}

static bool take_for_start(const struct trace *trace, struct frame_rule *rule)
{
	const struct x86_set *set = trace->analysis->set;

	symbolic_begin_rule(&set->set, set->set.sp, set->word, rule);
	frame_rule_save(rule, set->set.link, SAVED_AT_OFFSET, -(int64_t)set->word);
	return carry_forward(trace, rule);
}

/* A register that is pushed after room has been made, or another has been lost, is an argument. */
static bool begins_by_saving(const struct frame_rule *rule, uint32_t word)
{
	bool has_first = false;

	for (uint32_t i = 0; i < rule->saved_count; i++) {
		if (rule->saved[i].saving != SAVED_AT_OFFSET)
			return false;
		has_first |= rule->saved[i].offset == -2 * (int32_t)word;
	}
	return has_first;
}

/* Any other code that nothing seems to lead to does not begin by making a frame fit for a call. */
static bool starts_function(const struct trace *trace, struct frame_rule *rule)
{
	const struct x86_set *set = trace->analysis->set;

	if (!take_for_start(trace, rule))
		return false;
	if (rule->base == set->set.fp)
		return true;
	if (trace->is_aligned)
		return rule->offset % CALL_ALIGNMENT == 0;
	return begins_by_saving(rule, set->word);
}

/* Whether the instruction before a piece leads on into it. Only a leaf is sure to return. */
static uint32_t fate_of(struct x86_analysis *analysis, const struct x86_instruction *before)
{
	struct callee callee;

	if (before->flow != FLOW_CALL)
		return before->flow <= FLOW_BRANCH ? CALLEE_RETURNS : CALLEE_NEVER_RETURNS;
	callee = x86_callee(analysis, before);
	return callee.fate == CALLEE_RETURNS && callee.calls_others ? CALLEE_UNKNOWN : callee.fate;
}

/* Finds the instruction from which the latest piece is entered. */
static bool find_way_in(struct trace *trace, const struct lead *lead, uint32_t fate, uint32_t *from)
{
	if (fate != CALLEE_RETURNS &&
	    (find_short_jump(trace, from) || find_long_jump(trace, NEAR_REACH, from) ||
	     (fate == CALLEE_NEVER_RETURNS && find_long_jump(trace, FAR_REACH, from))))
		return true;
	*from = lead->position;
	return fate != CALLEE_NEVER_RETURNS;
}

/* 32-bit code may call a leaf to learn its own address before it does anything else. */
static bool is_first_step(const struct trace *trace)
{
	return trace->analysis->set->word == 4 && !trace->is_aligned && trace->count == 1 &&
	       decode(trace, trace->pieces[0].start).end == trace->pieces[0].end;
}

bool x86_backward(struct x86_analysis *analysis, uint32_t position,
		  const struct x86_instruction *call, struct frame_rule *rule)
{
	struct callee callee = call ? x86_callee(analysis, call) : (struct callee){ 0 };
	struct trace trace = { analysis, call != NULL,
			       .is_aligned = callee.fate != CALLEE_RETURNS || callee.calls_others };

	while (trace.count < PIECE_LIMIT && analysis->steps_left) {
		struct piece *piece = &trace.pieces[trace.count];
		struct lead lead;
		uint32_t fate;

		piece->end = position;
		if (!find_start(&trace, piece, &lead))
			return false;
		trace.count++;
		spend(analysis, PIECE_REACH);
		fate = fate_of(analysis, &lead.instruction);
		if ((lead.has_branch || decode(&trace, position).flow == FLOW_BRANCH) &&
		    x86_forward(analysis, piece->start, NULL, rule))
			return carry_forward(&trace, rule);
		if (fate != CALLEE_RETURNS && starts_function(&trace, rule))
			return true;
		if (find_way_in(&trace, &lead, fate, &position))
			continue;
		/* A leaf that never ends shows nothing of a frame, because it has none. */
		return (call ? is_first_step(&trace) : !analysis->may_have_frame) &&
		       piece->start % CALL_ALIGNMENT == 0 && take_for_start(&trace, rule);
	}
	return false;
}
