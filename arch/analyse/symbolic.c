#include "arch/analyse/symbolic.h"

uint32_t code_at(const struct code *code, uint32_t position, uint32_t size)
{
	struct reader in = reader_of(code->bytes, code->big_endian);

	reader_skip(&in, position);
	return size == 2 ? read_u16(&in) : read_u32(&in);
}

uint32_t trace_source(uint32_t word, uint32_t low)
{
	return field(word, low, 5) ? field(word, low, 5) : TRACE_ZERO;
}

uint32_t trace_fetch(struct trace *trace, uint32_t size)
{
	trace->path.position += size;
	return code_at(trace->code, trace->path.position - size, size);
}

static struct value plus(struct value value, uint32_t number)
{
	if (value.is_loaded ? number != 0 : value.base >= TRACE_UNKNOWN)
		return (struct value){ .base = TRACE_UNKNOWN };
	value.offset += number;
	return value;
}

void trace_add(struct trace *trace, uint32_t to, uint32_t from, uint32_t number)
{
	trace->path.values[to] = plus(trace->path.values[from], number);
}

void trace_set(struct trace *trace, uint32_t to, uint32_t number)
{
	trace_add(trace, to, TRACE_ZERO, number);
}

void trace_forget(struct trace *trace, uint32_t to)
{
	trace_add(trace, to, TRACE_UNKNOWN, 0);
}

void trace_sum(struct trace *trace, uint32_t to, uint32_t from, uint32_t other, bool subtract)
{
	const struct value *values = trace->path.values;

	if (values[other].base == TRACE_ZERO)
		trace_add(trace, to, from, subtract ? -values[other].offset : values[other].offset);
	else if (values[from].base == TRACE_ZERO && !subtract)
		trace_add(trace, to, other, values[from].offset);
	else
		trace->path.values[to] =
			(struct value){ .base = MAX(from, other) < TRACE_SCRATCH && !subtract
							? TRACE_SUM
							: TRACE_UNKNOWN };
}

void trace_transfer(struct trace *trace, bool is_load, uint32_t data, uint32_t base,
		    uint32_t offset)
{
	const struct instruction_set *set = trace->set;
	struct path *path = &trace->path;
	struct value address = plus(path->values[base], offset), *value = &path->values[data];
	struct slot *slot = path->slots, *end = slot + path->slot_count;

	if (address.base >= TRACE_ZERO || address.is_loaded) {
		if (is_load)
			trace_forget(trace, data);
		return;
	}
	while (slot < end && !same_value(slot->address, address))
		slot++;
	if (is_load) {
		address.is_loaded = true;
		*value = slot < end ? slot->value : address;
		return;
	}
	if (data == TRACE_SCRATCH)
		return;
	trace->stored_link |= data == set->link && base == set->sp;
	if (slot == end) {
		if (base != set->sp || path->slot_count == ARRAY_SIZE(path->slots) ||
		    !(data == set->link || (value->is_loaded && (set->kept & BIT(data))) ||
		      (!value->is_loaded && !value->offset && (set->kept & BIT(value->base)))))
			return;
		path->slot_count++;
	}
	*slot = (struct slot){ address, *value };
}

void trace_begin(struct trace *trace, uint32_t position)
{
	struct path *path = &trace->path;

	path->position = position;
	path->holds = ALWAYS;
	path->if_then = path->slot_count = 0;
	for (uint32_t i = 0; i < TRACE_REGISTERS; i++)
		path->values[i] = (struct value){ .base = (uint16_t)i };
}

void trace_step(struct trace *trace)
{
	const struct instruction_set *set = trace->set;

	trace->flow = FLOW_NEXT;
	trace->condition = ALWAYS;
	trace->through = set->link;
	trace->target = 0;
	trace->stored_link = false;
	set->decode(trace);
	if (trace->path.position > trace->code->bytes.size)
		trace->flow = FLOW_STOP;
	if (trace->flow != FLOW_CALL)
		return;
	for (uint32_t i = 0; i < TRACE_SCRATCH; i++)
		if (!(set->kept >> i & 1) && i != set->sp)
			trace_forget(trace, i);
	trace->path.values[set->link].base = TRACE_CALLED;
}
