#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/driver/outcome.hpp"
#include "tools/driver/simulator.hpp"

namespace sspmap::driver {

/// The row that a reading follows.
struct Origin {
    Location where;
    std::string cells; ///< of a short query, such as "x = 3, y = 4"
};

/// Takes one moment's readings, the exact level's or null, and the row that they belong to.
using MomentSink = std::function<void(Readings& readings, const Readings* exact, const Origin& row)>;

struct PlayCost {
    double seconds = 0;    ///< of this computer, in the simulator alone
    ReadingCost per_query; ///< of the emulated chip
};

/// A job whose tables have all been checked, ready to be played on any number of simulators.
class Playback {
public:
    /// A `resumed` job starts from what an earlier one learned, and so needs no data.
    Playback(const frontend::Graph& graph, const Job& job, bool resumed);

    /// Feeds every row to `simulator`, and to `exact` unless that is null.
    PlayCost play(Simulator& simulator, Simulator* exact, const MomentSink& sink,
                  const Progress& progress) const;

    [[nodiscard]] const std::vector<CheckedTable>& tables() const { return tables_; }
    [[nodiscard]] std::size_t rows(frontend::Source source) const;
    [[nodiscard]] std::size_t silenced_rows() const;
    /// Of silenced rows, and of inputs that no table drives.
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

private:
    std::vector<CheckedTable> tables_;
    std::size_t every_ = 0;
    bool reads_at_end_ = false;
    std::vector<std::string> warnings_;
};

} // namespace sspmap::driver
