#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tools/driver/outcome.hpp"
#include "tools/driver/simulator.hpp"

namespace sspmap::driver {

/// Judges a simulator's readings as run() does, with the exact level alongside. Whatever changes the
/// simulator other than by rows must go through the referee, or be followed by stop_comparing().
class Referee final : private Simulator::Observer {
public:
    /// The simulator has been fed nothing yet, and outlives the referee.
    Referee(Simulator& simulator, bool compare_with_exact);
    Referee(const Referee&) = delete;
    Referee& operator=(const Referee&) = delete;
    ~Referee() override { simulator_.observe(nullptr); }

    /// What has come up since the last call. Only the first few troubled readings of an output are named.
    [[nodiscard]] std::vector<std::string> take_warnings();

    /// Weights from elsewhere mean nothing to the exact level. Until reset(), errors are only estimated.
    void stop_comparing() { exact_.reset(); }

    // As the simulator's, for both levels.
    void reset();
    void set_matrix(frontend::NodeId transform, std::span<const double> matrix);
    [[nodiscard]] std::string save_state();
    /// A state that was saved without the exact level stops the comparing.
    void restore_state(std::string_view saved);

private:
    void before_row(const frontend::Row& row, bool read) override;
    void before_read() override;
    void after_readings(const Readings& readings) override;
    void start();
    void warn_once(const std::string& line);

    Simulator& simulator_;
    bool compares_;
    std::optional<Simulator> exact_;
    /// The exact level's, for readings that are still on their way. Those from before a restore are unknown.
    std::deque<std::optional<Readings>> expected_;
    std::vector<OutputOutcome> outcomes_;
    std::vector<std::string> warnings_;
    emulator::Usage reported_;
    bool doubts_chip_ = false;
};

} // namespace sspmap::driver
