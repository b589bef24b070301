"""Random tiny programs as the oracle's formula trees, variations on them, and their text."""

from copy import deepcopy
from functools import reduce

from oracle import Program

TIGHTEST_LAST = ["<->", "->", "|", "^", "&", "!"]


def all_of(formulas):
    return reduce(lambda a, b: b if a == 1 else ("&", a, b), formulas, 1)


def any_of(formulas):
    return reduce(lambda a, b: b if a == 0 else ("|", a, b), formulas, 0)


def choice_of(condition, then, otherwise):
    return "|", ("&", condition, then), ("&", ("!", condition), otherwise)


def random_formula(random, names, depth):
    if not depth:
        name = random.choice(names)
        return random.choices([name, ("!", name), 0, 1], [12, 6, 1, 1])[0]
    operands = (random_formula(random, names, random.randrange(depth)) for _ in range(2))
    formula = (random.choice(["&", "&", "|", "|", "^", "^", "->", "<->"]), *operands)
    return ("!", formula) if random.random() < 0.15 else formula


def random_program(random, most=4):
    inputs = [f"a{i}" for i in range(random.randint(1, most))]
    start = {f"r{i}": random.randint(0, 1) for i in range(random.randint(1, most))}
    names = [*inputs, *start]
    rules = {name: random_formula(random, names, 2) for name in names}
    rules.update((name, name) for name in inputs if random.random() < 0.5)
    attention = []
    for _ in range(random.choice([0, 1, 1, 1, 2])):
        schedules = [
            ("rounds", sorted(random.sample(range(7), random.randint(1, 3)))),
            ("every", random.randint(1, 3), random.randint(0, 4)),
            ("when", random.choice(names)),
        ]
        condition = random_formula(random, names, 1) if random.random() < 0.3 else 1
        attention.append((condition, random.choice(schedules)))
    outputs = list(dict.fromkeys([random.choice(list(start)), random.choice(names)]))
    return Program(inputs, outputs, start, rules, attention)


def _add(program, start, rule):
    """A new predicate, whose rule is a function of its own name."""
    name = f"n{len(program.rules)}"
    program.start[name], program.rules[name] = start, rule(name)
    return name


def _pulses(program, last):
    """Predicates of which number k is true in round k alone."""
    pulses = [_add(program, 1, lambda _: 0)]
    for _ in range(last):
        pulses.append(_add(program, 0, lambda _: pulses[-1]))
    return pulses


def flagged(program):
    """The program keeps its own time, and raises one flag for every output after round 0."""
    program = deepcopy(program)
    clauses = program.attention or [(1, ("every", 1, 0))]
    (first_round,) = _pulses(program, 0)
    now, next_ = [], []
    for condition, schedule in clauses:
        match schedule:
            case ("rounds", listed):
                pulses = _pulses(program, max(listed))
                due = [pulses[number] for number in listed]
            case ("every", period, start):
                pulses = _pulses(program, start + period - 1)
                program.rules[pulses[start]] = any_of([program.rules[pulses[start]], pulses[-1]])
                due = [pulses[start]]
            case ("when", name):
                due = [name]
        held = _add(program, 0, lambda name, condition=condition: choice_of(first_round, condition, name))
        now.append(all_of([condition, any_of(due)]))
        next_.append(all_of([program.rules[held], any_of(program.rules[name] for name in due)]))
    flag = _add(program, 0, lambda _: any_of(next_))
    program.attention = [(any_of(now), ("rounds", [0])), (1, ("when", flag))]
    return program


def _gated(program, names, tick):
    for name in names:
        program.rules[name] = choice_of(tick, program.rules[name], name)


def slowed(random, program):
    """Each round takes a fixed number of rounds."""
    factor = random.randint(2, 4)
    program = flagged(program) if any(kind == "when" for _, (kind, *_) in program.attention) else deepcopy(program)
    names, ring = list(program.rules), _pulses(program, factor - 1)
    program.rules[ring[0]] = ring[-1]
    clauses, program.attention = program.attention or [(1, ("every", 1, 0))], []
    for condition, schedule in clauses:
        match schedule:
            case ("rounds", listed):
                schedule = "rounds", [factor * number for number in listed]
            case ("every", period, start):
                schedule = "every", factor * period, factor * start + random.randrange(factor) * (len(clauses) == 1)
            case ("when", flag):
                names.remove(flag)
                program.rules[flag] = "&", ring[-1], program.rules[flag]
        program.attention.append((condition, schedule))
    _gated(program, names, ring[-1])
    return program


