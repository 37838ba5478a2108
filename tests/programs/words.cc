// Makes up a text, counts its words and sorts them. usage: words ROUNDS
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <vector>

#define KEEP __attribute__((noinline))

using Words = std::vector<std::string>;

KEEP static Words invent(std::minstd_rand &engine)
{
	Words words(20000);

	for (auto &word : words)
		word = std::to_string(engine() % 5000);
	return words;
}

KEEP static size_t count_words(const Words &words)
{
	std::map<std::string, size_t> counts;

	for (const auto &word : words)
		counts[word]++;
	return counts.size();
}

KEEP static void sort_words(Words &words)
{
	std::stable_sort(words.begin(), words.end());
}

KEEP static void save(const Words &words)
{
	std::ofstream file("/dev/null");

	for (const auto &word : words)
		file << word << std::endl;
}

int main(int argc, char **argv)
{
	std::minstd_rand engine(argc);
	size_t distinct = 0;

	for (long left = std::strtol(argv[1], nullptr, 10); left > 0; left--) {
		Words words = invent(engine);

		distinct += count_words(words);
		sort_words(words);
		save(words);
	}
	return !distinct;
}
