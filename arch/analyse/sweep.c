/*
 * Reads the code in order, from well before an address. A function can start only where nothing
 * falls in: after a return, a jump or a call, and any padding and constants. Such a place is taken
 * for a start if the analyser finds no frame there, and no branch crosses it.
 *
 * Data that is misread as a branch could so join many functions. Therefore a prologue that no
 * branch leads to is a start whatever crosses it.
 */
#include "arch/analyse/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "arch/analyse/symbolic.h"

enum {
	LEAD = 2048, /* bytes before an address, at the first try */
	LONGEST_LEAD = 128 << 10,
	RUN_UP = 512, /* for the reading to fall into step */
	LOOK_AHEAD = 2048, /* for jumps back */
	BRANCH_REACH = 32 << 10,
	LEAF_REACH = 1024, /* of a branch without a frame; a longer one may be a tail call */
	OPENING_LIMIT = 24, /* instructions */
	FAILURE_DEBT = 1024, /* the analyser is slow to fail, so it may once in so many bytes, */
	DEBT_LIMIT = 32 * FAILURE_DEBT, /* or so often in a row */
	READS_PER_ADDRESS = 256 << 10, /* of instructions, on average; the analyser's count too */
	READS_IN_HAND = 2 << 20, /* over twice what the worst place in glibc needs */
	SWEEP_BORDERS = 32,
	SWEEP_MARKS = 8192, /* bytes ahead; no load reaches further on ARM */
	MARK_BRANCH = SWEEP_MARKS,
	MARK_DATA,
};

/* A place where the function before may end. */
struct border {
	uint32_t position;
	enum border_kind {
		BORDER_UNCLEAR, /* what follows is of no known function */
		BORDER_LIKELY, /* a start, unless a jump turns out to cross it */
		BORDER_FIRM,
	} kind;
};

struct sweep {
	struct code code;
	const struct frames *frames;
	sweep_is_known *is_known;
	void *context;
	uint32_t origin; /* where the reading began */
	uint32_t reach; /* the furthest target of the latest function's branches */
	bool has_frame, has_switch; /* that function */
	bool has_hidden_cases; /* of a switch in code without a frame, so they look like functions
				*/
	enum arrival {
		BY_FALLING,
		AFTER_CALL, /* which may never return */
		AFTER_END, /* of a path */
	} arrival; /* at the next instruction */
	uint32_t debt, count;
	int64_t reads_left;
	struct border borders[SWEEP_BORDERS]; /* the latest ones, in order */
	struct executor executor;
	uint16_t marks[SWEEP_MARKS]; /* a ring: a mark, or from how far back a jump leads here */
};

/* What the code from some place on does first. A frame opens before any branch. */
enum opening {
	OPENS_PLAINLY,
	OPENS_FRAME,
	USES_FRAME
};

/* Whether the code before a place has built a frame. */
enum framing {
	FRAMELESS,
	FRAMED,
	MAYBE_FRAMED
};

static uint16_t *mark_at(struct sweep *sweep, uint32_t position)
{
	return &sweep->marks[position % SWEEP_MARKS];
}

static void mark(struct sweep *sweep, uint32_t position, uint32_t value)
{
	if (position - sweep->executor.path.position < SWEEP_MARKS)
		*mark_at(sweep, position) = (uint16_t)MAX(*mark_at(sweep, position), value);
}

static void add_border(struct sweep *sweep, uint32_t position, enum border_kind kind)
{
	if (sweep->count == SWEEP_BORDERS)
		memmove(sweep->borders, sweep->borders + 1, --sweep->count * sizeof(struct border));
	sweep->borders[sweep->count++] = (struct border){ position, kind };
	if (kind == BORDER_UNCLEAR)
		return;
	sweep->reach = 0;
	sweep->has_frame = sweep->has_switch = sweep->has_hidden_cases = false;
}

/* All from POSITION on is one function, unless a jump there MAY_BE_CALL and one starts there. */
static void join_from(struct sweep *sweep, uint32_t position, bool may_be_call)
{
	const struct border *border = &sweep->borders[sweep->count - 1];

	for (; border->position > position; border--)
		if (border->kind == BORDER_FIRM || border == sweep->borders)
			return;
	if (!may_be_call || border->position != position)
		sweep->count = (uint32_t)(border - sweep->borders) + 1;
}

static enum opening opening_at(const struct sweep *sweep, uint32_t position)
{
	const struct instruction_set *set = sweep->executor.set;
	enum opening if_saving = OPENS_FRAME;
	struct executor executor;
	const struct value *sp = &executor.path.values[set->sp];

