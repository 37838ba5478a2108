/* Tries polling on a child of our own, for `prof check`. */
#ifndef EVENT_POLL_TRIAL_H
#define EVENT_POLL_TRIAL_H

/* NULL if a running thread can be stopped and read. Otherwise says what that needs. */
const char *poll_trial(void);

#endif
