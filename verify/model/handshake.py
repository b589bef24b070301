"""From the names that a user gives to a design's protocol."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from bitblast.formats import Radix
from verify.errors import InputError
from verify.model.attention import Rounds
from verify.model.buses import split_index
from verify.model.correspondence import Correspondence
from verify.model.lockstep import MOST_LATENCY, has_latches, idle_ports
from verify.model.machine import Machine
from verify.model.netlist import Netlist
from verify.model.network import Network
from verify.model.port_names import port_names
from verify.model.protocol import Feed, Pin, Protocol, Slot
from verify.model.signals import Signals, stem
from verify.model.wording import counted, listed, quoted, shortened

MOST_MODEL_ROUND = 10_000


@dataclass(frozen=True)
class Handshake:
    """Ports by name. A name that begins with ! is active when low."""

    clock: str | None = None
    reset: str | None = None
    reset_cycles: int = 0
    start: str | None = None
    ready: str | None = None
    valid: str | None = None
    latency: int | None = None
    feed: Feed = "once"
    in_flight: int | None = None
    tie: Mapping[str, int] = field(default_factory=dict)
    ignore: Sequence[str] = ()


class Harness:
    """Accounts for every port of the design. What is left is data, which `machines` offers for pairing."""

    def __init__(self, machines: tuple[Machine, Machine], handshake: Handshake) -> None:
        _check_settings(handshake)
        side = int(has_latches(machines[1]) or (isinstance(machines[1], Netlist) and not has_latches(machines[0])))
        design, model = machines[side], machines[1 - side]
        if not isinstance(design, Netlist) or has_latches(model):
            raise InputError("a protocol is for one circuit, against a model that has no latches")
        if design.constraints:
            raise InputError("a circuit with constraints cannot be given a protocol", design.source)
        self._design, self._model, self._handshake = design, model, handshake
        self._ports = Signals(design, "input port", range(design.port_count))
        self._outputs = Signals(design, "output", range(len(design.rules), len(design.names)))
        self._owners: dict[int, str] = {}
        self._protocol = Protocol(
            side,
            design,
            request=(),
            answer=(),
            model_round=_only_round(model),
            clock=self._clock(),
            tied=self._tied(),
            feed=handshake.feed,
            reset=self._pin(self._ports, "--reset", handshake.reset),
            reset_cycles=handshake.reset_cycles,
            start=self._pin(self._ports, "--start", handshake.start),
            ready=self._pin(self._outputs, "--ready", handshake.ready),
            valid=self._pin(self._outputs, "--valid", handshake.valid),
            latency=handshake.latency,
            in_flight=handshake.in_flight,
        )
        for name in handshake.ignore:
            self._claim(self._outputs.some(name, "--ignore"), "--ignore")
        self._slots, self._answer = self._data()
        logic = Circuit()
        logic.word(len(self._slots))
        view = Netlist.of(design.source, logic, list(self._slots), (), [(name, FALSE) for name in self._answer])
        view = replace(view, notes=design.notes)
        self.machines = (model, view) if side else (view, model)

    def applied(self, pair: Correspondence) -> Correspondence:
        """The pair of `machines`, under the protocol."""
        side = self._protocol.side
        view = pair.machines[side]
        request = tuple(self._slots[name] for name in port_names(view, "input"))
        answer = tuple(self._answer[name] for name in port_names(view, "output"))
        protocol = replace(self._protocol, request=request, answer=answer)
        if len(request) < len(self._slots) or any(not each.ports for link in pair.inputs for each in link.sides):
            raise InputError("under a protocol, every input must be on both sides")
        for link in pair.inputs:
            is_split = len({request[port].word for port in link.sides[side].ports}) > 1
            if is_split and (link.range or isinstance(link.number, Radix)):
                raise InputError(f"{quoted(link.name)} arrives in several words, so it must take every bit pattern")
        if protocol.words > 1 and (pair.assumption or (isinstance(self._model, Netlist) and self._model.constraints)):
            raise InputError("an assumption needs the whole request in one word; --range works with several")
        ignored = [self._design.names[signal] for signal, option in self._owners.items() if option == "--ignore"]
        notes = _notes(protocol) + ([f"ignored, and so not compared: {listed(ignored)}"] if ignored else [])
        return replace(pair, protocol=protocol, notes=(*pair.notes, *notes))

    def _claim(self, signals: Sequence[int], option: str) -> None:
        for signal in signals:
            if signal in self._owners:
                name = quoted(self._design.names[signal])
                raise InputError(f"{self._owners[signal]} and {option} both name {name}", self._design.source)
            self._owners[signal] = option

    def _pin(self, among: Signals, option: str, text: str | None) -> Pin | None:
        if text is None:
            return None
        is_low = text not in among and text.startswith("!")
        signal = among.one(text[is_low:], option)
        self._claim([signal], option)
        return Pin(signal, int(not is_low))

    def _clock(self) -> str | None:
        design, name = self._design, self._handshake.clock
        if name is None or name == design.clock:
            return design.clock
        port = self._ports.one(name, "--clock")
        if design.clock is not None or port not in idle_ports(design, ()):
            cause = f"the latches are clocked by {quoted(design.clock)}" if design.clock else "the logic reads it"
            raise InputError(f"--clock: {quoted(name)} is not the clock, since {cause}", design.source)
        self._claim([port], "--clock")
        return name

    def _tied(self) -> dict[int, int]:
        tied: dict[int, int] = {}
        for name, value in self._handshake.tie.items():
            ports = sorted(
                self._ports.some(name, "--tie"), key=lambda port: split_index(self._design.names[port]) or ()
            )
            if not 0 <= value < 1 << len(ports):
                raise InputError(f"--tie: {value} does not fit the {counted(len(ports), 'bit')} of {quoted(name)}")
            self._claim(ports, "--tie")
            tied |= {port: value >> place & 1 for place, port in enumerate(ports)}
        return tied

    def _data(self) -> tuple[dict[str, Slot], dict[str, int]]:
        design, model, names = self._design, self._model, self._design.names
        ports = [port for port in range(design.unknowns.start) if port not in self._owners]
        outputs = [signal for signal in design.outputs if signal not in self._owners]
        words = None
        for width, shown in (_widths(model), (1, 1)):
            count, rest = divmod(len(model.inputs) * width, len(ports)) if ports else (1, len(model.inputs))
            fits = count > 0 and (count == 1 or self._handshake.feed != "once")
            if fits and not rest and len(outputs) == len(model.outputs) * shown:
                words = count
                break
        if words is None:
            raise self._misfit(ports, outputs)
        slots = {
            names[port] if words == 1 else _in_word(names[port], word): Slot(word, port)
            for word in range(words)
            for port in ports
        }
        answer = {names[signal]: signal for signal in outputs}
        if len(answer) < len(outputs):
            raise InputError("two outputs have the same name", design.source)
        return slots, answer

    def _misfit(self, ports: Sequence[int], outputs: Sequence[int]) -> InputError:
        model = self._model
        width, shown = _widths(model)

        def buses(signals: Sequence[int]) -> str:
            sizes = defaultdict[str, int](int)
            for name in map(self._design.names.__getitem__, signals):
                sizes[stem(name) or name] += 1
            narrow_first = sorted(sizes, key=lambda name: sizes[name])
            return shortened([f"{name} ({counted(sizes[name], 'bit')})" for name in narrow_first]) or "none"

        faults = []
        if len(ports) != (wanted := len(model.inputs) * width):
            faults.append(
                f"A request has {counted(wanted, 'bit')}, but the inputs that no option accounts for have "
                f"{len(ports)}: {buses(ports)}. Name the others with --clock, --reset, --start or --tie, and use "
                "--feed if a request takes several words."
            )
        if len(outputs) != (wanted := len(model.outputs) * shown):
            faults.append(
                f"An answer has {counted(wanted, 'bit')}, but the outputs that no option accounts for have "
                f"{len(outputs)}: {buses(outputs)}. Name the others with --valid, --ready or --ignore."
            )
        is_fed = self._handshake.feed != "once" and ports and len(model.inputs) * width % len(ports) == 0
        return InputError(
            " ".join(["the ports do not fit.", *faults[bool(is_fed and faults[1:]) :]]), self._design.source
        )


def _widths(model: Machine) -> tuple[int, int]:
    """Of an input, and of an output."""
    return (model.input_format.width, model.output_format.width) if isinstance(model, Network) else (1, 1)


def _check_settings(handshake: Handshake) -> None:
    if (handshake.valid is None) == (handshake.latency is None):
        raise InputError("a protocol needs either --valid or --latency, to say when an answer comes")
    if handshake.start is None and (handshake.in_flight is not None or handshake.feed == "paced"):
        raise InputError("--in-flight and --feed paced need --start")
    for option, value, least in (
        ("--latency", handshake.latency, 0),
        ("--in-flight", handshake.in_flight, 1),
        ("the length of --reset", handshake.reset_cycles if handshake.reset else None, 1),
    ):
        if value is not None and not least <= value <= MOST_LATENCY:
            raise InputError(f"{option} must be from {least} to {MOST_LATENCY}, not {value}")


def _only_round(model: Machine) -> int:
    clause, *others = model.attention
    if others or clause.condition not in ((), TRUE) or not isinstance(clause.schedule, Rounds):
        rounds: frozenset[int] = frozenset()
    else:
        rounds = clause.schedule.rounds
    if len(rounds) != 1 or max(rounds) > MOST_MODEL_ROUND:
        cause = f"a request has one answer, so the model must output in one fixed round, at most {MOST_MODEL_ROUND:,}"
        raise InputError(f"{cause}; choose it as in --a-attention 'rounds 3'", model.source)
    return max(rounds)


def _in_word(name: str, word: int) -> str:
    """Each word is a bus of its own."""
    bus, index = split_index(name) or (name, None)
    return f"{bus}@{word}@" if index is None else f"{bus}@{word}[{index}]"


def _notes(protocol: Protocol) -> list[str]:
    def when(pin: Pin) -> str:
        return f"{protocol.design.names[pin.signal]} is {('low', 'high')[pin.active]}"

    taken = " and ".join(when(pin) for pin in (protocol.start, protocol.ready) if pin)
    taken = f"when {taken}" if taken else "as soon as it can be"
    words = {
        "once": f"a request is taken {taken}",
        "burst": f"a request's first word is taken {taken}, and the other {protocol.words - 1} in the cycles after it",
        "paced": f"each of a request's {protocol.words} words is taken {taken}",
    }
    after = f"{counted(protocol.latency or 0, 'cycle')} after {'it' if protocol.words == 1 else 'its last word'}"
    notes = [
        f"{words[protocol.feed]}; in other cycles the data is free",
        f"the nth cycle in which {when(protocol.valid)} answers the nth request"
        if protocol.valid
        else f"each request is answered {after}",
    ]
    if protocol.in_flight:
        notes.append(f"it is assumed that no request begins with {counted(protocol.in_flight, 'request')} unanswered")
    if protocol.reset:
        notes.append(
            f"{when(protocol.reset)} for {counted(protocol.reset_cycles, 'cycle')} from power-up, and never again"
        )
    quiet = ["during the reset"] * bool(protocol.reset)
    quiet += ["with a request's later words"] * (protocol.feed == "burst" and protocol.words > 1)
    if (start := protocol.start) and quiet:
        notes.append(f"it is assumed that {when(start._replace(active=1 - start.active))} {' and '.join(quiet)}")
    if protocol.tied:
        notes.append(
            f"tied off: {listed([f'{protocol.design.names[port]}={bit}' for port, bit in protocol.tied.items()])}"
        )
    if latches := len(protocol.uninitialised):
        notes.append(f"{latches} uninitialised latch{'es' * (latches > 1)} may power up at 0 or 1")
    return notes
