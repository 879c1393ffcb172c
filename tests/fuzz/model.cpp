#include "frontend/model/model.hpp"

#include <array>

#include "tests/fuzz/harness.hpp"

using namespace sspmap;
using namespace sspmap::frontend;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::array tables{
        Table::parse("x,y,s,a0,a1,a2\n1,2,a,1,0,0\n2.5,NA,b,0,1,0\n4,3,a,0,0,1\n", "t.csv")};
    fuzz::accepted([&] {
        const Graph graph = read_model(fuzz::as_text(data, size), "m.json", tables);
        fuzz::require(!graph.outputs.empty() && graph.basis.dimensions > 0,
                      "a model has outputs and a basis");
        for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
            for (const NodeId operand : graph.nodes[id].operands) {
                fuzz::require(operand < id, "operands come before the nodes that read them");
            }
        }
    });
    return 0;
}
