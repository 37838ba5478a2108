#include "cmd/common/answers.h"

#include "base/sort.h"
#include "base/text.h"
#include "dwarf/lookup.h"
#include "elf/demangle.h"
#include "elf/symbols.h"

struct question {
	uint64_t address, shown;
	uint32_t number; /* in the order of asking */
	uint32_t first_frame, frame_count;
	uint32_t symbol; /* a string; the outermost function's name if it is not 0 */
	bool has_function, wants_symbol;
};

struct kept_frame {
	uint32_t function, file; /* strings */
	uint32_t line, discriminator;
};

void answers_ask(struct answers *answers, uint64_t shown, uint64_t address, bool valid)
{
	struct question question = { .address = valid ? address : UINT64_MAX,
				     .shown = shown,
				     .number = answers->questions.count,
				     .wants_symbol = valid };

	answers->failed |= !array_append(&answers->questions, &question, 1, sizeof(question));
}

static uint32_t keep_string(struct answers *answers, const char *text)
{
	uint32_t number = strings_add(&answers->strings, text);

	answers->failed |= !number && text && *text;
	return number;
}

static void keep_answer(void *context, uint32_t index, const struct dwarf_answer *answer)
{
	struct answers *answers = context;
	struct question *question = (struct question *)answers->questions.items + index;
	uint32_t count = answers->style.inlines ? answer->count : 1;
	const char *outermost = answer->frames[answer->count - 1].function;

	if (!array_reserve(&answers->frames, count, sizeof(struct kept_frame))) {
		answers->failed = true;
		return;
	}
	question->first_frame = answers->frames.count;
	question->frame_count = count;
	question->has_function = outermost != NULL;
	/* Compilers give no linkage name for a C++ function that is local to its file. */
	question->wants_symbol = count == answer->count &&
				 (!outermost || (!answer->is_c && !starts_with(outermost, "_Z") &&
						 !starts_with(outermost, "_R")));
	for (const struct dwarf_frame *frame = answer->frames; count--; frame++)
		((struct kept_frame *)answers->frames.items)[answers->frames.count++] =
			(struct kept_frame){ keep_string(answers, frame->function),
					     keep_string(answers, frame->file), frame->line,
					     frame->discriminator };
}

static void find_symbols(struct answers *answers, uint64_t *addresses, struct arena *arena)
{
	struct question *questions = answers->questions.items;
	struct nearest nearest;
	uint32_t count = 0;

	for (uint32_t i = 0; i < answers->questions.count; i++)
		if (questions[i].wants_symbol)
			addresses[count++] = questions[i].address;
	if (!count || (answers->failed |= !nearest_init(&nearest, addresses, count, arena)))
		return;
	symbols_find(&answers->binary->image, binary_extra_symbols(answers->binary), &nearest,
		     arena);
	for (uint32_t i = 0, next = 0; i < answers->questions.count; i++) {
		const char *name = questions[i].wants_symbol ? nearest.last[next++].name : NULL;

		if (name && (!questions[i].has_function || starts_with(name, "_Z")))
			questions[i].symbol = keep_string(answers, name);
	}
}

static void look_up(struct answers *answers)
{
	const struct question *questions = answers->questions.items;
	struct arena arena = { 0 };
	uint64_t *addresses = arena_array(&arena, answers->questions.count, sizeof(*addresses));
	struct dwarf_request request = { addresses, answers->questions.count,
					 answers->style.functions || answers->style.inlines,
					 keep_answer, answers };

	answers->failed |= !addresses;
	for (uint32_t i = 0; addresses && i < request.count; i++)
		addresses[i] = questions[i].address;
	if (addresses) {
		struct debug_file *debug = answers->binary->debug;
		enum dwarf_trouble trouble =
			go_lookup_lines(&answers->go, debug ? debug->reader : NULL, &request);

		answers->go_trouble = MAX(answers->go_trouble, trouble);
	}
	if (addresses && answers->style.functions)
		find_symbols(answers, addresses, &arena);
	arena_free(&arena);
}

