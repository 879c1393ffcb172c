#pragma once

#include <span>
#include <vector>

#include "frontend/tables/rows.hpp"
#include "nef/host/line.hpp"

namespace sspmap::nef {

/// The clock lines that are on.
struct Clocks {
    bool start = false;
    bool running = false;
    bool reading = false;
    int stage = -1;
};

/// Works out the level of every line.
class LineLevels {
public:
    LineLevels(const frontend::Graph& graph, const std::vector<HostLine>& lines);

    /// Encodes a row's inputs. Null silences them all.
    void drive(const frontend::Row* row);
    [[nodiscard]] std::span<const double> with(Clocks clocks);
    void archive(StateArchive& state) { state.array(levels_); }

private:
    const frontend::Graph& graph_;
    const std::vector<HostLine>& lines_;
    std::vector<std::size_t> clock_lines_;
    std::vector<double> levels_;
};

[[nodiscard]] bool is_silent(const frontend::Node& node, const frontend::Row* row);

} // namespace sspmap::nef