	executor.code = &sweep->code;
	executor.set = set;
	symbolic_begin(&executor, position);
	for (uint32_t i = 0; i < OPENING_LIMIT; i++) {
		int32_t rise;

		symbolic_step(&executor);
		rise = sp->base == set->sp ? (int32_t)sp->offset : 0;
		if (executor.stored_link && rise < 0)
			return if_saving;
		if (rise > 0 || (executor.flow == FLOW_CALL && sweep->frames->link != NO_REGISTER))
			return USES_FRAME;
		if (executor.flow > FLOW_BRANCH)
			break;
		if (executor.flow == FLOW_BRANCH)
			if_saving = OPENS_PLAINLY;
	}
	return OPENS_PLAINLY;
}

static enum framing framing_at(struct sweep *sweep, uint32_t position, enum opening opening)
{
	const struct instruction_set *set = sweep->executor.set;
	struct code_point point = { sweep->code.start + position, false };
	bool pushes_return = sweep->frames->link == NO_REGISTER;
	int32_t at_start = pushes_return ? set->stack_alignment : 0;
	struct frame_rule rule = { 0 };

	if (opening == USES_FRAME)
		return FRAMED;
	/* On x86, what seems to open a frame may push an argument. */
	if (opening == OPENS_FRAME && !pushes_return)
		return FRAMELESS;
	if (sweep->debt < DEBT_LIMIT) {
		if (pushes_return ? sweep->frames->analyse(&sweep->code, point, &rule)
				  : analyse_code(set, &sweep->code, point, &rule))
			return rule.base == sweep->frames->sp && rule.offset == at_start ? FRAMELESS
											 : FRAMED;
		sweep->debt += FAILURE_DEBT;
	}
	if (opening != OPENS_FRAME)
		return FRAMED;
	return sweep->arrival == AFTER_END ? FRAMELESS : MAYBE_FRAMED;
}

/* Looks at a place that nothing is sure to fall into. False if it is no start. */
static bool try_start(struct sweep *sweep, uint32_t position, bool is_jumped_to)
{
	bool is_crossed = position <= sweep->reach;
	enum opening opening;
	enum framing framing;

	if (sweep->is_known && sweep->is_known(sweep->context, sweep->code.start + position)) {
		add_border(sweep, position, BORDER_FIRM);
		sweep->has_frame = true; /* it may, and so end in a call */
		return true;
	}
	opening = opening_at(sweep, position);
	if (is_crossed && (opening != OPENS_FRAME || is_jumped_to))
		return false;
	framing = framing_at(sweep, position, opening);
	if (framing == FRAMELESS)
		add_border(sweep, position,
			   opening == OPENS_FRAME    ? BORDER_FIRM
			   : sweep->has_hidden_cases ? BORDER_UNCLEAR
						     : BORDER_LIKELY);
	else if (!is_crossed &&
		 (framing == MAYBE_FRAMED || (sweep->arrival == AFTER_END && !sweep->has_switch)))
		add_border(sweep, position, BORDER_UNCLEAR);
	return framing == FRAMELESS;
}

/* A table among the code ends at the nearest of its cases, if not before. */
static void read_cases(struct sweep *sweep, struct inline_data table)
{
	for (uint32_t at = table.position, end = at + SWEEP_MARKS / 2; at < end; at += table.size) {
		uint32_t entry = code_at(&sweep->code, at, MAX(table.size, 2)), target;

		entry = table.size == 1 ? entry & 0xff : signed_field(entry, 0, 8 * table.size);
		target = (table.position + entry * table.scale) & ~1U;
		if (target - at + BRANCH_REACH > 2 * BRANCH_REACH)
			break;
		mark(sweep, at, MARK_DATA);
		if (target <= at)
			continue;
		mark(sweep, target, MARK_BRANCH);
		end = MIN(end, target);
		sweep->reach = MAX(sweep->reach, target);
	}
}

/* Notes what the instruction at POSITION, which has just been run, refers to. */
static void note_references(struct sweep *sweep, uint32_t position)
{
	const struct executor *executor = &sweep->executor;
	uint32_t flow = executor->flow, target = executor->target;
	bool is_jump = flow == FLOW_JUMP && executor->condition == ALWAYS;

	if (executor->data.scale)
		read_cases(sweep, executor->data);
	for (uint32_t i = 0; !executor->data.scale && i < executor->data.size; i++)
		mark(sweep, executor->data.position + i, MARK_DATA);
	sweep->has_frame |= executor->stored_link;
	if (flow == FLOW_TABLE || (flow == FLOW_INDIRECT &&
				   executor->path.values[executor->through].base == SYMBOLIC_SUM)) {
		sweep->has_switch = true;
		sweep->has_hidden_cases |= !sweep->has_frame && !executor->data.scale;
	}
	if (flow != FLOW_JUMP && flow != FLOW_BRANCH)
		return;
	is_jump |= !sweep->has_frame && target - position + LEAF_REACH > 2 * LEAF_REACH;
	if (target <= position) {
		join_from(sweep, target, is_jump);
	} else if (target - position < (is_jump ? SWEEP_MARKS : BRANCH_REACH)) {
		mark(sweep, target, is_jump ? target - position : MARK_BRANCH);
		sweep->reach = MAX(sweep->reach, is_jump ? 0 : target);
	}
}