static void print_frame(const struct answers *answers, struct out *out, struct kept_frame frame)
{
	const char *function = strings_get(&answers->strings, frame.function);
	const char *file = strings_get(&answers->strings, frame.file);
	const struct answer_style *style = &answers->style;
	char text[NAME_LIMIT];

	if (style->functions) {
		if (style->demangle)
			function = demangle(function, true, text);
		out_name(out, *function ? function : "??");
		out_string(out, style->pretty ? " at " : "\n");
	}
	out_name(out, !*file ? "??" : style->basenames ? base_name(file) : file);
	out_char(out, ':');
	if (frame.line)
		out_number(out, frame.line, 10, 0);
	else
		out_char(out, '?');
	if (frame.line && frame.discriminator)
		out_printf(out, " (discriminator %u)", frame.discriminator);
}

static const struct question *question_at(const struct answers *answers, uint32_t number)
{
	return (const struct question *)answers->questions.items + number;
}

static struct kept_frame frame_at(const struct answers *answers, uint32_t number, uint32_t depth)
{
	const struct question *question = question_at(answers, number);
	const struct kept_frame *frames = answers->frames.items;

	return question->frame_count ? frames[question->first_frame + depth]
				     : (struct kept_frame){ 0 };
}

uint32_t answers_depth(const struct answers *answers, uint32_t number)
{
	const struct question *question = question_at(answers, number);

	return MAX(question->frame_count, question->symbol != 0);
}

bool answers_have_line(const struct answers *answers, uint32_t number)
{
	return frame_at(answers, number, 0).file != 0;
}

void answers_print_frame(const struct answers *answers, struct out *out, uint32_t number,
			 uint32_t depth)
{
	struct kept_frame frame = frame_at(answers, number, depth);
	uint32_t symbol = question_at(answers, number)->symbol;

	if (depth + 1 == answers_depth(answers, number) && symbol)
		frame.function = symbol;
	if (depth && answers->style.pretty)
		out_string(out, " (inlined by) ");
	print_frame(answers, out, frame);
}

static void print_question(const struct answers *answers, struct out *out, uint32_t number)
{
	const struct answer_style *style = &answers->style;
	uint32_t count = answers_depth(answers, number);

	if (style->addresses)
		out_printf(out, "0x%0*llx%s", answers->binary->image.is_64 ? 16 : 8,
			   (unsigned long long)question_at(answers, number)->shown,
			   style->pretty ? ": " : "\n");
	if (!count)
		out_printf(out, "%s??:0\n",
			   !style->functions ? ""
			   : style->pretty   ? "?? "
					     : "??\n");
	for (uint32_t i = 0; i < count; i++) {
		answers_print_frame(answers, out, number, i);
		out_char(out, '\n');
	}
}

static int by_number(const void *a, const void *b, const void *context)
{
	(void)context;
	return COMPARE(((const struct question *)a)->number, ((const struct question *)b)->number);
}

void answers_look_up(struct answers *answers)
{
	struct question *questions = answers->questions.items;
	uint32_t count = answers->questions.count;
	struct error ignored;

	sort(questions, count, sizeof(*questions), sort_by_u64, NULL);
	look_up(answers);
	answers->failed |= !binary_is_intact(answers->binary, &ignored);
	sort(questions, count, sizeof(*questions), by_number, NULL);
}

void answers_clear(struct answers *answers)
{
	array_free(&answers->questions);
	array_free(&answers->frames);
	strings_free(&answers->strings);
}

void answers_print(struct answers *answers, struct out *out)
{
	answers_look_up(answers);
	for (uint32_t i = 0; i < answers->questions.count && !answers->failed; i++)
		print_question(answers, out, i);
	out_flush(out);
	answers_clear(answers);
}
