/* What `run` and `top` share: their options, and the start of a capture into a collector. */
#ifndef CMD_COMMON_PROFILING_H
#define CMD_COMMON_PROFILING_H

#include "cmd/common/capture.h"
#include "cmd/common/present.h"

struct capture_options {
	struct target target;
	struct sample_options sampling;
	struct presentation presentation;
	struct search_paths paths;
	uint64_t budget;
	uint64_t interval; /* nanoseconds; 0 for one profile of it all */
	uint64_t above; /* millionths of one CPU */
	uint64_t keep; /* how many windows the output holds; 0 for all */
};

/* OWN are the command's other flags, which also go into OPTIONS. Gives the words that follow. */
char **capture_parse(const struct command *command, int argc, char **argv, const struct flag *own,
		     struct capture_options *options);

/* Refuses options that conflict, and fills in what was left unsaid. */
struct capture_request capture_settle(const struct command *command,
				      struct capture_options *options, char **words);

/* Starts sampling into SINK. live_close() and collector_free() are due even on failure. */
bool capture_begin(struct live *live, const struct capture_request *request,
		   struct collector *collector, struct record_sink sink,
		   const struct capture_options *options, struct error *error);

#endif