static enum arrival arrival_after(const struct sweep *sweep)
{
	const struct executor *executor = &sweep->executor;

	if (executor->flow <= FLOW_BRANCH || executor->condition != ALWAYS)
		return BY_FALLING;
	if (executor->flow != FLOW_CALL)
		return AFTER_END;
	/* On x86, a function that the compiler knows to be a leaf is called without a frame. */
	return sweep->has_frame || sweep->frames->link != NO_REGISTER ? AFTER_CALL : BY_FALLING;
}

static void advance(struct sweep *sweep)
{
	struct executor *executor = &sweep->executor;
	uint32_t position = executor->path.position, marked = *mark_at(sweep, position);

	if (marked == MARK_DATA) {
		*mark_at(sweep, executor->path.position++) = 0;
		sweep->arrival = AFTER_END;
		return;
	}
	if (sweep->arrival == AFTER_END && position > sweep->reach)
		executor->set = sweep->frames->instructions_at(&sweep->code, position);
	if (position % executor->set->alignment) {
		*mark_at(sweep, executor->path.position++) = 0;
		return;
	}
	symbolic_step(executor);
	for (uint32_t at = position; at < executor->path.position; at++)
		*mark_at(sweep, at) = 0;
	sweep->debt -= MIN(sweep->debt, executor->path.position - position);
	if (executor->is_padding || (executor->flow == FLOW_STOP && sweep->arrival == AFTER_END))
		return;
	if (marked != MARK_BRANCH && !(sweep->arrival && try_start(sweep, position, marked)) &&
	    marked)
		join_from(sweep, position - marked, false);
	note_references(sweep, position);
	sweep->arrival = arrival_after(sweep);
}

static void begin(struct sweep *sweep, uint32_t position)
{
	memset(sweep->marks, 0, sizeof(sweep->marks));
	sweep->origin = position;
	sweep->arrival = position ? BY_FALLING : AFTER_END;
	sweep->count = sweep->reach = 0;
	sweep->has_frame = sweep->has_switch = sweep->has_hidden_cases = false;
	add_border(sweep, position, BORDER_UNCLEAR);
	sweep->executor.code = &sweep->code;
	sweep->executor.set = sweep->frames->instructions_at(&sweep->code, position);
	symbolic_begin(&sweep->executor, position);
}

/* Reads on until no jump back is likely to change the last border up to POSITION. */
static struct border border_before(struct sweep *sweep, uint32_t position)
{
	uint32_t end = (uint32_t)MIN(position + (uint64_t)LOOK_AHEAD, sweep->code.bytes.size);
	const struct border *last;

	for (;; advance(sweep)) {
		last = &sweep->borders[sweep->count - 1];
		if (sweep->executor.path.position >= end || sweep->reads_left < 0 ||
		    (last->position > position &&
		     (last->kind == BORDER_FIRM || sweep->borders[1].position > position)))
			break;
	}
	while (last > sweep->borders && last->position > position)
		last--;
	return *last;
}

struct sweep *sweep_new(sweep_is_known *is_known, void *context)
{
	struct sweep *sweep = calloc(1, sizeof(*sweep));

	if (!sweep)
		return NULL;
	sweep->is_known = is_known;
	sweep->context = context;
	sweep->reads_left = READS_IN_HAND;
	return sweep;
}

bool sweep_find_start(struct sweep *sweep, const struct frames *frames, const struct code *code,
		      uint64_t address, uint64_t *start)
{
	uint32_t position = (uint32_t)(address - code->start), lead = LEAD;
	bool goes_on = sweep->count && sweep->code.start == code->start &&
		       position >= sweep->borders[0].position &&
		       position < sweep->executor.path.position + LEAD;
	struct border border;

	if (!frames->instructions_at)
		return false;
	sweep->code = *code;
	sweep->code.reads_left = &sweep->reads_left;
	sweep->reads_left = MIN(sweep->reads_left + READS_PER_ADDRESS, READS_IN_HAND);
	sweep->frames = frames;
	for (;; goes_on = false) {
		if (!goes_on)
			begin(sweep, (position - MIN(position, lead)) & ~3U);
		border = border_before(sweep, position);
		if (sweep->reads_left < 0)
			return false;
		if (!sweep->origin || border.position - sweep->origin >= RUN_UP)
			break;
		lead = MAX(4 * (position - sweep->origin), LEAD);
		if (lead > LONGEST_LEAD)
			return false;
	}
	*start = code->start + border.position;
	return border.kind != BORDER_UNCLEAR;
}
