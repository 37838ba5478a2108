#include "shared.h"

volatile int sink;

#ifdef WITH_UNUSED
#define FOUR(code) code code code code

/* Once it is discarded, its addresses count from zero and reach past the code that stays. */
int unused(int value)
{
	FOUR(FOUR(FOUR(FOUR(FOUR(value += inner(value);)))))
	return value;
}
#endif

APART int first_twin(int value)
{
	return inner(value) + 7;
}

static APART __attribute__((cold)) void complain(int value)
{
	sink = -value;
}

/* The tail that both branches share belongs to no line. */
static APART int branches(int value)
{
	if (value & 1) {
		sink = 1;
		sink = from_header(3);
	} else {
		sink = 2;
		sink = from_header(4);
	}
	if (sink == 99)
		complain(middle(value));
	return sink;
}

int main(void)
{
	int sum = middle(sink) + across(sink);

#ifdef __cplusplus
	space::counter counter = { sum };

	sum += counter.add(sink) + with_methods(sum);
#endif
	return branches(sum) + first_twin(sum) + second_twin(sink);
}
