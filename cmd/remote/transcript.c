#include "cmd/remote/transcript.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"

enum {
	XON = 0x11,
	XOFF = 0x13,
	CONVINCING_ECHO = 4 /* characters in a row; other text often has one that fits */
};

/* False if the host decides for itself whether the board's WARNING holds. May shorten it. */
static bool keep_warning(char *warning)
{
	static const char *const judged_here[] = {
		"% of samples have no ",
		": lines or inlined calls are missing",
		"% of stacks are deeper than their copy",
		"% of samples are left out",
	};
	char *hint = strstr(warning, "; ");

	for (size_t i = 0; i < ARRAY_SIZE(judged_here); i++)
		if (strstr(warning, judged_here[i]))
			return false;
	/* No file on the host makes up for what the board lacked as it followed the stacks. */
	if (hint && (strstr(hint, "--symfs") || strstr(hint, "--debug-dir")))
		*hint = '\0';
	return true;
}

/* prof gives its advice after the frame, when the profiled command has ended. */
static void relay_line(struct transcript *transcript)
{
	struct out out;

	if (transcript->host_advises && transcript->frames.frames.count &&
	    starts_with(transcript->line, "prof: ") && !keep_warning(transcript->line))
		return;
	out_init(&out, STDERR_FILENO);
	out_name(&out, transcript->line);
	out_char(&out, '\n');
	out_flush(&out);
}

static enum lookout_mode mode_for_command(const struct transcript *transcript)
{
	if (!transcript->is_capture || transcript->status != NO_STATUS)
		return LOOK_TYPING;
	if (!transcript->is_talkative)
		return LOOK_PROF;
	/* The announcement went through the same terminal as the command's output will. */
	return transcript->overwrites ? LOOK_UNMARKED : LOOK_MARKED;
}

static void take_announcement(struct transcript *transcript, const char *text)
{
	bool is_answer = skip_prefix(&text, "=");
	uint64_t number;

	if (!scan_decimal(&text, &number) || *text != ':')
		return;
	transcript->started = true;
	if (is_answer)
		transcript->answer = number;
	else if (number < STARTED)
		transcript->status = (int32_t)number;
	transcript->lookout.mode = mode_for_command(transcript);
	lookout_dismiss(&transcript->lookout);
}

static void take_line(struct transcript *transcript)
{
	const char *line = transcript->line, *at = strrchr(line, '@');
	bool is_foreign = transcript->lookout.sign && transcript->lookout.mode != LOOK_UNMARKED;
	uint64_t serial;
	bool ours = at && ++at && scan_hex(&at, &serial) && serial == transcript->serial;

	if (ours && skip_prefix(&at, ":"))
		take_announcement(transcript, at);
	transcript->in_frame |= strstr(line, SERIAL_TITLE) || strstr(line, SERIAL_MARK);
	if (transcript->is_capture && transcript->started && transcript->status == NO_STATUS &&
	    !ours && !transcript->in_frame && transcript->length && !is_foreign)
		relay_line(transcript);
	transcript->in_frame &= !strstr(line, SERIAL_END);
}

/* A kernel message is no echo, and the line that it broke into goes on after it. */
static void drop_kernel_message(struct transcript *transcript)
{
	char *stamp = strrchr(transcript->line, '[');

	if (!stamp || !is_kernel_stamp(stamp))
		return;
	*stamp = '\0';
	transcript->length = (uint32_t)(stamp - transcript->line);
	transcript->echo.awaited = transcript->echo_at_bracket.awaited;
	transcript->echo.doubt = transcript->echo_at_bracket.doubt;
	transcript->in_message = true;
}

static void match_echo(struct echo *echo, char c)
{
	if (echo->awaited != echo->typed_end && c == *echo->awaited) {
		echo->awaited++;
		echo->doubt -= echo->doubt > 0;
	} else if (c != '\r') {
		echo->doubt = CONVINCING_ECHO;
	}
}

static void take_char(struct transcript *transcript, char c)
{
	if (c == XON || c == XOFF) {
		transcript->is_full = c == XOFF;
		return;
	}
	if (transcript->in_message) {
		transcript->in_message = c != '\n';
		return;
	}
	if (c == '[')
		transcript->echo_at_bracket = transcript->echo;
	match_echo(&transcript->echo, c);
	if (c == '\n' || transcript->length == sizeof(transcript->line) - 1) {
		take_line(transcript);
		transcript->length = 0;
	}
	if (transcript->overwrites && c != '\r' && !strchr(transcript->line, '@'))
		transcript->length = 0;
	transcript->overwrites = c == '\r';
	if (c && c != '\n' && c != '\r')
		transcript->line[transcript->length++] = (char)(c == '\t' ? ' ' : c);
	transcript->line[transcript->length] = '\0';
	if (c == ']')
		drop_kernel_message(transcript);
}

void transcript_begin(struct transcript *transcript)
{
	transcript->serial++;
	transcript->started = transcript->in_frame = transcript->is_full = false;
	transcript->status = NO_STATUS;
	transcript->answer = 0;
}

/* One byte at a time, since a sign stands only if no line of a frame comes after it. */
void transcript_feed(struct transcript *transcript, struct span bytes)
{
	for (struct reader in = reader_of(bytes, false); reader_left(&in);) {
		uint32_t frame_lines = transcript->frames.lines.count;
		uint8_t byte = read_u8(&in);

		if (transcript->is_capture)
			serial_feed(&transcript->frames, (struct span){ &byte, 1 });
		if (transcript->frames.lines.count != frame_lines)
			lookout_dismiss(&transcript->lookout);
		lookout_feed(&transcript->lookout, (char)byte);
		take_char(transcript, (char)byte);
	}
}
