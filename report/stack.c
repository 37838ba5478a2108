#include "report/stack.h"

static struct place find_place(struct session *session, struct task *task, enum cpu_mode mode,
			       uint64_t address, bool is_return)
{
	struct place place = { address, address - is_return, OBJECT_UNKNOWN, is_return };
	struct process *process = mode == MODE_USER && task ? task->process : NULL;
	const struct dso *dso;
	struct map *map;

	if (mode == MODE_KERNEL)
		place.object = OBJECT_KERNEL;
	else if (!process)
		return place;
	map = maps_find(process ? &process->maps : &session->tasks.kernel, place.offset);
	if (!map)
		return place;
	dso = session_dso(session, process, map);
	place.object = dso->number;
	if (dso->number != OBJECT_UNKNOWN && dso->identity.kind != DSO_JIT)
		place.offset += map->offset - map->start;
	return place;
}

static enum cpu_mode mode_after(uint64_t mark)
{
	return mark == CONTEXT_KERNEL ? MODE_KERNEL
	       : mark == CONTEXT_USER ? MODE_USER
				      : MODE_UNKNOWN;
}

/* A chain starts with the sampled address again. Each part of it starts with an exact address. */
static void follow_chain(struct stack *stack, struct session *session, struct task *task,
			 const struct record *record)
{
	struct reader in = reader_of(record->sample.chain, session->recording->big_endian);
	const struct event_attr *attr = &recording_event(session->recording, record->event)->attr;
	enum cpu_mode sampled = record->misc & MODE_MASK, mode = sampled;
	uint32_t entries = 0;
	bool is_return = false;

	while (reader_left(&in) && !stack->cut) {
		uint64_t address = read_u64(&in);
		struct place place;

		if (address >= CONTEXT_FIRST) {
			mode = mode_after(address);
			is_return = false;
			continue;
		}
		/* A null return address is how some thread libraries mark the root. */
		if ((entries++ || mode != sampled) && address) {
			place = find_place(session, task, mode, address, is_return);
			stack->cut = place.object == OBJECT_UNKNOWN || stack->depth == STACK_LIMIT;
			if (!stack->cut)
				stack->places[stack->depth++] = place;
		} else if (!address && is_return && mode == MODE_USER) {
			return;
		}
		is_return = true;
	}
	stack->cut |= entries == (attr->max_stack ? attr->max_stack : KERNEL_STACK_LIMIT);
}

void stack_of_sample(struct stack *stack, struct session *session, struct task *task,
		     const struct record *record, bool whole)
{
	stack->places[0] =
		find_place(session, task, record->misc & MODE_MASK, record->sample.ip, false);
	stack->depth = 1;
	stack->cut = false;
	if (whole)
		follow_chain(stack, session, task, record);
}
