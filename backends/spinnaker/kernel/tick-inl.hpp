// The arithmetic of one tick, for both the ARM kernel and the fast emulator.
//
// The emulator compiles it once for each instruction set, so it has no include guard. Include it inside a
// namespace that sees the names of layout.hpp and formats.hpp.
//
// No branch depends on a value, so a core takes the same cycles at every tick. Values are unsigned so that
// they wrap, and are read as two's complement.

/// One neuron at a time. The emulator has wider types with the same members.
struct OneLane {
    using Vector = uint32_t;
    static constexpr uint32_t count = 1;

    static Vector all(uint32_t value) { return value; }
    static Vector load(const auto* from) { return static_cast<Vector>(*from); }
    static void store(Vector value, uint32_t* to) { *to = value; }
    static void store(Vector value, int8_t* to) { *to = static_cast<int8_t>(value); }
    static uint32_t sum(Vector value) { return value; }

    /// All ones where negative.
    static Vector sign(Vector value) { return static_cast<Vector>(static_cast<int32_t>(value) >> 31); }
    static Vector unless(Vector mask, Vector value) { return value & ~mask; }
    static Vector least(Vector one, Vector other) {
        const auto first = static_cast<int32_t>(one);
        const auto second = static_cast<int32_t>(other);
        return static_cast<Vector>(first < second ? first : second);
    }

    /// total + floor(wide * narrow / 2^16), where `narrow` fits 16 bits. It is one ARM instruction.
    static Vector add_product(Vector total, Vector wide, Vector narrow) {
#if defined(__ARM_FEATURE_DSP) && defined(__arm__)
        return __builtin_arm_smlawb(wide, narrow, total);
#else
        const int64_t product = int64_t{static_cast<int32_t>(wide)} * static_cast<int32_t>(narrow);
        return total + static_cast<Vector>(product >> product_shift);
#endif
    }
};

inline int32_t clamped(int32_t value, int32_t limit) {
    const int32_t below = value < limit ? value : limit;
    return below > -limit ? below : -limit;
}

/// Fills `to` from the words at `sources`, in order.
[[gnu::noinline]] static void gather(Header& core, const Section<uint16_t>& sources, uint32_t* to) {
    const uint16_t* source = begin(core, sources);
    for (const uint16_t* const end = source + sources.count; source != end; ++source) {
        *to++ = *at<uint32_t>(core, *source);
    }
}

/// Takes the last tick's packets, and gathers every operand. After it the lines may change.
[[gnu::noinline]] static void begin_tick(Header& core) {
    Progress& progress = core.progress;
    const uint32_t parity = progress.parity;
    progress.parity = parity ^ 1;
    Slot* slot = begin(core, core.inbox);
    uint32_t* received = begin(core, core.received);
    for (const Slot* const end = slot + core.inbox.count; slot != end; ++slot) {
        *received++ = slot->by_parity[parity];
        slot->by_parity[parity] = 0;
    }
    gather(core, core.copy_sources, begin(core, core.copies));
}

/// Exact. `terms` is at least 1.
template <typename Lanes>
inline int64_t dot(const int32_t* operand, const int16_t* weight, uint32_t terms) {
    int64_t total = 0;
    if constexpr (Lanes::count > 1) {
        if (terms == 1) {
            return int64_t{*weight} * *operand;
        }
        if (terms > Lanes::count) {
            const uint32_t whole = (terms - 1) / Lanes::count * Lanes::count;
            total = Lanes::dot(operand, weight, whole);
            operand += whole;
            weight += whole;
            terms -= whole;
        }
    }
    do {
        total += int64_t{*weight++} * *operand++;
    } while (--terms != 0);
    return total;
}

template <typename Lanes>
[[gnu::noinline]] static void add_rows(Header& core) {
    const int16_t* weights = begin(core, core.row_weights);
    const Row* row = begin(core, core.rows);
    for (const Row* const end = row + core.rows.count; row != end; ++row) {
        const int64_t total = dot<Lanes>(at<int32_t>(core, row->operands), weights, row->terms);
        *at<uint64_t>(core, row->state) += static_cast<uint64_t>(total) * row->scale;
        weights += row->terms;
    }
}

