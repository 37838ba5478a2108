#ifndef TESTS_PROGRAMS_CHAIN_LIBRARY_H
#define TESTS_PROGRAMS_CHAIN_LIBRARY_H

#ifdef __cplusplus
extern "C" {
#endif

/* Calls back through two functions that stripping leaves without names. */
void library_enter(void (*callback)(void));
unsigned library_leaf(unsigned value);

#ifdef __cplusplus
}
#endif

#endif
