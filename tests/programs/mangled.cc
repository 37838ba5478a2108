/* Spins in a method of a class template. */
#include "burn.h"

namespace engine
{
template <typename T> struct Mixer {
	KEEP static void stir(T seconds, const char *)
	{
		burn(seconds);
	}
};
} // namespace engine

int main(int, char **argv)
{
	engine::Mixer<double>::stir(0.1, argv[0]);
	return 0;
}
