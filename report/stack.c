#include "report/stack.h"

#include <elf.h>
#include <string.h>

#include "elf/go/go.h"
#include "elf/vectors.h"
#include "unwind/chain.h"

/* In the kernel's mask of registers. */
#define ARM64_LR BIT(30)
#define ARM64_SP BIT(31)
#define ARM64_PC BIT(32)

static void find_vectors(struct region *region, struct session *session)
{
	const struct arch *arch = arch_of_name(session->recording->machine);
	struct dso_identity identity = { .kind = DSO_UNKNOWN, .word_bits = 32 };
	const struct dso *dso = arch == &arch_arm || arch == &arch_arm64
					? dsos_get(&session->dsos, VECTORS_PATH, &identity)
					: NULL;

	if (dso)
		*region = (struct region){ VECTORS_START, VECTORS_START + VECTORS_SIZE,
					   -(uint64_t)VECTORS_START, dso->number };
}

/* Where there is no map, the region is empty: it holds for ADDRESS alone. */
static void find_region(struct region *region, struct session *session, struct task *task,
			enum cpu_mode mode, uint64_t address)
{
	struct process *process = mode == MODE_USER && task ? task->process : NULL;
	const struct dso *dso;
	struct map *map;

	region->start = region->end = region->shift = 0;
	region->object = mode == MODE_KERNEL ? OBJECT_KERNEL : OBJECT_UNKNOWN;
	if (mode != MODE_KERNEL && !process)
		return;
	map = maps_find(process ? &process->maps : &session->tasks.kernel, address);
	if (!map && process && address - VECTORS_START < VECTORS_SIZE)
		find_vectors(region, session);
	if (!map)
		return;
	dso = session_dso(session, process, map);
	region->start = map->start;
	region->end = map->end;
	region->object = dso->number;
	if (dso->number != OBJECT_UNKNOWN && dso->identity.kind != DSO_JIT)
		region->shift = map->offset - map->start;
}

HOT_INLINE struct place place_in(const struct region *region, enum cpu_mode mode, uint64_t address,
				 bool is_return)
{
	return (struct place){ address, address - is_return + region->shift, region->object,
			       is_return, mode };
}

struct place stack_place(struct session *session, struct task *task, enum cpu_mode mode,
			 uint64_t address, bool is_return)
{
	struct region region;

	if (remark_in(session->recording, address, is_return) != REMARK_COUNT)
		return (struct place){ address, 0, session_remark(session, remark_at(address)),
				       false, mode };
	find_region(&region, session, task, mode, address - is_return);
	return place_in(&region, mode, address, is_return);
}

static bool add_place(struct stack *stack, struct place place)
{
	if (place.object == OBJECT_UNKNOWN || stack->depth == STACK_LIMIT)
		stack->end = STACK_CUT;
	else
		stack->places[stack->depth++] = place;
	return stack->end == STACK_WHOLE;
}

static struct dso *last_dso(const struct stack *stack, const struct session *session)
{
	return dsos_at(&session->dsos, stack->places[stack->depth - 1].object);
}

static void count_cut(const struct stack *stack, const struct session *session)
{
	if (stack->end != STACK_CUT)
		return;
	last_dso(stack, session)->cut_stacks++;
	last_dso(stack, session)->deep_stacks += stack->depth == STACK_LIMIT;
}

static enum cpu_mode mode_after(uint64_t mark)
{
	return mark == CONTEXT_KERNEL ? MODE_KERNEL
	       : mark == CONTEXT_USER ? MODE_USER
				      : MODE_UNKNOWN;
}

/*
 * A chain starts with the sampled address again. Each part of it starts with an exact address.
 * With ONLY_KERNEL, the user's part is left in the reader.
 */
static void follow_chain(struct stack *stack, struct session *session, struct task *task,
			 const struct record *record, struct reader *in, bool only_kernel)
{
	const struct event_attr *attr = &recording_event(session->recording, record->event)->attr;
	enum cpu_mode sampled = record->misc & MODE_MASK, mode = sampled;
	uint32_t entries = 0, last_marks = 0;

	while (reader_left(in)) {
		uint64_t address = read_u64(in);
		bool is_return = entries && !last_marks;

		if (address == CONTEXT_USER && only_kernel)
			break;
		if (address >= CONTEXT_FIRST) {
			mode = mode_after(address);
			last_marks++;
			continue;
		}
		last_marks = 0;
		/* A null return address is how some thread libraries mark the root. */
		if (!address && is_return && mode == MODE_USER)
			return;
		if ((entries++ || mode != sampled) && address &&
		    !add_place(stack, stack_place(session, task, mode, address, is_return)))
			return;
	}
	if (entries == (attr->max_stack ? attr->max_stack : KERNEL_STACK_LIMIT)) {
		stack->end = STACK_CUT;
		last_dso(stack, session)->deep_stacks += stack->depth < STACK_LIMIT;
	} else if (attr->max_stack == UNWOUND_STACK_LIMIT) {
		stack->end = MIN(last_marks, STACK_NOT_COPIED);
	}
}

