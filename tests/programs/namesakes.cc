// Functions and variables whose names are not fit for a probe as they are.
int total;

struct Foo {
	int len, common_pid;
	~Foo()
	{
		total += len;
	}
	int operator+(int more) const
	{
		return len + more;
	}
	int operator-(int less) const
	{
		return len - less;
	}
};

int both(Foo *a, Foo *b, int arg2)
{
	static int calls;

	calls++;
	{
		int arg2 = a->len;

		total += arg2; // the inner line
	}
	return (*a + calls) + (*b - arg2);
}

int main()
{
	Foo a = { 1, 2 }, b = { 3, 4 };

	return both(&a, &b, 5) == 0;
}
