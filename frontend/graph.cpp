#include "frontend/graph.hpp"

#include <algorithm>
#include <array>

namespace sspmap::frontend {

const char* op_name(const Op& op) {
    static constexpr std::array<const char*, std::variant_size_v<Op>> names{"input",
                                                                            "constant",
                                                                            "vector",
                                                                            "bind",
                                                                            "unbind",
                                                                            "bundle",
                                                                            "memory",
                                                                            "similarity",
                                                                            "density",
                                                                            "marginal",
                                                                            "decode",
                                                                            "entropy",
                                                                            "mutual_information",
                                                                            "sample",
                                                                            "probability",
                                                                            "expectation",
                                                                            "value",
                                                                            "encode",
                                                                            "function",
                                                                            "dynamics",
                                                                            "integrate",
                                                                            "associate",
                                                                            "transform"};
    return names[op.index()];
}

const Axis* Type::axis(SpaceId space) const {
    const auto found = std::ranges::find(axes, space, &Axis::space);
    return found == axes.end() ? nullptr : &*found;
}

} // namespace sspmap::frontend