static bool begin_unwinding(struct cursor *cursor, struct user_state *state,
			    struct session *session, const struct record *record)
{
	const struct recording *recording = session->recording;
	struct unwinder *unwinder = &session->unwinder;

	if (!unwinder->kernel_arch || unwinder->machine != recording->machine) {
		unwinder->machine = recording->machine;
		unwinder->kernel_arch = arch_of_name(recording->machine);
	}
	*state = (struct user_state){
		.kernel_arch = unwinder->kernel_arch,
		.is_32_bit = record->sample.register_abi == 1,
		.big_endian = recording->big_endian,
		.register_mask = recording_event(recording, record->event)->attr.user_registers,
		.registers = record->sample.registers,
		.stack = record->sample.stack,
	};
	return unwind_begin(cursor, state);
}

/* False if the cursor's frame is not one of those. */
static bool add_plain_callers(struct stack *stack, const struct unwinder *unwinder,
			      struct cursor *cursor, const struct region *region)
{
	uintptr_t addresses[STACK_LIMIT];
	uint32_t count =
		unwind_run(unwinder, cursor, region, addresses, STACK_LIMIT - stack->depth);
	struct place *places = stack->places + stack->depth;

	for (uint32_t i = 0; i < count; i++)
		places[i] = place_in(region, MODE_USER, addresses[i], true);
	stack->depth += count;
	return count;
}

/* Adds what the kernel's CHAIN has beyond the cursor. True if that leads to a root. */
static bool add_chain_rest(struct stack *stack, struct session *session, struct task *task,
			   struct cursor *cursor, struct reader *chain)
{
	enum unwind_outcome outcome = UNWIND_CALLER;

	while (outcome != UNWIND_ROOT && reader_left(chain) && stack->depth < STACK_LIMIT) {
		uint64_t address = read_u64(chain);
		struct region region;

		find_region(&region, session, task, MODE_USER, address - 1);
		if (region.object == OBJECT_UNKNOWN)
			return false;
		cursor->point = (struct code_point){ address, true };
		outcome = unwind_judge(&session->unwinder, cursor, &session->dsos,
				       dsos_at(&session->dsos, region.object),
				       address + region.shift);
		if (outcome == UNWIND_FALSE)
			return false;
		stack->places[stack->depth++] =
			place_in(&region, MODE_USER, address, outcome != UNWIND_SIGNAL);
	}
	return outcome == UNWIND_ROOT;
}

/* Gives how the last step ended. */
static enum unwind_outcome unwind(struct stack *stack, struct session *session, struct task *task,
				  struct cursor *cursor)
{
	enum unwind_outcome outcome = UNWIND_CALLER;
	struct region region = { 0 };

	/* The registers of a sample in user code give its address again. */
	for (bool again = stack->places[0].mode == MODE_USER; !stack->end; again = false) {
		uint64_t address = unwind_address(cursor);
		bool is_return = cursor->point.is_return;

		if (address - is_return < region.start || address - is_return >= region.end)
			find_region(&region, session, task, MODE_USER, address - is_return);
		if (is_return && add_plain_callers(stack, &session->unwinder, cursor, &region))
			continue;
		outcome = region.object == OBJECT_UNKNOWN
				  ? UNWIND_FALSE
				  : unwind_step(&session->unwinder, cursor, &session->dsos,
						dsos_at(&session->dsos, region.object),
						address + region.shift);
		/* A handler returns to the trampoline's first instruction, not after a call. */
		is_return &= outcome != UNWIND_SIGNAL &&
			     (outcome != UNWIND_ROOT || cursor->point.is_return);
		if (outcome != UNWIND_FALSE && !again)
			add_place(stack, place_in(&region, MODE_USER, address, is_return));
		if (outcome >= UNWIND_ROOT)
			break;
	}
	return outcome;
}

/* The same, with a new start each time that a guess leads out of all code. */
static enum unwind_outcome unwind_with_doubts(struct stack *stack, struct session *session,
					      struct task *task, struct cursor *cursor)
{
	for (uint32_t first = stack->depth;; stack->depth = first) {
		enum unwind_outcome outcome = unwind(stack, session, task, cursor);

		if (outcome != UNWIND_FALSE ||
		    stack_place(session, task, MODE_USER, cursor->point.address, true).object !=
			    OBJECT_UNKNOWN ||
		    !unwind_doubt(cursor, stack->places[stack->depth - 1].address))
			return outcome;
	}
}

