"""Trying for more than a bound asks."""

from collections.abc import Callable
from dataclasses import replace

from verify.prove.product.proof import ProductProof
from verify.prove.task import Found, Progress, Task


def try_all_rounds(task: Task, prove: Callable[[Task], ProductProof | None]) -> ProductProof | None:
    """Give the task to `prove` without its bound. A counterexample counts only if it lies within the bound."""
    try:
        return prove(replace(task, bound=None, report=lambda progress: task.report(Progress(progress.text))))
    except Found as found:
        inputs = found.inputs
    # This ends at the bound or at the output that was found, whichever comes first.
    task.try_input(inputs, None)
    return None