/// Each operand that is not 0 is a spike. It adds its weight, which then moves by the teacher's sign.
template <typename Lanes>
[[gnu::noinline]] static void add_learned_rows(Header& core) {
    int8_t* weight = begin(core, core.learned_weights);
    const Row* row = begin(core, core.learned_rows);
    for (const Row* const end = row + core.learned_rows.count; row != end; ++row) {
        const int32_t change = clamped(*at<int32_t>(core, row->teacher), 1);
        const uint32_t* operand = at<uint32_t>(core, row->operands);
        const int8_t* const last = weight + row->terms;
        int32_t total = 0;
        if constexpr (Lanes::count > 1) {
            const uint32_t whole = (row->terms - 1U) / Lanes::count * Lanes::count;
            total = Lanes::learn(operand, weight, whole, change);
            operand += whole;
            weight += whole;
        }
        do {
            const auto spiked = static_cast<int32_t>(OneLane::sign(*operand | (0 - *operand)));
            ++operand;
            total += *weight & spiked;
            *weight = static_cast<int8_t>(clamped(*weight + (change & spiked), largest_learned_weight));
        } while (++weight != last);
        *at<uint64_t>(core, row->state) += static_cast<uint64_t>(int64_t{total}) * row->scale;
    }
}

/// Where a group's own arrays start.
struct Cursor {
    uint64_t* states;
    uint32_t* inputs;
    uint32_t* voltages;
    int8_t* silences;
    uint32_t* outputs;
};

/// Reads each filter, and decays it for the next tick. The state keeps what the reading rounds away, so
/// nothing is lost, and rounding is toward zero, so neither sign is favoured. Returns how many saturated.
template <typename Lanes>
[[gnu::noinline]] static uint32_t filter_inputs(uint64_t* state, uint32_t* input, uint32_t count,
                                                int32_t leak) {
    uint32_t overflows = 0;
    if constexpr (Lanes::count > 1) {
        const uint32_t whole = (count - 1) / Lanes::count * Lanes::count;
        overflows = Lanes::filter(state, input, whole, leak);
        state += whole;
        input += whole;
        count -= whole;
    }
    do {
        const uint32_t up = OneLane::sign(static_cast<uint32_t>(*state >> 32));
        const auto reading = static_cast<uint32_t>((*state + up) >> 32);
        const int32_t value = clamped(static_cast<int32_t>(reading), input_limit);
        const uint32_t correction = static_cast<uint32_t>(value) - reading;
        overflows += (correction | (0 - correction)) >> 31;
        const int64_t decay = int64_t{value * (1 << (32 - input_leak_bits))} * leak;
        *state++ += (uint64_t{correction} << 32) + static_cast<uint64_t>(decay);
        *input++ = static_cast<uint32_t>(value);
    } while (--count != 0);
    return overflows;
}

template <typename Lanes>
inline void encode(uint32_t input, const int16_t* encoder, uint32_t* voltage, uint32_t neurons) {
    const auto value = Lanes::all(input);
    const uint32_t* const end = voltage + neurons;
    do {
        Lanes::store(Lanes::add_product(Lanes::load(voltage), value, Lanes::load(encoder)), voltage);
        encoder += Lanes::count;
        voltage += Lanes::count;
    } while (voltage != end);
}

template <typename Lanes>
inline uint32_t decode(const int16_t* decoder, const int8_t* silence, uint32_t neurons) {
    auto total = Lanes::all(0);
    const int8_t* const end = silence + neurons;
    do {
        total = total + Lanes::unless(Lanes::load(silence), Lanes::load(decoder));
        decoder += Lanes::count;
        silence += Lanes::count;
    } while (silence != end);
    return Lanes::sum(total);
}

/// The weights that every neuron has.
struct FirstWeights {
    const int16_t* biases;
    const int16_t* encoders;
    const int16_t* decoders;
};

template <typename Lanes>
struct Discharge {
    typename Lanes::Vector left;
    typename Lanes::Vector silent; ///< all ones without a spike
};

template <typename Lanes>
[[gnu::always_inline]] inline Discharge<Lanes>
discharge(typename Lanes::Vector charge, typename Lanes::Vector threshold, typename Lanes::Vector ceiling) {
    const auto excess = Lanes::unless(Lanes::sign(charge), charge) - threshold;
    const auto silent = Lanes::sign(excess);
    return {Lanes::least(excess, ceiling) + (threshold & silent), silent};
}

