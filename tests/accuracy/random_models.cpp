#include <filesystem>
#include <fstream>
#include <string>

#include "tests/support/random_model.hpp"

/// random_models FOLDER FIRST_SEED COUNT writes a model and its tables into a folder for each seed.
int main(int argc, char** argv) try {
    if (argc != 4) {
        return 2;
    }
    const int first = std::stoi(argv[2]);
    for (int seed = first; seed < first + std::stoi(argv[3]); ++seed) {
        const sspmap::testing::RandomModel model = sspmap::testing::random_model(seed);
        const std::filesystem::path folder = std::filesystem::path(argv[1]) / std::to_string(seed);
        std::filesystem::create_directories(folder);
        std::ofstream(folder / "model.json") << model.text;
        std::ofstream(folder / (model.timed ? "signal.csv" : "data.csv")) << model.data;
        std::ofstream(folder / "queries.csv") << model.queries;
    }
    return 0;
} catch (...) {
    return 1;
}
