// Learns a density on the emulated chip, and prints where it peaks: peak MODEL.json DATA.csv
#include <algorithm>
#include <iostream>

#include <tools/driver/run.hpp>

int main(int count, char** arguments) try {
    using namespace sspmap;
    if (count != 3) {
        throw UserError({}, "two files are needed", "peak MODEL.json DATA.csv");
    }
    const driver::Job job{.tables = {{frontend::Source::Data, frontend::Table::read(arguments[2])}}};
    const driver::RunResult result = driver::run(driver::Program::open(arguments[1], job.data()), job);
    const driver::OutputOutcome& output = result.outputs.at(0);
    const std::vector<double>& density = output.kept().at(0).values;
    std::cout << output.layout.grid.point(std::ranges::max_element(density) - density.begin()).at(0) << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
