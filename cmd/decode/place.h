/* Decides which address of which file each site of a log stands for, and looks those up. */
#ifndef CMD_DECODE_PLACE_H
#define CMD_DECODE_PLACE_H

#include "cmd/decode/files.h"

struct site_place {
	struct log_file *file; /* NULL if there is nothing to add */
	uint64_t address; /* in the file */
	const struct listed_symbol *symbol; /* of a bare address */
	uint32_t question; /* among the file's answers */
};

/* Fills the zeroed PLACES, one for each site, and adds what they show to the log's boot. */
void place_sites(struct log *log, struct log_files *files, struct site_place *places);

#endif
