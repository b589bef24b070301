"""Anything that runs in rounds. Each kind has `source`, `names`, `inputs`, `outputs` and `attention`."""

from verify.model.network import Network
from verify.model.program import Program

Machine = Network | Program
