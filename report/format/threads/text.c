/* First the signal and any deadlocks, then a paragraph for each set of threads that are alike. */
#include <string.h>

#include "base/text.h"
#include "report/format/threads/threads.h"

enum {
	LONGEST_PERIOD = 8, /* of a recursion that is folded */
	FEWEST_REPEATS = 3
};

struct page {
	struct out *out;
	const struct view *view;
	const struct profile *profile;
};

/* Writes a fact, if it is known, between two pieces of text. */
static void write_fact(const struct page *page, const struct thread *thread, const char *before,
		       enum fact fact, const char *after)
{
	if (!thread->facts[fact])
		return;
	out_string(page->out, before);
	if (fact_kinds[fact].is_text)
		out_name(page->out, thread_text(page->profile, thread, fact));
	else
		out_number(page->out, thread->facts[fact], 10, 0);
	out_string(page->out, after);
}

static void write_thread(const struct page *page, const char *before, const struct thread *thread)
{
	write_fact(page, thread, before, FACT_TID, "");
	write_fact(page, thread, " (", FACT_COMM, ")");
}

static void write_signal(const struct page *page, const struct thread *thread)
{
	write_fact(page, thread, "Fatal signal: ", FACT_SIGNAL, "");
	write_fact(page, thread, " (", FACT_CAUSE, ")");
	write_fact(page, thread, " at address ", FACT_ADDRESS, "");
	write_fact(page, thread, " from process ", FACT_SENDER, "");
	write_thread(page, " in thread ", thread);
	out_string(page->out, "\n\n");
}

static void write_cycle(const struct page *page, const struct thread *first)
{
	const struct thread *thread = first;

	write_thread(page, "Deadlock: thread ", first);
	do {
		const char *before = thread == first ? " waits for " : ", which waits for ";

		thread = threads_owner(&page->profile->threads, thread);
		write_thread(page, before, thread);
	} while (thread != first);
	out_string(page->out, "\n\n");
}

static const char *state_in_words(char state)
{
	static const char letters[] = "RSDTtZI";
	static const char *const words[] = { " (running)",
					     " (sleeping)",
					     " (uninterruptible)",
					     " (stopped)",
					     " (traced)",
					     " (exited)",
					     " (idle)",
					     "" };

	return words[strchrnul(letters, state) - letters];
}

static void write_state(const struct page *page, const struct thread *thread)
{
	const struct thread *owner = threads_owner(&page->profile->threads, thread);

	write_fact(page, thread, "  ", FACT_STATE,
		   state_in_words(*thread_text(page->profile, thread, FACT_STATE)));
	write_fact(page, thread, " in ", FACT_CALL, "");
	write_fact(page, thread, ", for mutex ", FACT_MUTEX, "");
	write_fact(page, thread, " held by ", FACT_OWNER,
		   thread->facts[FACT_OWNER_GONE] ? ", which has exited" : "");
	if (owner)
		write_fact(page, owner, " (", FACT_COMM, ")");
	out_char(page->out, '\n');
}

static void write_step(const struct page *page, const struct thread *thread, struct step step)
{
	const struct profile *profile = page->profile;
	struct label label = label_of_function(profile, step);
	uint32_t source = label_line(profile, step);
	struct out *out = page->out;

	out_string(out, step.location < MARKER_COUNT ? "    " : "    [.] ");
	label_write(out, profile, label, &in_text);
	if (label_flags(profile, label) & FUNCTION_INLINED)
		out_string(out, " (inlined)");
	if (source) {
		out_string(out, " at ");
		label_write_line(out, profile, source, page->view->full_paths, &in_text);
	}
	if (step.location == MARKER_PRUNED) {
		write_fact(page, thread, " ", FACT_OMITTED, " frames");
	} else if (step.location == MARKER_CUT) {
		write_fact(page, thread, " ", FACT_WHY_CUT, "");
	} else if (*label_name(profile, label)) {
		out_string(out, " in ");
		out_name(out, label_object(profile, label));
	}
	out_char(out, '\n');
}

/* How many more times the PERIOD steps before AT follow there. */
static uint32_t count_repeats(const struct step *steps, uint32_t depth, uint32_t at,
			      uint32_t period)
{
	uint32_t end = at;

	while (end < depth && !memcmp(&steps[end], &steps[end - period], sizeof(*steps)))
		end++;
	return (end - at) / period;
}

static void write_stack(const struct page *page, const struct thread *thread)
{
	const char *rest = thread_text(page->profile, thread, FACT_KERNEL);
	struct step steps[STEP_LIMIT];
	uint32_t depth = profile_thread_steps(page->profile, thread, steps);
	char name[KERNEL_NAME_LIMIT];

	for (; *rest; rest = skip_blanks(rest)) {
		word_next(&rest, name, sizeof(name));
		out_string(page->out, "    [k] ");
		out_name(page->out, name);
		out_char(page->out, '\n');
	}
	for (uint32_t at = 0, plain = 0; at < depth;) {
		write_step(page, thread, steps[at++]);
		plain++;
		for (uint32_t period = 1; period <= MIN(plain, LONGEST_PERIOD); period++) {
			uint32_t repeats = count_repeats(steps, depth, at, period);

			if (repeats < FEWEST_REPEATS)
				continue;
			out_printf(page->out, "    ... the last %u again, %u times\n", period,
				   repeats);
			at += repeats * period;
			plain = 0;
		}
	}
}

static void write_group(const struct page *page, const struct thread *first)
{
	for (const struct thread *thread = first;;
	     thread = threads_at(&page->profile->threads, thread->next_alike - 1)) {
		write_thread(page, "Thread ", thread);
		write_fact(page, thread, " of process ", FACT_PID, "");
		write_fact(page, thread, " (", FACT_PROCESS, ")");
		out_char(page->out, '\n');
		if (!thread->next_alike)
			break;
	}
	write_state(page, first);
	write_stack(page, first);
}

bool threads_write_text(struct out *out, const struct view *view, const struct profile *profile)
{
	const struct threads *threads = &profile->threads;
	const struct page page = { out, view, profile };

	for (uint32_t i = 0; i < threads->all.count; i++) {
		const struct thread *thread = threads_at(threads, i);

		if (thread->facts[FACT_SIGNAL])
			write_signal(&page, thread);
		if (thread->cycle == i + 1)
			write_cycle(&page, thread);
	}
	for (uint32_t i = 0; i < threads->all.count; i++) {
		if (threads_at(threads, i)->follows_alike)
			continue;
		out_repeat(out, '\n', i > 0);
		write_group(&page, threads_at(threads, i));
	}
	return true;
}
