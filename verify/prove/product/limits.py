"""What keeps an engine within its memory, and how far it replays a run that waits."""

from verify.solvers import Backend

MOST_GATES: dict[Backend, int] = {"sat": 700_000, "z3": 300_000}
"""How many gates a solver and its circuit hold in about 500 MB."""

REPLAYED_PER_STEP = 8
"""A run that waits is replayed for so many times its steps, since the simulator needs a few cycles to notice one."""

FIRST_PATIENCE = 8
"""A wait of up to so many steps is not worth a replay."""
