"""The replay of a design under a protocol, against its model."""

from collections.abc import Sequence

from bitblast.formats import Radix
from verify.model.correspondence import Correspondence
from verify.model.protocol import Protocol
from verify.simulate.bench import Answer, Bench, Request
from verify.simulate.difference import Difference, Replay
from verify.simulate.exact import start
from verify.simulate.listener import Listener, Silence
from verify.simulate.ports import checked_inputs, differing, read


def replay_transactions(
    correspondence: Correspondence, protocol: Protocol, codes: Sequence[int], rounds: int | None
) -> Replay:
    """Every request of the run is checked. A difference names the one that fails, with its cycle and its answer's."""
    links, side, compared = correspondence.inputs, protocol.side, 0
    power_up, *cycles = codes[len(links) :]
    is_narrowed = any(link.range or isinstance(link.number, Radix) for link in links)
    bench = Bench(protocol, power_up, cycles, may_repeat=protocol.words == 1 or not is_narrowed)

    def ordered[Value](model: Value, design: Value) -> tuple[Value, Value]:
        return (model, design) if side else (design, model)

    def ask_model(request: Request) -> tuple[tuple[int, ...], tuple[int, ...]]:
        given = tuple(read(correspondence.machines[side], link.sides[side], request.bits) or 0 for link in links)
        listener = Listener(start(correspondence.machines[1 - side], checked_inputs(correspondence, given)[1 - side]))
        listener.seek(protocol.model_round)
        return given, listener.take()

    def failure(request: Request | None, answer: Answer | None, silence: Silence | None) -> Replay | None:
        given, expected = ask_model(request) if request else (tuple(codes[: len(links)]), None)
        wrong = differing(correspondence, ordered(expected, answer.bits)) if expected is not None and answer else ()
        if not (wrong or silence):
            return None
        difference = Difference(
            inputs=(*given, power_up, *bench.cycles),
            output=compared + 1,
            kind="missing" if silence else "value",
            rounds=ordered(request.cycle if request else None, answer.cycle if answer else None),
            codes=ordered(expected, answer.bits if answer else None),
            links=wrong,
            silence=silence,
        )
        return Replay(difference, compared, None, conclusive=True)

    for answer in bench.answers(rounds):
        if failed := failure(answer.request, answer, None if answer.request else Silence.UNASKED):
            return failed
        compared += 1
    oldest = bench.unanswered[0] if bench.unanswered else None
    stuck = failure(oldest, None, Silence.STATE_REPEATS if oldest else Silence.NEVER_READY) if bench.is_stuck else None
    return stuck or Replay(None, compared, None, conclusive=False)
