#include "arch/analyse/symbolic.h"

uint32_t code_at(const struct code *code, uint32_t position, uint32_t size)
{
	struct reader in = reader_of(code->bytes, code->big_endian);

	code_count_reads(code, 1);
	reader_skip(&in, position);
	return size == 2 ? read_u16(&in) : read_u32(&in);
}

uint32_t symbolic_source(uint32_t word, uint32_t low)
{
	return field(word, low, 5) ? field(word, low, 5) : SYMBOLIC_ZERO;
}

uint32_t symbolic_fetch(struct executor *executor, uint32_t size)
{
	executor->path.position += size;
	return code_at(executor->code, executor->path.position - size, size);
}

static struct value plus(struct value value, uint32_t number)
{
	if (value.is_loaded ? number != 0 : value.base >= SYMBOLIC_UNKNOWN)
		return (struct value){ .base = SYMBOLIC_UNKNOWN };
	value.offset += number;
	return value;
}

void symbolic_add(struct executor *executor, uint32_t to, uint32_t from, uint32_t number)
{
	executor->path.values[to] = plus(executor->path.values[from], number);
}

void symbolic_set(struct executor *executor, uint32_t to, uint32_t number)
{
	symbolic_add(executor, to, SYMBOLIC_ZERO, number);
}

void symbolic_forget(struct executor *executor, uint32_t to)
{
	symbolic_add(executor, to, SYMBOLIC_UNKNOWN, 0);
}

void symbolic_sum(struct executor *executor, uint32_t to, uint32_t from, uint32_t other,
		  bool subtract)
{
	const struct value *values = executor->path.values;

	if (values[other].base == SYMBOLIC_ZERO)
		symbolic_add(executor, to, from,
			     subtract ? -values[other].offset : values[other].offset);
	else if (values[from].base == SYMBOLIC_ZERO && !subtract)
		symbolic_add(executor, to, other, values[from].offset);
	else
		executor->path.values[to] =
			(struct value){ .base = MAX(from, other) < SYMBOLIC_SCRATCH && !subtract
							? SYMBOLIC_SUM
							: SYMBOLIC_UNKNOWN };
}

void symbolic_transfer(struct executor *executor, bool is_load, uint32_t data, uint32_t base,
		       uint32_t offset)
{
	const struct instruction_set *set = executor->set;
	struct code_path *path = &executor->path;
	struct value address = plus(path->values[base], offset), *value = &path->values[data];
	struct slot *slot = path->slots, *end = slot + path->slot_count;

	if (address.base >= SYMBOLIC_ZERO || address.is_loaded) {
		if (is_load)
			symbolic_forget(executor, data);
		return;
	}
	while (slot < end && !same_value(slot->address, address))
		slot++;
	if (is_load) {
		address.is_loaded = true;
		*value = slot < end ? slot->value : address;
		return;
	}
	if (data == SYMBOLIC_SCRATCH)
		return;
	executor->stored_link |= data == set->link && base == set->sp;
	if (slot == end) {
		if (base != set->sp || path->slot_count == ARRAY_SIZE(path->slots) ||
		    !(data == set->link || (value->is_loaded && (set->kept & BIT(data))) ||
		      (!value->is_loaded && !value->offset && (set->kept & BIT(value->base)))))
			return;
		path->slot_count++;
	}
	*slot = (struct slot){ address, *value };
}

void symbolic_begin(struct executor *executor, uint32_t position)
{
	struct code_path *path = &executor->path;

	path->position = position;
	path->holds = ALWAYS;
	path->if_then = path->slot_count = 0;
	for (uint32_t i = 0; i < SYMBOLIC_REGISTERS; i++)
		path->values[i] = (struct value){ .base = (uint16_t)i };
}

void symbolic_step(struct executor *executor)
{
	const struct instruction_set *set = executor->set;

	executor->flow = FLOW_NEXT;
	executor->condition = ALWAYS;
	executor->through = set->link;
	executor->target = 0;
	executor->stored_link = executor->is_padding = false;
	executor->data = (struct inline_data){ 0 };
	set->decode(executor);
	if (executor->path.position > executor->code->bytes.size)
		executor->flow = FLOW_STOP;
	if (executor->flow != FLOW_CALL)
		return;
	for (uint32_t i = 0; i < SYMBOLIC_SCRATCH; i++)
		if (!(set->kept >> i & 1) && i != set->sp)
			symbolic_forget(executor, i);
	executor->path.values[set->link].base = SYMBOLIC_CALLED;
}
