#include "shared.h"

/* With 7, the linker can fold the twins. */
#ifndef SECOND_ADDEND
#define SECOND_ADDEND 8
#endif

APART int second_twin(int value)
{
	return inner(value) + SECOND_ADDEND;
}

int across(int value)
{
	return middle(value) + from_header(value);
}

#ifdef __cplusplus
int space::counter::add(int value)
{
	total += middle(value);
	return scaled<3>();
}

APART int with_methods(int value)
{
	struct local {
		static APART int method(int number)
		{
			return middle(number);
		}
	};
	auto lambda = [value](int number) APART { return inner(number) + value; };

	return local::method(value) + lambda(sink);
}
#endif
