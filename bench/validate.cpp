// Prints the seconds that simdjson takes, on one core, to parse a file that is in memory already.
#include <simdjson.h>

#include <chrono>
#include <iostream>
#include <string>

int main(int count, char **arguments) {
    if (count != 2) return 2;
    const std::string path = arguments[1];
    const simdjson::padded_string text = simdjson::padded_string::load(path);
    simdjson::dom::parser parser;
#ifdef SIMDJSON_THREADS_ENABLED
    parser.threaded = false;
#endif
    double best = 1e9;
    for (int run = 0; run < 5; run++) {
        const auto start = std::chrono::steady_clock::now();
        if (path.back() == 'l') {
            simdjson::dom::document_stream lines = parser.parse_many(text);
            for (auto line : lines) {
                if (line.error()) return 1;
            }
        } else if (parser.parse(text).error()) {
            return 1;
        }
        best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::cout << best << "\n";
}
