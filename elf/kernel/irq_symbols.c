#include "elf/kernel/irq_symbols.h"

#include "base/sort.h"
#include "base/text.h"
#include "elf/kernel/kallsyms.h"
#include "elf/kernel/kernel.h"
#include "elf/symtab.h"

struct symbol_range {
	uint64_t start, end;
	enum kernel_context where;
};

struct search {
	struct array *ranges;
	uint64_t shift;
	struct symbol_range open; /* in a list, a function ends where the next symbol starts */
};

/* The entry code of an interrupt is no sign of one: a task that is preempted leaves through it. */
static const struct {
	const char *prefix;
	enum kernel_context where;
} signs[] = {
	{ "__do_softirq", IN_SOFTIRQ },
	{ "handle_softirqs", IN_SOFTIRQ },
	{ "handle_irq_event", IN_IRQ },
	{ "__handle_irq_event", IN_IRQ },
	{ "handle_percpu_", IN_IRQ },
	{ "generic_handle_", IN_IRQ },
	{ "__sysvec_", IN_IRQ },
	{ "__common_interrupt", IN_IRQ },
	{ "hrtimer_interrupt", IN_IRQ },
	{ "irq_thread_fn", IN_IRQ },
	{ "irq_forced_thread_fn", IN_IRQ },
	{ "ipi_handler", IN_IRQ },
	{ "__schedule", IN_SCHEDULER },
	{ "schedule", IN_SCHEDULER },
	{ "preempt_schedule", IN_SCHEDULER },
	{ "io_schedule", IN_SCHEDULER },
	{ "__perf_event_task_sched_out", IN_SCHEDULER },
};

enum kernel_context kernel_context_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (*name == *signs[i].prefix && starts_with(name, signs[i].prefix))
			return signs[i].where;
	return IN_TASK;
}

static void see_symbol(void *context, uint64_t address, const char *name)
{
	struct search *search = context;
	struct symbol_range *open = &search->open;

	address -= search->shift;
	if (open->where && address == open->start)
		return;
	open->end = address;
	if (open->where && open->end > open->start)
		array_append(search->ranges, open, 1, sizeof(*open));
	*open = (struct symbol_range){ address, 0, kernel_context_of(name) };
}

static void read_image(struct search *search, const struct image *image)
{
	struct elf_symbol symbol;
	struct symtab table;

	if (!symtab_open(&table, image, SHT_SYMTAB))
		return;
	for (uint32_t i = 1; symtab_get(&table, i, &symbol); i++)
		if (symbol.type == STT_FUNC) {
			see_symbol(search, symbol.address, symbol.name);
			see_symbol(search, symbol.address + MAX(symbol.size, 1), "");
		}
}

bool irq_symbols_read(struct irq_symbols *irq_symbols, const struct dsos *dsos)
{
	struct search search = { .ranges = &irq_symbols->ranges };
	struct kernel_list list;
	struct image image;

	irq_symbols->read = true;
	if (!kernel_open_list(dsos, &list)) {
		search.shift = list.shift;
		kallsyms_each(list.path, see_symbol, &search);
	} else if (!kernel_open_image(dsos, &image, &search.shift)) {
		read_image(&search, &image);
		image_close(&image);
	}
	sort(irq_symbols->ranges.items, irq_symbols->ranges.count, sizeof(struct symbol_range),
	     sort_by_u64, NULL);
	return irq_symbols->ranges.count != 0;
}

enum kernel_context irq_symbols_find(const struct irq_symbols *irq_symbols, uint64_t address)
{
	const struct symbol_range *ranges = irq_symbols->ranges.items;
	size_t after = search_u64(ranges, irq_symbols->ranges.count, sizeof(*ranges), address + 1);

	return after && address < ranges[after - 1].end ? ranges[after - 1].where : IN_TASK;
}
