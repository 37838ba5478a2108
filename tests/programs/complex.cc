// Nearly all of its own code is inlined in main().
#include <complex>
#include <cstdlib>
#include <random>

int main(int argc, char **argv)
{
	std::uniform_real_distribution<double> part(-1, 1);
	std::minstd_rand engine(argc);
	double sum = 0;

	for (long left = std::strtol(argv[1], nullptr, 10); left > 0; left--)
		sum += std::abs(std::complex<double>(part(engine), part(engine)));
	return sum < 0;
}
