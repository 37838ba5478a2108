/* The board edition links lines_stand_in.c in the place of this file and lines.c. */
#include "elf/lines.h"

const bool lines_available = true;