/* Unwinds the copy, and where that stops short, goes on with the kernel's CHAIN. */
static void add_user_part(struct stack *stack, struct session *session, struct task *task,
			  const struct record *record, struct cursor *cursor, struct reader *chain)
{
	enum unwind_outcome outcome = unwind_with_doubts(stack, session, task, cursor);
	struct dso *dso = dsos_at(&session->dsos, stack->places[stack->depth - 1].object);
	bool is_untabled = cursor->is_guess || (outcome == UNWIND_NO_DATA && cursor->lacks_rule);

	if (outcome <= UNWIND_ROOT || stack->end) {
		count_cut(stack, session);
		return;
	}
	/* From elsewhere, the chain may lead to a goroutine that has moved on. */
	if (reader_left(chain) && chain_skip_unwound(chain, cursor, outcome) &&
	    add_chain_rest(stack, session, task, cursor, chain) &&
	    (outcome != UNWIND_SWITCHED || cursor->go_caller != GO_ELSEWHERE))
		return;
	if (outcome == UNWIND_COPY_ENDS) {
		stack->end = record->sample.stack_full && cursor->known ? STACK_COPY_ENDS
									: STACK_NOT_COPIED;
		session->cut_by_copy += stack->end == STACK_COPY_ENDS;
		return;
	}
	stack->end = STACK_CUT;
	dso->cut_stacks++;
	dso->untabled_stacks += is_untabled;
	dso->switched_stacks += outcome == UNWIND_SWITCHED;
}

/*
 * A walk along frame pointers skips the caller of a function that has not saved the link register.
 * On AArch64, that register is therefore sampled, and the tables say whether it still holds.
 */
static void restore_leaf_caller(struct stack *stack, struct session *session, struct task *task,
				const struct record *record)
{
	const struct recording *recording = session->recording;
	uint64_t mask = recording_event(recording, record->event)->attr.user_registers;
	struct reader in = reader_of(record->sample.registers, recording->big_endian);
	struct place *leaf = stack->places, *end = leaf + stack->depth, caller;
	uint64_t registers[3] = { read_u64(&in) }; /* lr, sp and pc */
	const struct user_state state = { .kernel_arch = arch_of_name(recording->machine),
					  .big_endian = HOST_BIG_ENDIAN,
					  .register_mask = ARM64_LR | ARM64_SP | ARM64_PC,
					  .registers = { (const uint8_t *)registers,
							 sizeof(registers) } };
	struct cursor cursor;

	while (leaf < end && leaf->mode != MODE_USER)
		leaf++;
	if (state.kernel_arch->machine != EM_AARCH64 || mask != ARM64_LR ||
	    record->sample.register_abi == 1 || leaf == end || leaf->object == OBJECT_UNKNOWN ||
	    stack->depth == STACK_LIMIT)
		return;
	registers[2] = leaf->address;
	if (!session->began)
		session_complete(session);
	if (!unwind_begin(&cursor, &state) ||
	    unwind_step(&session->unwinder, &cursor, &session->dsos,
			dsos_at(&session->dsos, leaf->object), leaf->offset) != UNWIND_CALLER)
		return;
	caller = stack_place(session, task, MODE_USER, unwind_address(&cursor), true);
	if (caller.object == OBJECT_UNKNOWN ||
	    (leaf + 1 < end && leaf[1].address == caller.address))
		return;
	memmove(leaf + 2, leaf + 1, (size_t)(end - leaf - 1) * sizeof(*leaf));
	leaf[1] = caller;
	stack->depth++;
}

void stack_of_sample(struct stack *stack, struct session *session, struct task *task,
		     const struct record *record, bool whole)
{
	struct reader chain = reader_of(record->sample.chain, session->recording->big_endian);
	struct user_state state;
	struct cursor cursor;
	bool has_copy, can_unwind;

	stack->places[0] =
		stack_place(session, task, record->misc & MODE_MASK, record->sample.ip, false);
	stack->depth = 1;
	stack->end = STACK_WHOLE;
	if (!whole)
		return;
	has_copy = record->sample.registers.size &&
		   (recording_event(session->recording, record->event)->attr.sample_type &
		    SAMPLE_STACK_USER);
	if (has_copy && !session->began)
		session_complete(session);
	can_unwind = has_copy && begin_unwinding(&cursor, &state, session, record);
	follow_chain(stack, session, task, record, &chain, can_unwind);
	if (has_copy && !stack->end &&
	    (stack->depth == 1 || stack->places[stack->depth - 1].mode == MODE_KERNEL)) {
		if (can_unwind) {
			add_user_part(stack, session, task, record, &cursor, &chain);
			return;
		}
		stack->end = STACK_CUT;
	}
	if (!has_copy && record->sample.registers.size)
		restore_leaf_caller(stack, session, task, record);
	session->cut_by_copy += stack->end == STACK_COPY_ENDS;
	count_cut(stack, session);
}

uint32_t stack_keys(const struct stack *stack, uint32_t first, struct location *keys)
{
	uint32_t count = 0;

	for (const struct place *place = stack->places + first;
	     place < stack->places + stack->depth; place++)
		keys[count++] = (struct location){ place->offset, place->object, GRAIN_ADDRESS, 0 };
	if (stack->end)
		keys[count++] = (struct location){ MARKER_CUT, 0, GRAIN_MARKER, 0 };
	return count;
}

void stack_encode(const struct stack *stack, struct bytes *chain)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct place *place = &stack->places[i];

		if (!place->is_return)
			bytes_u64(chain, place->mode == MODE_USER ? CONTEXT_USER : CONTEXT_KERNEL);
		bytes_u64(chain, place->address);
	}
	for (uint32_t i = 0; i < stack->end; i++)
		bytes_u64(chain, CONTEXT_USER);
}
