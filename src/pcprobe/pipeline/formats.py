"""Payloads to bytes and back, by file suffix, with the provenance inside where the format has room."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pcprobe.errors import InputError
from pcprobe.files import canonical, json_bytes, read_json
from pcprobe.pipeline.job import IMAGES, Job

KEY = "pcprobe"


def _with_palette(png: io.BytesIO, stamp: str) -> bytes:
    """A plot looks the same in 256 colours, at a third of the size."""
    from PIL import Image, PngImagePlugin

    metadata, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
    metadata.add_text(KEY, stamp)
    drawn = Image.open(png)
    reduced = drawn.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    reduced.save(buffer, "png", pnginfo=metadata, dpi=drawn.info["dpi"])
    return buffer.getvalue()


def encode(payload: Any, suffix: str, provenance: dict[str, Any]) -> bytes:
    """A DataFrame, a dict, a dict of arrays, a matplotlib Figure, or text."""
    stamp, buffer = canonical(provenance), io.BytesIO()
    if suffix == ".json":
        return json_bytes(payload | {"provenance": provenance})
    if suffix == ".safetensors":
        from safetensors.numpy import save

        return save(payload, {KEY: stamp})
    if suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        table = pa.Table.from_pandas(payload, preserve_index=False).replace_schema_metadata({KEY: stamp})
        floats = [column.name for column in table.schema if pa.types.is_floating(column.type)]
        pq.write_table(table, buffer, compression="zstd", use_dictionary=False, use_byte_stream_split=floats)
    elif suffix == ".png":
        payload.savefig(buffer, format="png", dpi=200, metadata={KEY: stamp})
        if not any(axes.images for axes in payload.axes):
            return _with_palette(buffer, stamp)
    elif suffix == ".pdf":
        payload.savefig(buffer, format="pdf", metadata={"Keywords": stamp, "CreationDate": None})
    else:
        return payload.encode()
    return buffer.getvalue()


def encode_outputs(job: Job, payloads: Mapping[str, Any], provenance: dict[str, Any]) -> dict[str, bytes]:
    """The images' file depends on nothing but the images, since its hash is part of every run's identity."""
    return {
        key: encode(payloads[key], Path(name).suffix, {"format": 1} if name in IMAGES else provenance)
        for key, name in job.outputs.items()
    }


def read_arrays(path: Path, *names: str) -> dict[str, Any]:
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        return {name: file.get_tensor(name) for name in names or file.keys()}


def embedded(path: Path, suffix: str | None = None) -> Any:
    """The provenance inside a table, report or tensor file; None if it has none."""
    stamp, suffix = None, suffix or path.suffix
    if suffix == ".json":
        return read_json(path).get("provenance")
    if suffix == ".parquet":
        import pyarrow.parquet as pq

        stamp = (pq.read_schema(path).metadata or {}).get(KEY.encode())
    elif suffix == ".safetensors":
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(path, "numpy") as file:
                stamp = (file.metadata() or {}).get(KEY)
        except SafetensorError as error:
            raise InputError(f"{path} is not a whole safetensors file: {error}") from error
    return json.loads(stamp) if stamp else None


def report_origin(path: Path) -> Literal["workflow", "analyse"] | None:
    """What wrote this h*.json; None if pcprobe did not."""
    try:
        provenance = read_json(path)["provenance"]
        from_workflow = "review" in provenance["inputs"] or "context" in provenance["settings"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return "workflow" if from_workflow else "analyse"
