/*
 * The file goes in pieces, each read up to a line "#" and checked before it is appended to
 * PATH.n. So that file is always the start of what is being sent, and a later run can go on from
 * it.
 */
#include "cmd/remote/send.h"

#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "cmd/remote/md5.h"
#include "event/process/signals.h"

#define STALL (2 * NS_PER_SECOND) /* a busy board can be silent for this long */
#define FIRST_LOG_LINE (2 * NS_PER_SECOND)
#define LOG_PAUSE (5 * NS_PER_SECOND)
#define READ_LINES "while read -r l&&[ \"${l%%#}\" = \"$l\" ];do "
#define EMPTY_GZIP "\\37\\213\\10\\0\\0\\0\\0\\0\\0\\3\\3\\0\\0\\0\\0\\0\\0\\0\\0\\0"
#define REMOVE_ALL "rm -f \"$f\".[nptu]"

enum {
	WINDOWS_PER_PIECE = 48,
	SMALLEST_PIECE = 768,
	LINE_BYTES = 192,
	FIRST_WINDOW = 1024,
	WIDEST_WINDOW = 2048, /* half of what a terminal holds */
	FAILURE_LIMIT = 12, /* in a row */
	GZIP_WINDOW = 15 + 16,
	NO_MD5SUM = 4,
	NO_ROOM = 5
};

/* How a piece gets into $f.p. These are also the statuses by which the board tells. */
enum method {
	BY_SED = 1,
	BY_READ, /* with system calls for each character, which a slow board cannot keep up with */
	BY_PRINTF
};

static const char *const receivers[] = {
	[BY_SED] = "sed -n '/#/q;p'>\"$f.t\";base64 -d<\"$f.t\">\"$f.p\"",
	[BY_READ] = READ_LINES "echo $l;done>\"$f.t\";base64 -d<\"$f.t\">\"$f.p\"",
	[BY_PRINTF] = READ_LINES "printf \"$l\";done>\"$f.p\"",
};

struct transfer {
	struct shell *shell;
	const char *path;
	char file[COMMAND_LIMIT]; /* sets $f to the file's path */
	char sum[MD5_TEXT]; /* of the file */
	enum method method;
	uint32_t window; /* shrinks after a damaged piece, and grows back slowly */

	struct span stream; /* the file, compressed or not */
	size_t done; /* how much of that the board has */
	size_t piece_size, text_size; /* of the piece that is on its way, and of it as typed */
	struct progress progress;
	uint64_t log_due; /* when to print a line of progress; never on a terminal */
};

