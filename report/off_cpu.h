/* Counts the time from each switch away from a thread to the switch back, by its stack. */
#ifndef REPORT_OFF_CPU_H
#define REPORT_OFF_CPU_H

#include "report/collect.h"

/* RECORD is a sample of the event for switches, whose stack and CONTEXT have been worked out. */
void off_cpu_leave(struct collector *collector, const struct task *task,
		   const struct record *record, struct context context);

/* The same for a polled sample, whose period is the time that its thread was off the CPU. */
void off_cpu_count(struct collector *collector, const struct record *record,
		   struct context context);

/*
 * Takes note of any record. Gives the ticks that a sample stands for: 1, unless the switches show
 * that the thread ran on while the clock was late.
 */
uint64_t off_cpu_update(struct collector *collector, const struct record *record);

/* Counts the waits that are under way, up to TIME. They go on from there. */
void off_cpu_settle(struct collector *collector, uint64_t time);

#endif
