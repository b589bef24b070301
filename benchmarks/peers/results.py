"""Measurements kept in a JSON file, so that a run can be taken up again."""

import json
from dataclasses import asdict
from pathlib import Path
from threading import Lock

from benchmarks.cases import Case
from benchmarks.measurements import VERDICTS, Measurement
from benchmarks.peers.tools import Tool
from verify.files.output import write_atomically


class Results:
    def __init__(self, file: Path | None) -> None:
        self._file, self._lock = file, Lock()
        stored = json.loads(file.read_bytes()) if file and file.exists() else {}
        self._cases = {key: {tool: Measurement(**each) for tool, each in row.items()} for key, row in stored.items()}

    def get(self, case: Case, tool: Tool) -> Measurement | None:
        return self._cases.get(case.key, {}).get(tool.name)

    def lacks(self, case: Case, tool: Tool, limit: float) -> bool:
        """Whether a run under this limit could say something new."""
        known = self.get(case, tool)
        if known is None or known.answer == "error":
            return True
        return known.limit < limit and known.answer not in (*VERDICTS, "n/a")

    def add(self, case: Case, tool: Tool, measurement: Measurement) -> None:
        with self._lock:
            self._cases.setdefault(case.key, {})[tool.name] = measurement
            if self._file:
                write_atomically(self._file, json.dumps(self._cases, default=asdict, indent=1).encode())
