/* What a signal is about to do to a process, and the words for it. */
#ifndef EVENT_PROCESS_FATAL_H
#define EVENT_PROCESS_FATAL_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum signal_effect {
	SIGNAL_IGNORED,
	SIGNAL_HANDLED,
	SIGNAL_STOPS,
	SIGNAL_KILLS
};

enum signal_effect signal_effect(uint32_t pid, uint32_t tid, const siginfo_t *info);

struct signal_story {
	char name[12];
	const char *cause; /* NULL if there is no more to say */
	bool has_address;
	uint64_t address;
	uint32_t sender; /* 0 unless a process sent it */
};

struct signal_story signal_story(const siginfo_t *info);

#endif
