/* Faults three calls deep, in inlined code: as a kernel module without headers, or as a program. */
#define CALLED __attribute__((noinline, noclone))

int crash_start(void);

static int *volatile nowhere;
static volatile int sink;

static inline __attribute__((always_inline)) void store(int value)
{
	sink = value;
	*nowhere = value; /* the fault */
	sink = 0;
}

CALLED static void crash_inner(int value)
{
	store(value + sink); /* the inlined call */
}

CALLED static void crash_outer(void)
{
	crash_inner(sink); /* the inner call */
	sink = 2;
}

__attribute__((section(".init.text"))) int crash_start(void)
{
	crash_outer(); /* the outer call */
	sink = 3;
	return 0;
}

int main(void)
{
	return crash_start();
}
