/* A kernel module without headers, which earns a warning and then counts as a hung task. */
void refcount_warn_saturate(int *count, int why);
void msleep(unsigned int milliseconds);
int stall_start(void);

static int count;

int stall_start(void)
{
	refcount_warn_saturate(&count, 1); /* the warning */
	msleep(4000); /* the hang */
	return 0;
}
