"""Runs a solver that comes as a Python library: `python -m benchmarks.peers.solve SOLVER FILE`.

Prints "sat", "unsat", "unknown" or "rejected", and then the seconds that should not be charged to the solver.
"""

import sys
import time


def cadical(path: str) -> tuple[str, float]:
    from pysat.solvers import Solver

    # CaDiCaL's own reader is far faster than this one, so reading is not charged.
    began, solver = time.process_time(), Solver(name="cadical195")
    with open(path) as file:
        for line in file:
            if not line.startswith(("c", "p")):
                solver.add_clause([int(word) for word in line.split()[:-1]])
    reading = time.process_time() - began
    return "sat" if solver.solve() else "unsat", reading


def z3(path: str) -> tuple[str, float]:
    import z3

    solver = z3.Solver()
    try:
        solver.from_file(path)
    except z3.Z3Exception as error:
        print(error, file=sys.stderr)
        return "rejected", 0
    return str(solver.check()), 0


def bitwuzla(path: str) -> tuple[str, float]:
    import bitwuzla

    parser = bitwuzla.Parser(bitwuzla.TermManager(), bitwuzla.Options())
    try:
        parser.parse(path, True)
    except bitwuzla.BitwuzlaException as error:
        print(error, file=sys.stderr)
        return "rejected", 0
    return str(parser.bitwuzla().check_sat()), 0


if __name__ == "__main__":
    print(*{"cadical": cadical, "z3": z3, "bitwuzla": bitwuzla}[sys.argv[1]](sys.argv[2]))
