#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

/// Packing for any chip: the target says what is legal, and this searches.
namespace sspmap::mapping {

/// Something to put on cores, such as an ensemble. It can be cut between any two of its units.
struct Item {
    std::uint32_t units = 0;
    double work = 0; ///< of all its units in one step, on any scale; cores get about equal shares
};

/// Consecutive units of one item.
struct Slice {
    std::uint32_t item = 0;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
};

/// One core of the target, as it fills. Costs need not add up: slices may share axons or table entries.
class CoreBudget {
public:
    virtual ~CoreBudget() = default;

    /// Starts an empty core.
    virtual void clear() = 0;
    /// Whether try_add would take the slice. It leaves the core as it was.
    [[nodiscard]] virtual bool fits(const Slice& slice) = 0;
    /// Takes the slice if the core then stays within every limit, and otherwise changes nothing.
    [[nodiscard]] virtual bool try_add(const Slice& slice) = 0;
    /// Throws a UserError that says why this one unit does not fit an empty core.
    [[noreturn]] virtual void refuse(const Slice& unit) = 0;
};

/// The slices on each core.
using Packing = std::vector<std::vector<Slice>>;

/// Fills one core after another with the items in the order given, so neighbours share a core. It takes as
/// few cores as that order allows, and evens out their work. Items stay whole unless one is too much for a
/// core, or cutting saves a core.
[[nodiscard]] Packing pack(std::span<const Item> items, CoreBudget& budget);

/// The cores that pack() needs at most, for comparing orders at a fraction of its cost.
[[nodiscard]] std::size_t cores_needed(std::span<const Item> items, CoreBudget& budget);

} // namespace sspmap::mapping
