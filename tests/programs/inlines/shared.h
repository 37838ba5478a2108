/*
 * A program that holds what trips up readers of DWARF. It is both C and C++, and needs no
 * library, so that it links for any CPU. It is never run.
 */
#ifndef SHARED_H
#define SHARED_H

#define INLINE static inline __attribute__((always_inline))
#define APART __attribute__((noinline))

extern volatile int sink;

int across(int value);
int second_twin(int value);
int with_methods(int value);

/* The first code of each unit comes from this header. */
static APART int from_header(int value)
{
	return value ^ sink;
}

INLINE int inner(int value)
{
	sink = value;
	return value * sink;
}

INLINE int middle(int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++)
		sum += inner(i + sum);
	return sum;
}

#ifdef __cplusplus
namespace space
{
struct counter {
	int total;
	int add(int value);
	template <int factor> __attribute__((always_inline)) int scaled() const
	{
		return inner(total) * factor;
	}
};
} // namespace space
#endif

#endif
