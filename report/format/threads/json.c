/* One line of JSON; docs/json.md describes it. */
#include "base/text.h"
#include "report/format/threads/threads.h"

/* An empty TEXT is one that is not known. */
static void write_text(struct out *out, const char *text)
{
	out_string(out, *text ? "\"" : "null");
	out_name_in(out, text, &in_json);
	out_repeat(out, '"', *text != 0);
}

static void write_number(struct out *out, uint32_t number)
{
	if (number)
		out_number(out, number, 10, 0);
	else
		out_string(out, "null");
}

static void write_words(struct out *out, const char *list)
{
	char word[KERNEL_NAME_LIMIT];

	out_char(out, '[');
	for (uint32_t i = 0; *list; list = skip_blanks(list), i++) {
		word_next(&list, word, sizeof(word));
		out_repeat(out, ',', i > 0);
		write_text(out, word);
	}
	out_char(out, ']');
}

static void write_step(struct out *out, const struct profile *profile, struct step step)
{
	struct label label = label_of_function(profile, step);
	uint32_t number = label_line(profile, step);
	struct source_line source =
		number ? *profile_source(profile, number) : (struct source_line){ 0 };

	out_string(out, "{\"symbol\":");
	write_text(out, label_name(profile, label));
	out_string(out, ",\"dso\":");
	write_text(out, label_object(profile, label));
	out_printf(out,
		   step.location < MARKER_COUNT ? ",\"offset\":null" : ",\"offset\":\"0x%llx\"",
		   (unsigned long long)profile_location(profile, step.location)->offset);
	out_string(out, ",\"file\":");
	write_text(out, profile_string(profile, source.file));
	out_string(out, ",\"line\":");
	write_number(out, source.line);
	out_printf(out, ",\"inlined\":%s}",
		   label_flags(profile, label) & FUNCTION_INLINED ? "true" : "false");
}

static void write_thread(struct out *out, const struct profile *profile,
			 const struct thread *thread)
{
	struct step steps[STEP_LIMIT];
	uint32_t depth = profile_thread_steps(profile, thread, steps);

	for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
		out_printf(out, "%c\"%s\":", fact ? ',' : '{', fact_kinds[fact].name);
		if (fact == FACT_KERNEL)
			write_words(out, thread_text(profile, thread, fact));
		else if (fact == FACT_OWNER_GONE)
			out_string(out, thread->facts[fact] ? "true" : "false");
		else if (fact_kinds[fact].is_text)
			write_text(out, thread_text(profile, thread, fact));
		else
			write_number(out, thread->facts[fact]);
	}
	out_string(out, ",\"frames\":[");
	for (uint32_t i = 0; i < depth; i++) {
		out_repeat(out, ',', i > 0);
		write_step(out, profile, steps[i]);
	}
	out_string(out, "]}");
}

static void write_cycle(struct out *out, const struct threads *threads, const struct thread *first)
{
	const struct thread *thread = first;

	do {
		out_printf(out, "%c%u", thread == first ? '[' : ',', thread->facts[FACT_TID]);
		thread = threads_owner(threads, thread);
	} while (thread != first);
	out_char(out, ']');
}

bool threads_write_json(struct out *out, const struct view *view, const struct profile *profile)
{
	const struct threads *threads = &profile->threads;

	(void)view;
	out_string(out, "{\"version\":1,\"threads\":[");
	for (uint32_t i = 0; i < threads->all.count; i++) {
		out_repeat(out, ',', i > 0);
		write_thread(out, profile, threads_at(threads, i));
	}
	out_string(out, "],\"deadlocks\":[");
	for (uint32_t i = 0, written = 0; i < threads->all.count; i++) {
		if (threads_at(threads, i)->cycle != i + 1)
			continue;
		out_repeat(out, ',', written++ > 0);
		write_cycle(out, threads, threads_at(threads, i));
	}
	out_string(out, "]}\n");
	return true;
}
