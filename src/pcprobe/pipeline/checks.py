"""Whether a result that other code made is what the present code would make. Answers are remembered."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pcprobe.errors import InputError
from pcprobe.files import canonical, digest, read_json, write_atomically
from pcprobe.pipeline import version_1
from pcprobe.pipeline.code import is_costly, node_named
from pcprobe.pipeline.formats import encode_outputs
from pcprobe.pipeline.job import IMAGES, Folder, Job, work_for
from pcprobe.pipeline.ledger import Ledger
from pcprobe.pipeline.receipts import Receipt, result_hash
from pcprobe.pipeline.store import NUMERIC

SEEDS = ("seed", "replicate")


class Outcome(NamedTuple):
    verdict: Literal["same", "reworded", "changed", "unchecked"]
    """`reworded` has the same numbers. `unchecked` means that there is nothing to check it by."""
    detail: str = ""


def _with_one_seed(settings: Any) -> Any:
    """So that the seeds of a condition share a witness."""
    if isinstance(settings, dict):
        return {key: 1 if key in SEEDS else _with_one_seed(value) for key, value in settings.items()}
    return list(map(_with_one_seed, settings)) if isinstance(settings, list) else settings


class Checks:
    def __init__(self, folder: Folder | None, code: str) -> None:
        """Without a folder, nothing is remembered beyond this object."""
        self.folder, self.code = folder, code
        self.answers: dict[str, Any] = {}
        self.place = folder.results / "store" / "checks" / code[:16] if folder else None

    def _remembered(self, question: Any, answer: Callable[[], Any]) -> Any:
        key = digest(question)[:16]
        if key not in self.answers:
            path = self.place / f"{key}.json" if self.place else None
            if path and path.exists():
                self.answers[key] = read_json(path)
            else:
                self.answers[key] = answer()
                with suppress(OSError):  # A study on a disk that is read-only can still be checked.
                    if path:
                        write_atomically(path, canonical(self.answers[key]).encode())
        return self.answers[key]

    def is_costly(self, node: str) -> bool:
        """Remembered, since asking a node imports its libraries."""
        return self._remembered(node, lambda: is_costly(node))

    def forget_other_code(self) -> None:
        for place in self.place.parent.glob("*/") if self.place else ():
            if place != self.place:
                shutil.rmtree(place)

    def _witness(self, node: str, settings: dict[str, Any]) -> dict[str, Any] | None:
        """The present code's. None if its miniature cannot be run, as when it diverges."""

        def made() -> dict[str, Any] | None:
            try:
                return node_named(node).witness(settings)
            except InputError:
                return None

        return self._remembered([node, settings], made)

    def evidence(self, job: Job) -> dict[str, Any]:
        """What a result of `job` that is made now will later be checked by."""
        has_witness = hasattr(node_named(job.node), "witness")
        witness = self._witness(job.node, _with_one_seed(job.settings)) if has_witness else None
        return {"code": self.code, "witness": witness}

    def is_kept(self, job: Job, receipt: Receipt, ledger: Ledger) -> bool:
        """Whether `pcprobe rerun` let this result stand beside a fix, and the code behaves as it did then."""
        entry = ledger.kept(job.run or "", result_hash(receipt)) or {}
        return "under" in entry and self.by_witness(job, entry["under"]).verdict == "same"

    def by_witness(self, job: Job, evidence: dict[str, Any]) -> Outcome:
        """`evidence` is a receipt, or anything else with the `code` and `witness` of a result."""
        from pcprobe.witness import disagreement

        if evidence["code"] == self.code:
            return Outcome("same")
        if released := evidence.get("released_node"):
            cases = version_1.recorded()[released]["cases"]
        elif evidence.get("witness"):
            cases = [{"settings": _with_one_seed(job.settings), "witness": evidence["witness"]}]
        else:
            return Outcome("unchecked", "it has no witness")
        for case in cases:
            if difference := disagreement(case["witness"], self._witness(job.node, case["settings"]) or {}):
                return Outcome("changed", f"in a miniature of the job, {difference}")
        return Outcome("same")

    def by_building(self, job: Job, receipt: Receipt) -> Outcome:
        """For a job that is cheap, and whose files are intact. A figure is simply drawn again."""
        if receipt["code"] == self.code:
            return Outcome("same")
        if job.name in IMAGES:
            return self._data(job, receipt)
        if not any(name.endswith(NUMERIC) for name in job.outputs.values()):
            return Outcome("reworded", "other code made it")
        try:
            return Outcome(*self._remembered([job.settings, receipt["outputs"]], lambda: self._built(job)))
        except Exception as error:  # It may need a new column. If not, running it shows the error in full.
            return Outcome("reworded", f"it cannot be made from its inputs as they are ({error!r})")

    def _built(self, job: Job) -> Outcome:
        from pcprobe.pipeline.numbers import compare

        assert self.folder and not is_costly(job.node)
        contents = encode_outputs(job, node_named(job.node).build(work_for(job, self.folder)), {})
        outcome = Outcome("same")
        for key, name in job.outputs.items():
            stored = (self.folder / name).read_bytes()
            for each in compare(stored, contents[key], Path(name).suffix, may_grow=True)[:1]:
                detail = f"{each.where} was {each.old!s:.60}, and is now {each.new!s:.60}"
                if each.is_number:
                    return Outcome("changed", detail)
                outcome = Outcome("reworded", detail)
        return outcome

    def _data(self, job: Job, receipt: Receipt) -> Outcome:
        """The images are loaded again, but not fetched again."""
        assert self.folder
        node, work = node_named(job.node), work_for(job, self.folder)
        if not node.is_at_hand(work):
            return Outcome("unchecked", "its source is not here")

        def loaded() -> Outcome:
            content = encode_outputs(job, node.build(work), {})["data"]
            same = hashlib.sha256(content).hexdigest() == receipt["outputs"]["data"]
            return Outcome("same") if same else Outcome("changed", "it now gives other images or labels")

        return Outcome(*self._remembered([job.settings, receipt["outputs"]], loaded))