/// Adds the bias and the first input, fires, and decays the voltage for the next tick. Returns the first
/// output.
template <typename Lanes>
inline uint32_t fire(const Constants& constants, FirstWeights weights, uint32_t input, uint32_t* voltage,
                     int8_t* silence, uint32_t neurons) {
    const auto value = Lanes::all(input);
    const auto bias_input = Lanes::all(constants.bias_input);
    const auto threshold = Lanes::all(constants.threshold);
    const auto ceiling = Lanes::all(constants.ceiling);
    const auto leak = Lanes::all(constants.voltage_leak);
    auto total = Lanes::all(0);
    const uint32_t* const end = voltage + neurons;
    do {
        auto charge = Lanes::add_product(Lanes::load(voltage), value, Lanes::load(weights.encoders));
        charge = Lanes::add_product(charge, bias_input, Lanes::load(weights.biases));
        const auto [left, silent] = discharge<Lanes>(charge, threshold, ceiling);
        static_assert(voltage_leak_bits + 1 == product_shift);
        Lanes::store(Lanes::add_product(left, left + left, leak), voltage);
        Lanes::store(silent, silence);
        total = total + Lanes::unless(silent, Lanes::load(weights.decoders));
        weights = {weights.biases + Lanes::count, weights.encoders + Lanes::count,
                   weights.decoders + Lanes::count};
        silence += Lanes::count;
        voltage += Lanes::count;
    } while (voltage != end);
    return Lanes::sum(total);
}

/// Updates `count` neurons, from `first` on, of every ensemble in a group. Lanes::count divides `count`.
template <typename Lanes>
[[gnu::noinline]] static void update_neurons(const Group group, const int16_t* weights, Cursor at,
                                             uint32_t first, uint32_t count) {
    const uint32_t stride = group.neurons;
    const int16_t* const biases = weights + first;
    const FirstWeights first_weights{biases, biases + stride, biases + stride * (1 + group.inputs)};
    const uint32_t kept = OneLane::sign(0 - first); // the neurons before have set the outputs
    uint32_t* voltages = at.voltages + first;
    int8_t* silences = at.silences + first;
    uint32_t ensembles = group.ensembles;
    do {
        for (uint32_t input = 1; input != group.inputs; ++input) {
            encode<Lanes>(at.inputs[input], first_weights.encoders + input * stride, voltages, count);
        }
        at.outputs[0] = (at.outputs[0] & kept) +
                        fire<Lanes>(group.constants, first_weights, at.inputs[0], voltages, silences, count);
        for (uint32_t output = 1; output != group.outputs; ++output) {
            at.outputs[output] = (at.outputs[output] & kept) +
                                 decode<Lanes>(first_weights.decoders + output * stride, silences, count);
        }
        at.inputs += group.inputs;
        at.outputs += group.outputs;
        voltages += stride;
        silences += stride;
    } while (--ensembles != 0);
}

/// Gives each width of lanes, widest first, as many neurons as it can take.
template <typename Lanes, typename... Narrower>
inline void update_group(const Group& group, const int16_t* weights, const Cursor& at, uint32_t first) {
    const uint32_t count = (group.neurons - first) / Lanes::count * Lanes::count;
    if (count != 0) {
        if constexpr (Lanes::count > 1) {
            Lanes::update(group, weights, at, first, count);
        } else {
            update_neurons<Lanes>(group, weights, at, first, count);
        }
    }
    if constexpr (sizeof...(Narrower) > 0) {
        update_group<Narrower...>(group, weights, at, first + count);
    }
}

/// From the operands to the outputs and the probes. The last of the lanes must be OneLane.
template <typename Widest, typename... Narrower>
[[gnu::noinline]] static void finish_tick(Header& core) {
    add_rows<Widest>(core);
    add_learned_rows<Widest>(core);
    Cursor next{begin(core, core.states), begin(core, core.inputs), begin(core, core.voltages),
                begin(core, core.silences), begin(core, core.outputs)};
    Group* group = begin(core, core.groups);
    for (const Group* const end = group + core.groups.count; group != end; ++group) {
        const uint32_t inputs = group->ensembles * group->inputs;
        const uint32_t neurons = group->ensembles * group->neurons;
        const uint32_t overflows =
            filter_inputs<Widest>(next.states, next.inputs, inputs, group->constants.input_leak);
        group->overflows += overflows;
        core.report.overflows += overflows;
        update_group<Widest, Narrower...>(*group, at<int16_t>(core, group->weights), next, 0);
        next = {next.states + inputs, next.inputs + inputs, next.voltages + neurons, next.silences + neurons,
                next.outputs + group->ensembles * group->outputs};
    }
    gather(core, core.probe_sources, begin(core, core.recorded));
}
