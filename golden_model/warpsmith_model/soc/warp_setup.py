"""Writes a warp's scalar registers, and then starts it."""

from warpsmith_arch.config import Config
from warpsmith_arch.isa.operands import Code
from warpsmith_arch.launch import Launch
from warpsmith_arch.ports.dispatch import AXES, USER_PAIRS, PartitionOrders, Ticket
from warpsmith_arch.record import Record
from warpsmith_model.jit import jit
from warpsmith_model.primitives import low_bits, lowest
from warpsmith_model.scalar.step import WORD

_EXEC_STEP = USER_PAIRS + AXES


class WarpSetup(Record):
    """Makes one write for each pair of user registers, one for each group id, and last that of EXEC."""

    active: bool
    ticket: Ticket
    # A bit for each write that is still to be made.
    to_do: int
    id_register: int


@jit
def accept_ticket(setup: WarpSetup, launch: Launch) -> None:
    setup.to_do = low_bits(launch.user_pairs) | launch.group_ids << USER_PAIRS | 1 << _EXEC_STEP
    setup.id_register = launch.first_group_id
    setup.active = True


@jit
def set_up_warp(
    setup: WarpSetup, launch: Launch, orders: PartitionOrders, ids_pending: bool, config: Config
) -> None:
    """One step, on a cycle when no write is left waiting."""
    ticket, write = setup.ticket, orders.scalar_write
    write.warp = ticket.slot // config.partitions
    write.valid = setup.to_do != 0 and not (setup.to_do == 1 << _EXEC_STEP and ids_pending)
    if setup.to_do == 0:
        start = orders.warp_start
        start.valid, start.warp, start.group = True, write.warp, ticket.group
        start.first_register, start.lds_address = (
            ticket.placement.first_register,
            ticket.placement.lds_address,
        )
        setup.active = False
    if not write.valid:
        return

    step = lowest(setup.to_do)
    setup.to_do &= setup.to_do - 1
    if step < USER_PAIRS:
        write.pair, write.mask = step, 0b11
        write.values[0], write.values[1] = (
            launch.user_registers[2 * step],
            launch.user_registers[2 * step + 1],
        )
    elif step < _EXEC_STEP:
        write.pair, write.mask = setup.id_register >> 1, 1 << (setup.id_register & 1)
        write.values[0] = write.values[1] = ticket.group_ids[step - USER_PAIRS]
        setup.id_register += 1
    else:
        write.pair, write.mask = Code.EXEC_LO // 2, 0b11
        write.values[0], write.values[1] = (
            low_bits(ticket.threads) & WORD,
            low_bits(ticket.threads) >> 32 & WORD,
        )
