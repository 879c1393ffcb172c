"""SpiNNMachine and PACMAN judge the geometry and the routing tables."""

import random

import numpy as np
import pytest
from pacman.config_setup import unittest_setup
from pacman.exceptions import PacmanRoutingException
from pacman.model.routing_tables import CompressedMulticastRoutingTable, UnCompressedMulticastRoutingTable
from pacman.operations.router_compressors.routing_compression_checker import compare_tables
from spinn_machine import MulticastRoutingEntry, RoutingEntry, virtual_machine
from spinn_utilities.config_holder import set_config
from spinnman.config_setup import unittest_setup as spinnman_setup
from spinnman.connections.udp_packet_connections import SCAMPConnection
from spinnman.transceiver import create_transceiver_from_connections


def wiring(machine):
    return {
        (chip.x, chip.y): (
            (chip.nearest_ethernet_x, chip.nearest_ethernet_y),
            {link.source_link_id: (link.destination_x, link.destination_y) for link in chip.router.links},
        )
        for chip in machine.chips
    }


@pytest.mark.parametrize(("width", "height"), [(2, 2), (8, 8), (12, 12), (24, 12), (16, 16), (12, 16)])
def test_spinnmachine_has_the_same_chips_links_and_boards(lab, width, height):
    port = lab.board("--machine", lab.machine(width, height, cores_per_chip=17))
    spinnman_setup()
    set_config("Machine", "version", "3" if width == 2 else "5")
    connection = SCAMPConnection(local_host="127.0.0.1", remote_host="127.0.0.1", remote_port=port)
    link = create_transceiver_from_connections([connection], ensure_board_is_ready=True)
    try:
        assert wiring(link.get_machine_details()) == wiring(virtual_machine(width, height))
    finally:
        link.close()


def table(kind, rows, chip):
    made = kind(*chip)
    for x, y, key, mask, route, *straight in rows:
        if (x, y) == chip:
            entry = RoutingEntry(spinnaker_route=route, defaultable=straight == [1])
            made.add_multicast_routing_entry(MulticastRoutingEntry(key, mask, entry))
    return made


def test_pacman_finds_the_compressed_tables_of_a_worn_board_equivalent(lab):
    chips = [(x, y) for x in range(8) for y in range(8) if -3 <= x - y <= 4]
    seeded = random.Random(1)
    cores = seeded.sample([[*chip, core] for chip in chips for core in range(1, 18)], 41)
    links = seeded.sample([[*chip, link] for chip in chips for link in range(3)], 7)
    machine = lab.machine(cores_per_chip=17, dead_cores=cores, dead_links=links)
    export = lab.export("scattered", size=48 * 17 - 41, machine=machine)
    branches = np.load(export / "spinnaker_branches.npy").tolist()
    routes = np.load(export / "spinnaker_routes.npy").tolist()
    assert {(x, y) for x, y, *_ in routes} == set(chips)
    assert len(routes) < 0.8 * len(branches)

    unittest_setup()
    set_config("Machine", "version", "5")
    for chip in chips:
        original = table(UnCompressedMulticastRoutingTable, branches, chip)
        compare_tables(original, table(CompressedMulticastRoutingTable, routes, chip))

    routes[0][4] ^= 1 << 7
    chip = tuple(routes[0][:2])
    with pytest.raises(PacmanRoutingException):
        original = table(UnCompressedMulticastRoutingTable, branches, chip)
        compare_tables(original, table(CompressedMulticastRoutingTable, routes, chip))
