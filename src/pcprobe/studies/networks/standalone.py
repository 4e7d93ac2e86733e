"""The training and evaluation nodes outside a study's folder, for `pcprobe train` and `pcprobe evaluate`."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pcprobe.data.sources import load_split
from pcprobe.errors import InputError
from pcprobe.files import arrays_digest, file_digest, locked, write_atomically
from pcprobe.pipeline import runner, superseded
from pcprobe.pipeline.checks import Checks
from pcprobe.pipeline.code import code_hash, node_named
from pcprobe.pipeline.formats import embedded, encode, encode_outputs
from pcprobe.pipeline.job import Folder, Job, Work
from pcprobe.pipeline.receipts import Receipt, read_receipt, setting_changes
from pcprobe.pipeline.resume import resume_file
from pcprobe.pipeline.study import explained
from pcprobe.studies.loading import network_study
from pcprobe.studies.networks.study import NetworkStudy


def protocol(
    name: str, config: list[str] | None, data: Path | None, solver: str | None, threads: int | None
) -> NetworkStudy:
    study = network_study(
        name, config, {key: value for key, value in (("threads", threads), ("data_dir", data)) if value}
    )
    chosen = study.solver.model_copy(update={"name": str(solver or study.solver.name)})
    return study.model_copy(update={"solver": chosen})


def _settings(make: Any, *arguments: Any) -> dict[str, Any]:
    try:
        return make(*arguments).plain()
    except ValidationError as error:
        raise InputError(explained(error)) from None


def train(
    study: NetworkStudy, condition: str, seed: int, alpha: float | None, steps: int | None, out: Path
) -> dict[str, Any]:
    """Returns the receipt. A finished run is not repeated, and one with other settings is set aside."""
    settings = _settings(study.run_settings, condition, seed, alpha) | ({"max_steps": steps} if steps else {})
    outputs = {"checkpoint": "results/checkpoint.safetensors", "history": "results/history.parquet"}
    job, folder = Job("train", outputs, {}, settings, study.compute), Folder(out, out)
    with locked(out, str(out)):
        split, checks = load_split(study.data, study.data_dir, train=True), _checks(study)
        provenance = runner.describe(job, {"data": arrays_digest(split._asdict())}, checks.code)
        receipt = read_receipt(folder / job.receipt)
        is_finished = receipt and _is_finished(job, folder, receipt, provenance)
        if receipt and is_finished and checks.by_witness(job, receipt).verdict == "same":
            return receipt
        work = Work(f"{condition}/seed-{seed}", settings, {}, job.options)
        work.resume = resume_file(job, folder, provenance, checks)
        payloads = node_named("train").train(work, split, int(split.labels.max()) + 1)
        superseded.keep_run(job, folder)
        provenance["facts"] = work.facts
        contents = encode_outputs(job, payloads, provenance)
        receipt = runner.receipt_for(job, contents, provenance, checks, work.resume.clock)
        runner.publish(job, folder, contents, receipt)
        work.resume.remove()
    return receipt


def _checks(study: NetworkStudy) -> Checks:
    return Checks(None, code_hash(study.code_files()))


def _is_finished(job: Job, folder: Folder, receipt: Receipt, provenance: dict[str, Any]) -> bool:
    is_intact = receipt["outputs"] == {key: file_digest(folder / name) for key, name in job.outputs.items()}
    is_alike = all(receipt[key] == provenance[key] for key in ("inputs", "threads", "device"))
    return is_intact and is_alike and not setting_changes(receipt["settings"], job.settings)


def _require_trained_as(
    study: NetworkStudy, condition: str, checkpoint: Path, trained: dict[str, Any]
) -> None:
    """α_gen, the optimiser's schedule and the solver may differ from the study's."""

    def defining(settings: dict[str, Any]) -> dict[str, Any]:
        found = {key: settings.get(key) for key in ("readout", "scaling", "network", "decoder")}
        return found | {"dynamics": settings["dynamics"] | {"alpha_gen": None}}

    if changes := setting_changes(defining(trained), defining(study.run_settings(condition, 0).plain())):
        told = "; ".join(f"its {key} is {found}, not {wanted}" for key, found, wanted in changes[:3])
        raise InputError(
            f"{checkpoint} was not trained as {condition} of study {study.name}: {told}. "
            "Give the --condition, --study and --config that it was trained with"
        )
    if trained.get("decoder") and trained.get("max_steps"):
        raise InputError(
            f"{checkpoint} was trained with --steps, so its decoder, which comes last, may be untrained"
        )


def evaluate(
    study: NetworkStudy, condition: str, checkpoint: Path, alpha: float | None, images: int | None, out: Path
) -> Any:
    """Returns the table. A checkpoint of ours says how it was trained, and is held to that."""
    if out.suffix.lower() != ".parquet" or (out.exists() and out.samefile(checkpoint)):
        raise InputError(f"--out must name a .parquet file other than the checkpoint, not {out}")
    if not study.condition(condition).trains_generator:
        raise InputError(f"condition {condition} trains no generator, so it has no probe")
    if trained := (embedded(checkpoint, ".safetensors") or {}).get("settings", {}):
        _require_trained_as(study, condition, checkpoint, trained)
        alpha = trained["dynamics"]["alpha_gen"] if alpha is None else alpha
    settings = _settings(study.probe_settings, condition, images, alpha, trained.get("seed", 0))
    job = Job("evaluate", {}, {}, settings, study.compute)
    split = load_split(study.data, study.data_dir, train=False)
    work = Work(str(checkpoint), settings, {"checkpoint": checkpoint}, job.options)
    provenance = runner.describe(
        job,
        {"checkpoint": file_digest(checkpoint), "data": arrays_digest(split._asdict())},
        _checks(study).code,
    )
    table = node_named("evaluate").probe(work, split)["evaluation"]
    write_atomically(out, encode(table, ".parquet", provenance | {"facts": work.facts}))
    return table
