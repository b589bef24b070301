"""Decide obligations: match operators, close what is easy, and only then spend time on what is hard."""

from collections.abc import Callable, Sequence
from contextlib import closing

from verify.errors import InternalError
from verify.model.wording import counted
from verify.prove.claims.derivation import Derivation, Ledger
from verify.prove.claims.direct import answer, answer_quickly
from verify.prove.claims.goals import Closer
from verify.prove.claims.instances import as_instance
from verify.prove.claims.matching import Matcher
from verify.prove.claims.obligation import Assignment, ByInstance, Claim, Join, Method, Obligation
from verify.prove.claims.operands import OperandSamples
from verify.prove.claims.screening import refutes
from verify.prove.task import Progress
from verify.solvers import Backend
from verify.workers import map_unordered

_LEMMA_SECONDS = 20


class Prover:
    def __init__(self, backend: Backend, jobs: int, report: Callable[[Progress], None]) -> None:
        self._backend, self._jobs, self._report = backend, jobs, report
        self._ledger, self._samples = Ledger(), OperandSamples()
        self._attempted: set[Claim] = set()
        self._general: list[Claim] = []
        self._decided: dict[bytes, Claim] = {}

    def sketch(self, obligation: Obligation) -> Claim:
        """A claim with a counterexample, or with a method whose hard lemmas are still open, though they seem true."""
        claim = self._decided.setdefault(obligation.key, Claim(obligation))
        if claim.is_open:
            self._derive(claim)
        return claim

    def decide(self, obligation: Obligation) -> Claim:
        """A claim that is proved or has a counterexample."""
        while (claim := self.sketch(obligation)).counterexample is None:
            if any(premise.counterexample is not None for premise in claim.premises()):
                # The next sketch avoids the lemma, and learns from its counterexample.
                claim.method = None
            elif hard := [premise for premise in claim.premises() if premise.is_open]:
                self._finish(hard)
            else:
                break
        return claim

    def _derive(self, claim: Claim) -> None:
        obligation = claim.obligation
        derivation = Derivation(obligation, self._ledger)
        matcher = Matcher(derivation, self._samples, self._attempt)
        matcher.match_all(lambda done, total: self._report(Progress(f"matching operators: {done} of {total}")))
        closer = Closer(derivation, matcher.anchors, self._attempt)
        closer.close_trivial()
        closer.close_by_windows()
        if goals := derivation.open_goals():
            variables = [literal >> 1 for literal in obligation.circuit.variables]
            rest = derivation.propose(variables, assumed=obligation.assumptions, truths=goals)
            self._attempt(rest.claim, ())
            if rest.claim.is_open:
                self._report(Progress("sweeping what the operators leave", help_after=0))
                self._finish([rest.claim])
            if rest.claim.counterexample is not None:
                if refutes(obligation, rest.claim.counterexample):
                    claim.counterexample = rest.claim.counterexample
                    return
                # Then one of the lemmas taken on trust is false.
                trusted = list(dict.fromkeys(lemma.claim for lemma in derivation.lemmas if lemma.claim.is_open))
                if not trusted:
                    raise InternalError("a counterexample to a goal does not refute its obligation")
                self._finish(trusted)
                self._derive(claim)
                return
            derivation.add(rest)
        claim.method = derivation.conclude()

    def _attempt(self, claim: Claim, joins: Sequence[Join]) -> None:
        if claim.is_open and claim not in self._attempted:
            self._attempted.add(claim)
            answer_quickly(claim, joins, self._backend)

    def _finish(self, claims: list[Claim]) -> None:
        """Answer hard claims side by side, up to the first that is false."""
        claims = sorted(claims, key=lambda claim: len(claim.obligation.circuit.variables), reverse=True)
        hard, instances = list[Claim](), dict[Claim, ByInstance]()
        for claim in claims:
            general = [each for each in (*self._general, *hard) if each.counterexample is None]
            if instance := next(filter(None, (as_instance(claim.obligation, each) for each in general)), None):
                instances[claim] = instance
            else:
                hard.append(claim)
        if hard:
            self._answer(hard)
        self._general += (claim for claim in hard if claim.method is not None)
        for claim, instance in instances.items():
            if instance.general.method is not None:
                claim.method = instance

    def _answer(self, claims: list[Claim]) -> None:
        # Only enumeration uses more than one thread, and it is quickest with them all.
        def work(claim: Claim) -> tuple[Method | None, Assignment | None]:
            answer(claim, self._backend, self._jobs)
            return claim.method, claim.counterexample

        self._report(Progress(f"proving {counted(len(claims), 'hard lemma')}", help_after=_LEMMA_SECONDS))
        with closing(map_unordered(work, claims, self._jobs)) as answers:
            for done, (claim, outcome) in enumerate(answers, 1):
                claim.method, claim.counterexample = outcome
                self._report(Progress(f"proving hard lemmas: {done} of {len(claims)} done", help_after=_LEMMA_SECONDS))
                if claim.counterexample is not None:
                    return
