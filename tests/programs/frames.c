/* Functions with every shape of frame. They are compiled and analysed, never run. */
__attribute__((noreturn)) void die(int status);
int use(void *data, int number);
double scale(double number);

int leaf_for_ever(volatile int *counter)
{
	for (;;)
		++*counter;
}

int main_loop(void)
{
	char buffer[100];

	for (int i = 0;; i++)
		use(buffer, i);
}

void starter(int (*function)(int), int number)
{
	use(0, number);
	die(function(number));
}

int large(int number)
{
	char buffer[70000];

	return use(buffer, number) + 1;
}

void large_for_ever(int number)
{
	char buffer[9000];

	for (;;)
		use(buffer, number);
}

int variable(int size)
{
	return use(__builtin_alloca(size), size) + 1;
}

void variable_for_ever(int size)
{
	for (;;)
		use(size > 9 ? __builtin_alloca(size) : 0, size);
}

int variadic(int count, ...)
{
	__builtin_va_list list;

	__builtin_va_start(list, count);
	count = use(&list, count);
	__builtin_va_end(list);
	return count;
}

double floating(double a, double b)
{
	return scale(a) * scale(b) + a * b;
}

int early_exit(int *data, int number)
{
	if (!data)
		return -1;
	if (number < 0)
		die(number);
	return use(data, use(data, number));
}

int interpreter(const unsigned char *code, int value)
{
	for (;;)
		switch (*code++) {
		case 0:
			value += 3;
			break;
		case 1:
			value ^= *code++;
			break;
		case 2:
			value = use(0, value);
			break;
		case 3:
			value *= value;
			break;
		case 4:
			code += value;
			break;
		case 5:
			return value;
		default:
			__builtin_unreachable();
		}
}
