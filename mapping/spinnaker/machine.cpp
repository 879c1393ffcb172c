#include "mapping/spinnaker/machine.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/core.h>

namespace sspmap::mapping::spinnaker {
namespace {

constexpr int triad_side = 12;
constexpr int board_side = 8;
constexpr std::size_t chips_in_triad = 144;
constexpr std::array<ChipAt, link_count> link_steps{{{1, 0}, {1, 1}, {0, 1}, {-1, 0}, {-1, -1}, {0, -1}}};
constexpr std::array<ChipAt, 3> triad_boards{{{0, 0}, {4, 8}, {8, 4}}};

bool is_spinn3(const Machine& machine) {
    return machine.width == 2;
}

bool wraps(int side) {
    return side == 2 || side % triad_side == 0;
}

int modulo(int value, int side) {
    return (value % side + side) % side;
}

int wrapped(int value, int side) {
    return wraps(side) ? modulo(value, side) : value;
}

bool holds_board(int corner, int side) {
    return wraps(side) || (corner >= 0 && corner + board_side <= side);
}

Machine::Faults faults_of(const Machine& machine, ChipAt chip) {
    const auto found = machine.faults.find(chip);
    return found == machine.faults.end() ? Machine::Faults{} : found->second;
}

bool is_wired(const Machine& machine, ChipAt chip, int link) {
    // A SpiNN-3 wraps north to south only.
    const int far_x = chip.x + link_steps.at(link).x;
    const bool off_board = is_spinn3(machine) && (far_x < 0 || far_x > 1);
    return !off_board && (faults_of(machine, chip).links >> link & 1U) == 0;
}

int hops(int east, int north) {
    return std::max({std::abs(east), std::abs(north), std::abs(east - north)});
}

} // namespace

std::string to_string(ChipAt chip) {
    return fmt::format("chip ({}, {})", chip.x, chip.y);
}

std::size_t chip_index(const Machine& machine, ChipAt chip) {
    return static_cast<std::size_t>(chip.x) * machine.height + chip.y;
}

ChipAt board_of(const Machine& machine, ChipAt chip) {
    for (const ChipAt corner : triad_boards) {
        const int east = modulo(chip.x - corner.x, triad_side);
        const int north = modulo(chip.y - corner.y, triad_side);
        if (east < board_side && north < board_side && east - north >= -3 && east - north <= 4) {
            return {wrapped(chip.x - east, machine.width), wrapped(chip.y - north, machine.height)};
        }
    }
    return {};
}

bool has_chip(const Machine& machine, ChipAt chip) {
    if (chip.x < 0 || chip.y < 0 || chip.x >= machine.width || chip.y >= machine.height) {
        return false;
    }
    const ChipAt board = board_of(machine, chip);
    return holds_board(board.x, machine.width) && holds_board(board.y, machine.height) &&
           !faults_of(machine, chip).dead;
}

std::optional<ChipAt> neighbour(const Machine& machine, ChipAt chip, int link) {
    const ChipAt far{wrapped(chip.x + link_steps.at(link).x, machine.width),
                     wrapped(chip.y + link_steps.at(link).y, machine.height)};
    if (has_chip(machine, far) && is_wired(machine, chip, link) && is_wired(machine, far, opposite(link))) {
        return far;
    }
    return std::nullopt;
}

std::vector<int> cores_of(const Machine& machine, ChipAt chip) {
    const std::uint32_t dead = faults_of(machine, chip).cores;
    std::vector<int> cores;
    for (int core = 1; core <= machine.cores_per_chip; ++core) {
        if ((dead >> core & 1U) == 0) {
            cores.push_back(core);
        }
    }
    return cores;
}

std::vector<ChipAt> reachable_chips(const Machine& machine) {
    std::vector<ChipAt> chips{{0, 0}};
    std::vector<bool> seen(static_cast<std::size_t>(machine.width) * machine.height);
    seen[0] = true;
    for (std::size_t next = 0; next < chips.size(); ++next) {
        for (int link = 0; link < link_count; ++link) {
            const std::optional<ChipAt> far = neighbour(machine, chips[next], link);
            if (far && !seen[chip_index(machine, *far)]) {
                seen[chip_index(machine, *far)] = true;
                chips.push_back(*far);
            }
        }
    }
    return chips;
}

int distance(const Machine& machine, ChipAt from, ChipAt to) {
    const auto other_way = [](int offset, int side) {
        return wraps(side) ? offset + (offset > 0 ? -side : side) : offset;
    };
    const int east = to.x - from.x;
    const int north = to.y - from.y;
    const int round_east = other_way(east, machine.width);
    const int round_north = other_way(north, machine.height);
    return std::min(
        {hops(east, north), hops(round_east, north), hops(east, round_north), hops(round_east, round_north)});
}

Machine smallest_machine(std::size_t chips) {
    if (chips <= chips_in_triad / 3) {
        return {.width = board_side, .height = board_side};
    }
    std::size_t across = 1;
    std::size_t up = 1;
    while (across * up * chips_in_triad < chips) {
        ++(across == up ? across : up);
    }
    return {.width = static_cast<int>(across) * triad_side, .height = static_cast<int>(up) * triad_side};
}

} // namespace sspmap::mapping::spinnaker
