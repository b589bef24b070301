"""Numbers on the command line."""

import re
from argparse import ArgumentParser


def allow_negative_values(parser: ArgumentParser) -> None:
    """By itself argparse takes -1e-3, -2/3 and -inf for options, and it has no public setting for that."""
    parser._negative_number_matcher = re.compile(r"-(?:\.?\d|inf|nan|∞)", re.IGNORECASE)
