#include "emulator/loihi/schedule.hpp"

#include <algorithm>
#include <bit>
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
    // While it is in flight:
    double share = 0;          ///< its load on each buffer of its path
    double taken = 0;          ///< when its receiver starts on it
    Message* behind = nullptr; ///< the next for the same receiver
};

struct Sender {
    std::size_t next = 0; ///< its messages run from here to `end`
    std::size_t end = 0;
    Ticks finishing = 0; ///< its work after its last message
    double ready = 0;    ///< when the next message is ready
};

struct Receiver {
    Message* first = nullptr; ///< of those in flight to it
    Message* last = nullptr;
    double free_from = 0;
    bool meets_others = false; ///< it sends to another core, or another to it
};

/// Keeps at most one coming event for each core, and finds the earliest. It is a tournament tree, which has
/// none of a heap's unpredictable branches.
class Agenda {
public:
    explicit Agenda(std::size_t cores) : leaves_(std::bit_ceil(cores)), keys_(2 * leaves_, never) {}

    [[nodiscard]] bool empty() const { return keys_[1] == never; }
    [[nodiscard]] std::uint32_t first_core() const { return keys_[1] & (leaves_ - 1); }

    /// Positive doubles sort as their bits do. The core takes the lowest bits, and so breaks ties.
    void set(std::uint32_t core, double time) {
        put(core, (std::bit_cast<std::uint64_t>(time) & ~(leaves_ - 1)) | core);
    }
    void clear(std::uint32_t core) { put(core, never); }

private:
    static constexpr std::uint64_t never = ~std::uint64_t{0};

    void put(std::uint32_t core, std::uint64_t key) {
        std::size_t node = leaves_ + core;
        for (; node > 1; node /= 2) {
            keys_[node] = key;
            key = std::min(key, keys_[node ^ 1U]);
        }
        keys_[node] = key;
    }

    std::uint64_t leaves_;
    std::vector<std::uint64_t> keys_;
};

class Scheduler {
public:
    Scheduler(const Routes& routes, const Mesh& mesh)
        : routes_(routes), mesh_(mesh), loads_(mesh.links() + routes.cores()), receivers_(routes.cores()),
          departures_(routes.cores()), landings_(routes.cores()) {}

    /// Lists the messages of each core in the order that it makes them.
    void list_messages(std::span<const Spike> spikes, const Costs& costs) {

        auto spike = spikes.begin();
        const SourceId first_neuron = routes_.first_source(0);
        std::size_t most_messages = 0;
        for (const Spike& each : spikes) {
            most_messages += routes_.of(first_neuron + each.neuron).reaches.size();
        }
        messages_.reserve(most_messages);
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
                        if (charge.core() != core) {
                            receivers_[core].meets_others = receivers_[charge.core()].meets_others = true;
                        }
                    }
                }
            }
            senders_.push_back({first, messages_.size(), work + (end - updated) * costs.neuron_update.ticks});
        }
    }

    Schedule run() {
        for (std::uint32_t core = 0; core < senders_.size(); ++core) {
            resume(core, send_to_itself(core));
        }
        while (!departures_.empty()) {
            const std::uint32_t core = departures_.first_core();
            Sender& sender = senders_[core];
            land_until(sender.ready);
            resume(core, send(messages_[sender.next++], sender.ready));
        }
        return {finished_, messages_.size()};
    }

private:
    /// A core that keeps to itself meets no queue, so it needs no place on the agenda until a message must
    /// wait for the one before. Returns the time of the last that it sent.
    double send_to_itself(std::uint32_t core) {
        Sender& sender = senders_[core];
        Receiver& receiver = receivers_[core];
        double now = 0;
        for (; !receiver.meets_others && sender.next != sender.end &&
               now + messages_[sender.next].preparing >= receiver.free_from;
             ++sender.next) {
            now += messages_[sender.next].preparing;
            receiver.free_from = now + messages_[sender.next].processing;
        }
        finished_ = std::max(finished_, receiver.free_from);
        return now;
    }

    void resume(std::uint32_t core, double now) {
        Sender& sender = senders_[core];
        if (sender.next == sender.end) {
            finished_ = std::max(finished_, now + sender.finishing);
            departures_.clear(core);
            return;
        }
        sender.ready = now + messages_[sender.next].preparing;
        departures_.set(core, sender.ready);
    }

    /// A path's buffers are the sender's own and one for each hop.
    void add_load(const Message& message, double load) {
        loads_[mesh_.links() + message.from] += load;
        mesh_.for_each_hop(message.from, message.to, [&](std::size_t link) { loads_[link] += load; });
    }

    void land_until(double now) {
        while (in_flight_ > 0 && receivers_[landings_.first_core()].first->taken <= now) {
            Receiver& receiver = receivers_[landings_.first_core()];
            const Message& message = *receiver.first;
            receiver.first = message.behind;
            if (receiver.first == nullptr) {
                landings_.clear(message.to);
            } else {
                landings_.set(message.to, receiver.first->taken);
            }
            --in_flight_;
            add_load(message, -message.share);
            processing_in_flight_ -= message.processing;
        }
    }

    void launch(Message& message) {
        Receiver& receiver = receivers_[message.to];
        if (receiver.first == nullptr) {
            receiver.first = &message;
            landings_.set(message.to, message.taken);
        } else {
            receiver.last->behind = &message;
        }
        receiver.last = &message;
        ++in_flight_;
        add_load(message, message.share);
        processing_in_flight_ += message.processing;
    }

    /// Returns the time at which the message leaves its sender.
    double send(Message& message, double now) {
        double load = loads_[mesh_.links() + message.from];
        double buffers = 1;
        double transit = 0;
        mesh_.for_each_hop(message.from, message.to, [&](std::size_t link) {
            load += loads_[link];
            transit += mesh_.cost(link).ticks;
            ++buffers;
        });
        const double mean_processing = load > 0 && in_flight_ > 0 ? processing_in_flight_ / in_flight_ : 0;
        const double sent = now + std::max(0.0, load - messages_per_buffer * buffers) * mean_processing;
        const double arrived = sent + std::max(transit, load * mean_processing / buffers);
        double& free_from = receivers_[message.to].free_from;
        message.taken = std::max(arrived, free_from);
        free_from = message.taken + message.processing;
        finished_ = std::max(finished_, free_from);
        if (message.taken > now) {
            message.share = 1 / (buffers + 1);
            launch(message);
        }
        return sent;
    }

    const Routes& routes_;
    const Mesh& mesh_;
    std::vector<Message> messages_;
    std::vector<Sender> senders_;
    std::vector<double> loads_; ///< of the links, then of each core's way into its router
    std::vector<Receiver> receivers_;
    Agenda departures_;
    Agenda landings_;
    std::uint32_t in_flight_ = 0;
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
