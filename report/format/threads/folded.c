/* A line for each stack: "command;root;...;leaf THREADS". */
#include <string.h>

#include "base/text.h"
#include "report/format/threads/threads.h"

/* The kernel's functions are listed from the inside, so this starts at the end. */
static void write_kernel(struct out *out, const char *list)
{
	for (size_t end = strlen(list), start; end; end = start - (start > 0)) {
		char name[KERNEL_NAME_LIMIT];

		for (start = end; start && list[start - 1] != ' ';)
			start--;
		text_format(name, sizeof(name), "%.*s", (int)(end - start), list + start);
		out_char(out, ';');
		out_name_in(out, name, &in_folded);
		out_string(out, "_[k]");
	}
}

static void write_stack(struct out *out, const struct profile *profile, const struct thread *thread)
{
	struct step steps[STEP_LIMIT];

	out_name_in(out, thread_text(profile, thread, FACT_COMM), &in_folded);
	for (uint32_t i = profile_thread_steps(profile, thread, steps); i--;) {
		struct label label = label_of_function(profile, steps[i]);

		out_char(out, ';');
		label_write(out, profile, label, &in_folded);
		if (label_flags(profile, label) & FUNCTION_INLINED)
			out_string(out, "_[i]");
	}
	write_kernel(out, thread_text(profile, thread, FACT_KERNEL));
	out_char(out, ' ');
}

bool threads_write_folded(struct out *out, const struct view *view, const struct profile *profile)
{
	struct tally {
		uint32_t line, threads;
	};
	struct table tallies = TABLE_OF(struct tally, threads);
	struct strings lines = { 0 };
	struct bytes text = { 0 };
	struct out draft;
	bool ok = true;

	(void)view;
	out_init(&draft, -1);
	for (uint32_t i = 0; ok && i < profile->threads.all.count; i++) {
		struct tally *tally;
		uint32_t line;

		out_into(&draft, &text);
		write_stack(&draft, profile, threads_at(&profile->threads, i));
		out_flush(&draft);
		line = text.failed ? 0
				   : strings_add_bytes(&lines, text.array.items, text.array.count);
		tally = line ? table_get(&tallies, &line) : NULL;
		ok = tally && ++tally->threads;
	}
	for (uint32_t i = 0; ok && i < tallies.count; i++) {
		const struct tally *tally = table_at(&tallies, i);

		out_string(out, strings_get(&lines, tally->line));
		out_printf(out, "%u\n", tally->threads);
	}
	table_free(&tallies);
	strings_free(&lines);
	bytes_free(&text);
	return ok;
}
