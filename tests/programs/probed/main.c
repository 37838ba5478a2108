#include "shared.h"

union number {
	long whole;
	double real;
};

enum mode {
	QUIET,
	LOUD
};

volatile int sink;

static void never_called(void);

int typed(const struct packet *const packet, union number *number, enum mode mode, char **words,
	  int (*callback)(int), void *opaque);

__attribute__((noinline)) int typed(const struct packet *const packet, union number *number,
				    enum mode mode, char **words, int (*callback)(int),
				    void *opaque)
{
	static unsigned calls;
	int total = callback(packet->length);

	/* Not a line for a probe. */
	for (int i = 0; i < total; i++) {
		long part = callback(i);

		sink = (int)(part + number->whole);
		sink = callback((int)part) + words[mode][0];
	}
	sink = (int)++calls;
	return total + (opaque != NULL);
}

static inline void never_called(void)
{
	sink = 0;
}

int main(int argc, char **argv)
{
	struct packet packet = { argc, argv[0] };
	union number number = { argc };

	if (0)
		never_called();
	sink = typed(&packet, &number, argc > 1, argv, subnet_send, argv[1]);
	sink = net_send(&packet, (size_t)argc) + tiny(argc);
	return everywhere(argc) == 1;
}
