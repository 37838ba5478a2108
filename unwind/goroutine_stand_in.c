/* The board edition does not unwind Go. */
#include "unwind/goroutine.h"

bool goroutine_resume(struct cursor *cursor, memory_viewer *view, void *context)
{
	(void)cursor;
	(void)view;
	(void)context;
	return false;
}
