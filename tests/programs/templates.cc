// Much inlined template code, for lookups. What it computes does not matter.
#include <algorithm>
#include <future>
#include <map>
#include <regex>
#include <variant>

// NOLINTNEXTLINE(bugprone-exception-escape): it is never run
int main(int argc, char **argv)
{
	std::map<std::string, std::variant<size_t, std::string>> found;
	std::vector<std::string> words(argv, argv + argc);
	std::regex pattern(argv[0]);

	std::stable_sort(words.begin(), words.end());
	for (const auto &word : words)
		found[std::regex_replace(word, pattern, "$1")] = word.size();
	return std::async([&found] { return found.empty(); }).get();
}
