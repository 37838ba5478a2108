/* What the commands that show a profile share: the VIEW options, and writing the result. */
#ifndef CMD_COMMON_PRESENT_H
#define CMD_COMMON_PRESENT_H

#include "cmd/common/options.h"
#include "cmd/common/output.h"
#include "cmd/common/words.h"
#include "report/collect.h"
#include "report/format/formats.h"

/* Several parts of a command's help. */
/* clang-format off */
#define VIEW_HELP                                                                            \
	"View:      -s KEYS (", key_help, ")\n"                                           \
	"           -n   --inline   --no-children   --percent-limit N   -q   -o FILE\n"      \
	"           --tree graph|flat|none,PERCENT,caller|callee,function|address|srcline\n" \
	"           --format ", format_names, "  --serial  --max-bytes SIZE\n"               \
	"           --field-separator SEP   --full-source-path\n"
/* clang-format on */

#define FILTER_HELP "Filters:   --comms LIST   --dsos LIST   --symbols LIST\n"

/* Further filters, for a recorded file. */
#define FILE_FILTER_HELP \
	"           --pid LIST   --tid LIST   --cpu LIST   --time FROM,TO (seconds or %)\n"

struct presentation {
	struct view view;
	const char *path; /* of the output */
	const char *format_name; /* NULL unless --format was given */
	bool wants_table; /* --stdio */
	struct choices choices;
};

extern const struct flag view_flags[]; /* into struct presentation */
extern const struct flag filter_flags[]; /* into struct view */

flag_parser flag_percent; /* uint64_t, to millionths */

struct presentation presentation_default(void);

/* Refuses options that conflict, and fills in what was left unsaid. */
void presentation_settle(const struct command *command, struct presentation *presentation);

/*
 * For a command that reads a file: WHAT, an option or the command, needs source lines. In an
 * edition without them, ends the program with a usage error that names the way through the host.
 */
void require_lines(const struct command *command, const char *what);

/* True if the result is for a program to read, and goes to stdout. */
bool presentation_needs_stdout(const struct presentation *presentation);

/* Names the collected profile, writes it, and says what would improve it. */
bool present(struct collector *collector, struct output *output, struct error *error);

/* present() as the `show` of a input_file_job. */
bool present_job(struct collector *collector, void *context, struct output *output,
		 struct error *error);

#endif
