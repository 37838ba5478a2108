/*
 * The file goes in pieces, each read by a loop in the shell and checked before it is appended.
 * The loop ends at a line "#", which does no harm if it reaches the prompt, as Ctrl-D would.
 */
#include "cmd/remote/send.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "cmd/remote/md5.h"
#include "event/process/signals.h"

#define STALL (2 * NS_PER_SECOND) /* a busy board can be silent for this long */
#define READ_LINES "while read -r l&&[ \"${l%%#}\" = \"$l\" ];do "

enum {
	WINDOWS_PER_PIECE = 96,
	SMALLEST_PIECE = 768,
	LINE_BYTES = 192,
	WIDEST_WINDOW = 512,
	FAILURE_LIMIT = 12, /* in a row */
	NO_MD5SUM = 3,
	NO_BASE64 = 4,
	NO_ROOM = 5
};

struct transfer {
	struct shell *shell;
	char file[COMMAND_LIMIT]; /* sets $f to the file's path */
	bool has_base64;
	uint32_t window; /* shrinks after a damaged piece, and grows back slowly */
};

static void add_escaped(struct bytes *text, uint8_t byte)
{
	char escape[8];

	if (byte > '9' && byte <= 'z' && byte != '\\') {
		bytes_u8(text, byte);
		return;
	}
	/* A digit is escaped too, so that a short escape cannot run on into one. */
	text_format(escape, sizeof(escape), "\\%o", byte);
	bytes_add(text, escape, strlen(escape));
}

static void encode_line(struct bytes *text, struct span line, bool base64)
{
	char digits[4];

	for (size_t i = 0; i < line.size; i += base64 ? 3 : 1)
		if (base64)
			bytes_add(text,
				  base64_group(span_part(line, i, MIN(line.size - i, 3)), digits),
				  4);
		else
			add_escaped(text, line.data[i]);
	bytes_u8(text, '\n');
}

static void type_piece(struct transfer *transfer, struct span piece)
{
	struct bytes text = { 0 };

	for (size_t i = 0; i < piece.size; i += LINE_BYTES)
		encode_line(&text, span_part(piece, i, MIN(piece.size - i, LINE_BYTES)),
			    transfer->has_base64);
	shell_type(transfer->shell, text.array.items, text.array.count, transfer->window, STALL);
	bytes_free(&text);
}

static bool send_piece(struct transfer *transfer, struct span piece, struct error *error)
{
	char command[2 * COMMAND_LIMIT], sum[MD5_TEXT];
	struct shell *shell = transfer->shell;

	text_format(command, sizeof(command),
		    "%s;" READ_LINES "%s;case $(md5sum<\"$f.p\") in %s*)cat \"$f.p\">>\"$f.n\";;"
		    "*)false;esac",
		    transfer->file,
		    transfer->has_base64 ? "echo $l;done>\"$f.t\";base64 -d<\"$f.t\">\"$f.p\""
					 : "printf \"$l\";done>\"$f.p\"",
		    md5_text(piece, sum));
	if (!shell_start(shell, command, error))
		return false;
	type_piece(transfer, piece);
	for (uint32_t tries = 0; tries < 5; tries++) {
		shell_type(shell, "#\n", 2, 2, STALL);
		if (shell_wait(shell, STALL))
			return true;
	}
	return shell_silent(shell, error);
}

static bool send_pieces(struct transfer *transfer, struct span contents, struct error *error)
{
	for (size_t done = 0, failures = 0; done < contents.size;) {
		struct span piece =
			span_part(contents, done,
				  MIN(contents.size - done,
				      MAX(transfer->window * WINDOWS_PER_PIECE, SMALLEST_PIECE)));

		transfer->shell->progress.step = "sending";
		progress_update(&transfer->shell->progress, done, contents.size);
		if (signals_stop_request())
			return fail(error, "interrupted while sending");
		if (!send_piece(transfer, piece, error))
			return false;
		if (!transfer->shell->status) {
			done += piece.size;
			failures = 0;
			transfer->window =
				MIN(transfer->window + transfer->window / 4 + 1, WIDEST_WINDOW);
			continue;
		}
		if (++failures == FAILURE_LIMIT)
			return fail(error,
				    "the copy keeps arriving damaged; check that the board has "
				    "room for it, or lower --baud");
		transfer->window = MAX(transfer->window / 4, 2);
	}
	progress_end(&transfer->shell->progress);
	return true;
}

static bool run(struct transfer *transfer, const char *first, const char *sum, const char *rest,
		struct error *error)
{
	char command[2 * COMMAND_LIMIT];

	text_format(command, sizeof(command), "%s;(%s%s%s)", transfer->file, first, sum, rest);
	return shell_run(transfer->shell, command, error);
}

bool send_file(struct shell *shell, struct span contents, const char *path, struct error *error)
{
	struct transfer transfer = { shell, "f=", true, WIDEST_WINDOW };
	struct error ignored;
	char sum[MD5_TEXT];
	bool ok;

	if (!shell_quote(transfer.file, path) || strlen(transfer.file) > COMMAND_LIMIT / 4)
		return fail(error, "%s: cannot be typed; choose a plainer path with --prof", path);
	if (!run(&transfer, "type md5sum||exit 3;case $(md5sum<\"$f\") in ",
		 md5_text(contents, sum),
		 "*)chmod +x \"$f\"&&exit;esac;rm -f \"$f\".[npt];true>\"$f.n\"||exit 5;"
		 "base64 -d</dev/null&&exit 1;exit 4",
		 error))
		return false;
	if (shell->status == NO_MD5SUM || shell->status == NO_ROOM)
		return fail(
			error,
			shell->status == NO_ROOM
				? "cannot write %s on the board; choose another path with --prof"
				: "cannot verify %s, as the board has no md5sum; copy it another way",
			path);
	if (!shell->status)
		return true;
	transfer.has_base64 = shell->status != NO_BASE64;
	ok = send_pieces(&transfer, contents, error) &&
	     run(&transfer, "case $(md5sum<\"$f.n\") in ", sum,
		 "*)chmod +x \"$f.n\"&&mv \"$f.n\" \"$f\";;*)false;esac", error) &&
	     (!shell->status ||
	      fail(error, "%s arrived damaged; check that the board has room for it", path));
	run(&transfer, "rm -f \"$f\".[npt]", "", "", &ignored);
	return ok;
}