def _paced(program, pace):
    """`pace` adds what it needs to the flagged program, and gives the formula that lets a round happen."""
    program = flagged(program)
    *names, flag = program.rules
    tick = pace(program)
    _gated(program, names, tick)
    program.rules[flag] = "&", tick, program.rules[flag]
    return program


def stalling(random, program):
    """A round takes two rounds in some states."""
    stall = random_formula(random, list(program.rules), 1)
    return _paced(program, lambda paced: ("|", ("!", stall), _add(paced, 0, lambda name: ("&", stall, ("!", name)))))


def hanging(random, program):
    """It falls silent in some states, while a counter goes on."""
    trap = all_of(random_formula(random, list(program.rules), 0) for _ in range(2))

    def pace(paced):
        # The counter only ever delays a round, but it keeps the state that the flag depends on changing.
        return "&", ("!", trap), ("!", _counter(paced, 2))

    return _paced(program, pace)


def _counter(program, width):
    """The formula that says that a new binary counter is full."""
    carry = 1
    for _ in range(width):
        carry = all_of([carry, _add(program, 0, lambda name, carry=carry: ("^", name, carry))])
    return carry


def late_bug(random, program):
    program = deepcopy(program)
    name = random.choice(program.outputs)
    program.rules[name] = "^", program.rules[name], _counter(program, random.randint(2, 4))
    return program


def mutated(random, program):
    program = deepcopy(program)
    names = list(program.rules)
    if random.random() < 0.2:
        program.start[random.choice(list(program.start))] ^= 1
    else:
        name = random.choice([*program.outputs, *names])
        trigger = all_of(random_formula(random, names, 0) for _ in range(random.randint(1, 3)))
        program.rules[name] = "^", program.rules[name], trigger
    return program


def _substituted(formula, meanings):
    if isinstance(formula, tuple):
        return formula[0], *(_substituted(operand, meanings) for operand in formula[1:])
    return meanings.get(formula, formula)


def disguised(random, program, port_names=None):
    """Inner predicates get new names, a new order and perhaps the opposite sense. Ports may be renamed too."""
    ports = [*program.inputs, *program.outputs]
    flags = [schedule[1] for _, schedule in program.attention if schedule[0] == "when"]
    order = random.sample(list(program.rules), len(program.rules))
    names = {name: name if name in ports else f"v{i}" for i, name in enumerate(order)} | (port_names or {})
    inverted = {name for name in order if name not in ports + flags and random.random() < 0.5}
    meanings = {name: ("!", names[name]) if name in inverted else names[name] for name in order}
    rules = {name: _substituted(program.rules[name], meanings) for name in order}
    return Program(
        [names[name] for name in program.inputs],
        [names[name] for name in program.outputs],
        {names[name]: bit ^ (name in inverted) for name, bit in program.start.items()},
        {names[name]: ("!", rule) if name in inverted else rule for name, rule in rules.items()},
        [
            (_substituted(condition, meanings), ("when", names[schedule[1]]) if schedule[0] == "when" else schedule)
            for condition, schedule in program.attention
        ],
        {name: _substituted(formula, meanings) for name, formula in program.lets.items()},
    )


def formula_text(formula, context=0):
    """With no more parentheses than precedence needs."""
    if not isinstance(formula, tuple):
        return str(formula)
    symbol, *operands = formula
    level = TIGHTEST_LAST.index(symbol)
    if symbol == "!":
        return "!" + formula_text(operands[0], level)
    levels = (level + 1, level) if symbol == "->" else (level, level + 1)
    text = f" {symbol} ".join(map(formula_text, operands, levels, strict=True))
    return f"({text})" if level < context else text


def program_text(program):
    lines = [f"input {' '.join(program.inputs)}", f"print {' '.join(program.outputs)}"]
    for condition, schedule in program.attention:
        match schedule:
            case ("rounds", listed):
                words = f"rounds {' '.join(map(str, listed))}"
            case ("every", period, start):
                words = f"every {period} from {start}"
            case ("when", name):
                words = f"when {name}"
        lines.append(f"attention {words}" + ("" if condition == 1 else f" if {formula_text(condition)}"))
    lines += (f"{name}(0) := {bit}" for name, bit in program.start.items())
    lines += (f"let {name} := {formula_text(formula)}" for name, formula in program.lets.items())
    lines += (f"{name} := {formula_text(rule)}" for name, rule in program.rules.items())
    return "\n".join(lines) + "\n"
