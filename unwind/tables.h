/* Finds the rule for an address in one file, by the best method that the code there offers. */
#ifndef UNWIND_TABLES_H
#define UNWIND_TABLES_H

#include "arch/frames.h"
#include "dwarf/cfi.h"
#include "elf/debug.h"
#include "elf/go/go.h"

struct tables {
	const struct dsos *dsos;
	const struct dso *dso;
	struct image image; /* closed if the file could not be found */
	struct cfi eh_frame, debug_frame;
	struct go_table go;
	struct span exidx;
	uint32_t exidx_start;
	struct debug_file *debug; /* that .debug_frame is from */
	bool sought_debug_frame;
	uint64_t entry; /* where the program starts; 0 if it is none */
};

/* What is known about one point in a file. */
struct finding {
	struct frame_rule rule;
	bool has_rule;
	uint8_t go_caller; /* an enum go_caller */
	bool follows_call; /* only looked at for a guess */
};

/* If the DSO's file cannot be found, the tables are empty. */
void tables_open(struct tables *tables, const struct dsos *dsos, struct dso *dso);
void tables_close(struct tables *tables);

/* The point's address is an offset in the file. A rule's expressions last as long as TABLES. */
void tables_find(struct tables *tables, const struct arch *arch, struct code_point point,
		 bool is_guess, struct finding *finding);

/* The entry of .eh_frame or .debug_frame for ADDRESS, which is the linker's. */
bool tables_find_entry(struct tables *tables, uint64_t address, struct cfi_entry *entry);

/* The expression at OFFSET from a rule of these tables. */
struct reader tables_expression(const struct tables *tables, const struct frame_rule *rule,
				int32_t offset);

#endif
