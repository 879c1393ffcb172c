#include "emulator/loihi/schedule.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace sspmap::emulator::loihi {
namespace {

constexpr double messages_per_buffer = 16;

struct Message {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    Ticks preparing = 0; ///< the sender's work since its last message
    Ticks processing = 0;
    double share = 0; ///< its load on each buffer of its path, while it is in flight
};

struct Sender {
    std::size_t next = 0; ///< its messages run from here to `end`
    std::size_t end = 0;
    Ticks finishing = 0; ///< its work after its last message
};

using Event = std::pair<double, std::size_t>; // a time and a message
using Events = std::priority_queue<Event, std::vector<Event>, std::greater<>>;

class Scheduler {
public:
    Scheduler(const Routes& routes, const Mesh& mesh)
        : routes_(routes), mesh_(mesh), loads_(mesh.links() + routes.cores()), free_from_(routes.cores()) {}

    /// Lists the messages of each core in the order that it makes them.
    void list_messages(std::span<const Spike> spikes, const Costs& costs) {
        messages_.reserve(spikes.size());
        auto spike = spikes.begin();
        const SourceId first_neuron = routes_.first_source(0);
        for (std::uint32_t core = 0; core < routes_.cores(); ++core) {
            const std::size_t first = messages_.size();
            const SourceId end = routes_.first_source(core + 1);
            SourceId updated = routes_.first_source(core);
            Ticks work = 0;
            for (; spike != spikes.end() && first_neuron + spike->neuron < end; ++spike) {
                const SourceId source = first_neuron + spike->neuron;
                work += (source + 1 - updated) * costs.neuron_update.ticks + costs.spike.ticks;
                updated = source + 1;
                for (const Charge& charge : routes_.of(source).charges) {
                    if (charge.pipeline() == Receiving) {
                        const Ticks preparing = std::exchange(work, 0) + costs.message_out.ticks;
                        messages_.push_back({core, charge.core(), preparing, charge.ticks});
                    }
                }
            }
            senders_.push_back({first, messages_.size(), work + (end - updated) * costs.neuron_update.ticks});
        }
    }

    Schedule run() {
        for (Sender& sender : senders_) {
            resume(sender, 0);
        }
        while (!ready_.empty()) {
            const auto [now, index] = ready_.top();
            ready_.pop();
            land_until(now);
            resume(senders_[messages_[index].from], send(index, now));
        }
        return {finished_, messages_.size()};
    }

private:
    void resume(Sender& sender, double now) {
        if (sender.next == sender.end) {
            finished_ = std::max(finished_, now + sender.finishing);
            return;
        }
        ready_.emplace(now + messages_[sender.next].preparing, sender.next);
        ++sender.next;
    }

    /// A path's buffers are the sender's own and one for each hop.
    void add_load(const Message& message, double load) {
        loads_[mesh_.links() + message.from] += load;
        mesh_.for_each_hop(message.from, message.to, [&](std::size_t link) { loads_[link] += load; });
    }

    void land_until(double now) {
        for (; !in_flight_.empty() && in_flight_.top().first <= now; in_flight_.pop()) {
            const Message& message = messages_[in_flight_.top().second];
            add_load(message, -message.share);
            processing_in_flight_ -= message.processing;
        }
    }

    /// Returns the time at which the message leaves its sender.
    double send(std::size_t index, double now) {
        Message& message = messages_[index];
        double load = loads_[mesh_.links() + message.from];
        double buffers = 1;
        double transit = 0;
        mesh_.for_each_hop(message.from, message.to, [&](std::size_t link) {
            load += loads_[link];
            transit += mesh_.cost(link).ticks;
            ++buffers;
        });
        const double mean_processing =
            in_flight_.empty() ? 0 : processing_in_flight_ / static_cast<double>(in_flight_.size());
        const double sent = now + std::max(0.0, load - messages_per_buffer * buffers) * mean_processing;
        const double arrived = sent + std::max(transit, load * mean_processing / buffers);
        const double taken = std::max(arrived, free_from_[message.to]);
        free_from_[message.to] = taken + message.processing;
        finished_ = std::max(finished_, free_from_[message.to]);
        if (taken > now) {
            message.share = 1 / (buffers + 1);
            add_load(message, message.share);
            processing_in_flight_ += message.processing;
            in_flight_.emplace(taken, index);
        }
        return sent;
    }

    const Routes& routes_;
    const Mesh& mesh_;
    std::vector<Message> messages_;
    std::vector<Sender> senders_;
    std::vector<double> loads_;     ///< of the links, then of each core's way into its router
    std::vector<double> free_from_; ///< when each core can take its next message
    Events ready_;
    Events in_flight_;
    double processing_in_flight_ = 0;
    double finished_ = 0;
};

} // namespace

Schedule schedule_step(std::span<const Spike> spikes, const Routes& routes, const Mesh& mesh,
                       const Costs& costs) {
    Scheduler scheduler(routes, mesh);
    scheduler.list_messages(spikes, costs);
    return scheduler.run();
}

} // namespace sspmap::emulator::loihi