/* What is left as it is does nothing much if the line reaches a prompt. */
static void add_escaped(struct bytes *text, uint8_t byte)
{
	char escape[8];

	if (byte > '9' && byte <= 'z' && !strchr("\\;<>`", byte)) {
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

static bool show_progress(void *context, size_t echoed)
{
	struct transfer *transfer = context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC), total = transfer->stream.size;
	uint64_t done = transfer->done +
			(uint64_t)transfer->piece_size * echoed / MAX(transfer->text_size, 1);

	progress_update(&transfer->progress, done, total);
	if (now >= transfer->log_due) {
		transfer->log_due = now + LOG_PAUSE;
		warn("sending: %u%% of %u KiB", (uint32_t)(100 * done / total),
		     (uint32_t)((total + 1023) / 1024));
	}
	return !signals_stop_request();
}

static void type_piece(struct transfer *transfer, struct span piece)
{
	struct bytes text = { 0 };

	for (size_t i = 0; i < piece.size; i += LINE_BYTES)
		encode_line(&text, span_part(piece, i, MIN(piece.size - i, LINE_BYTES)),
			    transfer->method != BY_PRINTF);
	transfer->piece_size = piece.size;
	transfer->text_size = text.array.count;
	shell_type(transfer->shell,
		   &(struct typing){ text.array.items, text.array.count, transfer->window, STALL,
				     show_progress, transfer });
	bytes_free(&text);
}

static bool send_piece(struct transfer *transfer, struct span piece, struct error *error)
{
	const struct typing end = { END_OF_LINES, strlen(END_OF_LINES), 4, STALL, NULL, NULL };
	char command[2 * COMMAND_LIMIT], sum[MD5_TEXT];
	struct shell *shell = transfer->shell;

	text_format(command, sizeof(command),
		    "%s;%s;case $(md5sum<\"$f.p\") in %s*)cat \"$f.p\">>\"$f.n\";;"
		    "*)false;esac",
		    transfer->file, receivers[transfer->method], md5_text(piece, sum));
	if (!shell_start(shell, command, error))
		return false;
	type_piece(transfer, piece);
	for (uint32_t tries = 0; tries < 5; tries++) {
		shell_type(shell, &end);
		if (shell_wait(shell, STALL))
			return true;
	}
	return shell_explain(shell, error);
}

/* Runs SCRIPT with $f set. */
static bool run(struct transfer *transfer, const char *script, struct error *error)
{
	char command[2 * COMMAND_LIMIT];

	text_format(command, sizeof(command), "%s;(%s)", transfer->file, script);
	return shell_run(transfer->shell, command, error);
}

static bool succeeded(const struct transfer *transfer)
{
	return !transfer->shell->heard.status;
}

static bool send_pieces(struct transfer *transfer, struct error *error)
{
	for (uint32_t failures = 0; transfer->done < transfer->stream.size;) {
		struct span piece =
			span_part(transfer->stream, transfer->done,
				  MIN(transfer->stream.size - transfer->done,
				      MAX(transfer->window * WINDOWS_PER_PIECE, SMALLEST_PIECE)));

		if (signals_stop_request())
			return run(transfer, "rm -f \"$f\".[pt]", error) &&
			       fail(error, "interrupted while sending; the same command goes on "
					   "from there");
		if (!send_piece(transfer, piece, error))
			return false;
		if (succeeded(transfer)) {
			transfer->done += piece.size;
			failures = 0;
			transfer->window =
				MIN(transfer->window + transfer->window / 4 + 1, WIDEST_WINDOW);
			continue;
		}
		/* What has arrived may be what fills the file system. */
		if (++failures == FAILURE_LIMIT)
			return run(transfer, REMOVE_ALL, error) &&
			       fail(error, "the copy keeps arriving damaged; check that the board "
					   "has room for it, or lower --baud");
		transfer->window = MAX(transfer->window / 4, 2);
	}
	return true;
}

/* Keeps the LEFT bytes of an earlier run if they are the start of the stream. */
static bool resume(struct transfer *transfer, uint64_t left, struct error *error)
{
	char script[COMMAND_LIMIT], sum[MD5_TEXT];

	transfer->done = (size_t)MIN(left, transfer->stream.size);
	text_format(script, sizeof(script),
		    "case $(md5sum<\"$f.n\") in %s*);;*)true>\"$f.n\";false;esac",
		    md5_text(span_part(transfer->stream, 0, transfer->done), sum));
	if (!run(transfer, script, error))
		return false;
	if (!succeeded(transfer))
		transfer->done = 0;
	if (transfer->done)
		warn("sending: %u%% is there from an earlier run",
		     (uint32_t)(100ULL * transfer->done / transfer->stream.size));
	return true;
}

/* Sends STREAM, of which the command UNPACK makes $f.u. The status says if that was the file. */
static bool send_stream(struct transfer *transfer, struct span stream, const char *unpack,
			uint64_t left, struct error *error)
{
	char script[COMMAND_LIMIT];
	bool ok;

	transfer->stream = stream;
	transfer->progress.step = "sending";
	transfer->log_due =
		isatty(STDERR_FILENO) ? UINT64_MAX : clock_ns(CLOCK_MONOTONIC) + FIRST_LOG_LINE;
	ok = resume(transfer, left, error) && send_pieces(transfer, error);
	progress_end(&transfer->progress);
	text_format(
		script, sizeof(script),
		"rm -f \"$f\".[pt];%s\"$f.u\";case $(md5sum<\"$f.u\") in %s*)chmod +x \"$f.u\"&&"
		"mv \"$f.u\" \"$f\";;*)false;esac;s=$?;" REMOVE_ALL ";exit $s",
		unpack, transfer->sum);
	return ok && run(transfer, script, error);
}

/* Leaves PACKED empty unless it comes out smaller. */
static void pack(struct span contents, struct bytes *packed)
{
	z_stream stream = { .next_in = contents.data, .avail_in = (uInt)contents.size };

	bytes_zeros(packed, contents.size);
	stream.next_out = packed->array.items;
	stream.avail_out = packed->array.count;
	packed->array.count = 0;
	if (packed->failed || deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
					   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return;
	if (deflate(&stream, Z_FINISH) == Z_STREAM_END)
		packed->array.count = (uint32_t)stream.total_out;
	deflateEnd(&stream);
}

/* Sets *FOUND to a command that unpacks gzip on the board, or to NULL. */
static bool find_unpacker(struct transfer *transfer, const char **found, struct error *error)
{
	static const char *const unpackers[] = { "gunzip", "zcat", "gzip -d" };
	char script[COMMAND_LIMIT];

	*found = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(unpackers) && !*found; i++) {
		text_format(script, sizeof(script), "printf '%s'|%s", EMPTY_GZIP, unpackers[i]);
		if (!run(transfer, script, error))
			return false;
		*found = succeeded(transfer) ? unpackers[i] : NULL;
	}
	return true;
}

static bool copy(struct transfer *transfer, struct span contents, uint64_t left,
		 struct error *error)
{
	struct bytes packed = { 0 };
	const char *unpacker = NULL;
	char unpack[32];
	bool ok;

	pack(contents, &packed);
	ok = !packed.array.count || find_unpacker(transfer, &unpacker, error);
	if (ok && unpacker) {
		text_format(unpack, sizeof(unpack), "%s<\"$f.n\">", unpacker);
		ok = send_stream(transfer, bytes_span(&packed), unpack, left, error);
	}
	bytes_free(&packed);
	if (!ok || (unpacker && succeeded(transfer)))
		return ok;
	if (unpacker)
		warn("the board could not unpack %s, which takes room for both forms; sending it "
		     "as it is",
		     transfer->path);
	return send_stream(transfer, contents, "mv \"$f.n\" ", left, error) &&
	       (succeeded(transfer) ||
		fail(error, "%s arrived damaged; check that the board has room for it",
		     transfer->path));
}

bool send_file(struct shell *shell, struct span contents, const char *path, struct error *error)
{
	struct transfer transfer = {
		.shell = shell, .path = path, .file = "f=", .window = FIRST_WINDOW
	};
	const struct transcript *heard = &shell->heard;
	char script[COMMAND_LIMIT];

	if (!shell_quote(transfer.file, path) || strlen(transfer.file) > COMMAND_LIMIT / 4)
		return fail(error, "%s: cannot be typed; choose a plainer path with --prof", path);
	text_format(script, sizeof(script),
		    "type md5sum||exit 4;case $(md5sum<\"$f\") in %s*)chmod +x \"$f\"&&exit;esac;"
		    "true>>\"$f.n\"||exit 5;a =$(wc -c<\"$f.n\");base64 -d</dev/null||exit 3;"
		    "echo|sed q&&exit 1;exit 2",
		    md5_text(contents, transfer.sum));
	if (!run(&transfer, script, error))
		return false;
	if (heard->status == NO_MD5SUM || heard->status == NO_ROOM)
		return fail(
			error,
			heard->status == NO_ROOM
				? "cannot write %s on the board; choose another path with --prof"
				: "cannot verify %s, as the board has no md5sum; copy it another way",
			path);
	transfer.method =
		heard->status == BY_SED || heard->status == BY_READ ? heard->status : BY_PRINTF;
	shell->stage = "during --send";
	return !heard->status || copy(&transfer, contents, heard->answer, error);
}
