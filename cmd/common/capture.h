/* What the commands that measure share: the options TARGET and SAMPLING, and the exit status. */
#ifndef CMD_COMMON_CAPTURE_H
#define CMD_COMMON_CAPTURE_H

#include "cmd/common/options.h"
#include "event/live.h"

/* Its last line is left open, for DELAY_HELP or a newline. */
#define TARGET_HELP                                                                  \
	"Target:    -a all CPUs   -C CPUS   -p PIDS|NAME   -t TIDS   or a COMMAND\n" \
	"           --duration SECONDS"
#define DELAY_HELP "   -D MS (start late)\n"

#define SAMPLING_HELP                                                                       \
	"Sampling:  -e EVENTS (cpu-clock)   -F HZ (999)   -c PERIOD   -g call stacks\n"     \
	"           --call-graph fp|dwarf[,BYTES]   --off-cpu   -m PAGES  --max-memory N\n" \
	"           --sampler perf|poll (poll if there is no perf_event)   -r PRIORITY\n"

#define LATENCY_HELP "           --latency (the worst waits for a CPU, and what ran meanwhile)\n"

extern const struct flag target_flags[], sampling_flags[];

flag_parser flag_latency; /* struct sample_options */

/* Takes WORDS for the command to run, and refuses targets that conflict or are missing. */
void target_settle(const struct command *command, struct target *target, char **words);

/* Refuses sampling options that conflict, and describes the capture. */
struct capture_request capture_describe(const struct command *command, const struct target *target,
					const struct sample_options *sampling, uint64_t budget);

/* What is left of BUDGET beside the rings. */
uint64_t capture_budget_left(const struct live *live, uint64_t budget);

/* The exit status once WORKLOAD has stopped. If ERROR is not NULL, we failed, and it is printed. */
int capture_status(const struct target *target, const struct workload *workload,
		   const struct error *error);

#endif
