"""Load a network from the user's own file, and see that it keeps to the protocol of docs/networks.md."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import nn

from pcprobe.errors import InputError
from pcprobe.network.architectures.kind import Task
from pcprobe.network.base import Network

MODULE = "pcprobe_own_network"


@contextmanager
def _as_script(settings: Any) -> Iterator[ModuleType]:
    """Let the file import its neighbours. They are forgotten afterwards, so none is ever out of date."""
    folder, before, bytecode = settings.file.resolve().parent, set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode, sys.modules[MODULE] = True, ModuleType(MODULE)
    try:
        yield sys.modules[MODULE]
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = bytecode
        neighbours = [name for name in set(sys.modules) - before if _is_neighbour(name, folder)]
        imported = [getattr(sys.modules.pop(name), "__file__", None) for name in [MODULE, *neighbours]]
    listed = {path.resolve() for path in settings.code_files}
    if unlisted := sorted({Path(each).resolve() for each in imported if each} - listed):
        raise InputError(
            f"{settings.file} imports {', '.join(map(str, unlisted))}. List that under network.files, "
            "so that a change to it is noticed"
        )


def _is_neighbour(name: str, folder: Path) -> bool:
    module, top = sys.modules[name], folder / name.partition(".")[0]
    places = [getattr(module, "__file__", None), *vars(module).get("__path__", ())]
    return any(
        Path(each) == top.with_suffix(".py") or Path(each).is_relative_to(top) for each in places if each
    )


def own_network(settings: Any, task: Task) -> Network:
    """`settings` is an `OwnNetwork`."""
    what = f"{settings.name} in {settings.file}"
    for path in settings.code_files:
        if not path.is_file():
            raise InputError(f"network: there is no file {path}")
    try:
        with _as_script(settings) as module:
            module.__file__ = str(settings.file.resolve())
            exec(compile(settings.file.read_bytes(), module.__file__, "exec"), vars(module))
            if not hasattr(module, settings.name):
                raise InputError(f"network.name: {settings.file} has no {settings.name}")
            make, options = getattr(module, settings.name), settings.options or {}
            network, other = (
                _wrapped(make(task.shape, task.classes, **options), task, what) for _ in range(2)
            )
            _require_a_chain(network, other, task, what)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{what} failed on images of shape {task.shape}:\n{traceback.format_exc()}"
        ) from error
    return network


def _wrapped(made: Any, task: Task, what: str) -> Network:
    lists = []
    for name in ("up", "down") if task.generates else ("up",):
        maps = getattr(made, name, None)
        if not isinstance(maps, list | tuple | nn.ModuleList | nn.Sequential):
            use = "its rule has top-down errors, so " if name == "down" else ""
            raise InputError(f"{what}: {use}it needs `{name}`, a list of torch modules")
        if name == "down" and not task.reconstructs:
            maps = [nn.Identity(), *list(maps)[1:]]
        if not all(isinstance(each, nn.Module) for each in maps):
            raise InputError(f"{what}: each item of `{name}` must be a torch module")
        lists.append(nn.ModuleList(maps).to("cpu", torch.get_default_dtype()))
    up, down = lists[0], lists[1] if task.generates else nn.ModuleList()
    if len(up) < 2:
        raise InputError(f"{what}: `up` needs at least two maps, so that there is a latent between them")
    if task.generates and len(down) != len(up):
        raise InputError(f"{what}: `up` has {len(up)} maps, but `down` has {len(down)}")
    return Network(task.classes, up, down)


@torch.no_grad()
def _require_a_chain(network: Network, other: Network, task: Task, what: str) -> None:
    """Shapes must meet. And the tensors must decide the maps, or a checkpoint would not hold them."""
    images = torch.randn(3, *task.shape).contiguous(memory_format=torch.channels_last)
    weights = {name: value.clone() for name, value in network.tensors().items()}
    other.load(weights)
    outputs = []
    for each in (network, other):
        latents, logits = each.train().sweep(images)
        if logits.shape != (len(images), task.classes):
            raise InputError(f"{what}: its output has shape {tuple(logits.shape[1:])}, not ({task.classes},)")
        layers = [images, *latents, logits]
        outputs.append(list(layers))
        for level in range(0 if task.reconstructs else 1, len(each.down)):
            predicted = each.down[level](layers[level + 1])
            if predicted.shape != layers[level].shape:
                shapes = (tuple(value.shape[1:]) for value in (predicted, layers[level]))
                raise InputError("{}: down[{}] gives shape {}, not {}".format(what, level, *shapes))
            outputs[-1].append(predicted)
    if not all(map(torch.equal, *outputs)):
        raise InputError(
            f"{what}: two copies with the same weights differ. An energy cannot have dropout or other "
            "randomness, and every tensor must be a parameter or a buffer"
        )
    network.load(weights)
