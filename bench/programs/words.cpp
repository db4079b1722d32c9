// words ROUNDS: counts and sorts the words of a text, with streams, a regex and containers.
#include <algorithm>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    if (argc != 2)
        return 2;
    const std::regex word("[a-f]+[0-9]");
    size_t kinds = 0;
    for (long round = std::strtol(argv[1], nullptr, 10); round > 0; round--) {
        std::ostringstream out;
        for (long i = 0; i < 2000; i++)
            out << std::hex << i * round * 7919 << ' ';
        const std::string text = out.str();
        std::map<std::string, int> counts;
        for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
            counts[at->str()]++;
        kinds += counts.size();
    }
    std::cout << kinds << '\n';
    return 0;
}
