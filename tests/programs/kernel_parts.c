/* With oops.c, what makes a file pass for a kernel. It is compiled twice, with PART 1 and 2. */
static volatile int sink;

#if PART == 1
const char linux_banner[] = "Linux version 6.1.0-test (who@where) (cc) #7 SMP Monday\n";

static __attribute__((used)) void twin(void)
{
	sink = 1;
}

static __attribute__((used)) void namesake(void)
{
	sink = 2;
}

_Noreturn void panic(void);

__attribute__((noinline)) _Noreturn void panic(void)
{
	for (;;)
		sink++;
}

static __attribute__((used)) void ends_in_call(void)
{
	panic();
}

static __attribute__((used)) void follows_call(void)
{
	sink = 3;
}

static __attribute__((used)) void el1h_64_irq(void)
{
	sink = 4;
}
#else
static __attribute__((used)) void twin(void)
{
	sink = 5;
}

static __attribute__((used)) void namesake(void)
{
	for (int i = 0; i < 1000; i++)
		sink = sink * sink + i;
}

#ifdef KASLR
static __attribute__((used)) void kaslr_early_init(void)
{
	sink = 6;
}
#endif
#endif
