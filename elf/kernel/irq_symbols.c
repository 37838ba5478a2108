#include "elf/kernel/irq_symbols.h"

#include "base/sort.h"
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
static enum kernel_context kernel_context_of(const char *name)
{
	static const char *const prefixes[] = {
		[IN_SOFTIRQ] = "__do_softirq,handle_softirqs",
		[IN_IRQ] = "handle_irq_event,__handle_irq_event,handle_percpu_,generic_handle_,"
			   "__sysvec_,__common_interrupt,hrtimer_interrupt,irq_thread_fn,"
			   "irq_forced_thread_fn,ipi_handler",
		[IN_SCHEDULER] = "__schedule,schedule,preempt_schedule,io_schedule,"
				 "__perf_event_task_sched_out",
	};

	for (uint32_t where = IN_SOFTIRQ; where < ARRAY_SIZE(prefixes); where++)
		for (const char *at = prefixes[where]; *at; at += *at == ',') {
			const char *rest = name;

			for (; *at == *rest && *at && *at != ','; rest++)
				at++;
			if (!*at || *at == ',')
				return where;
			while (*at && *at != ',')
				at++;
		}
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
