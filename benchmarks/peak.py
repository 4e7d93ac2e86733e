"""Print the arithmetic in one fast training step, as direct sums, and the best rate of a thread, as JSON."""

import json
import math
import timeit

import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

from pcprobe.network.architectures.kind import Task
from pcprobe.network.checkpoints import RGB, initialised
from pcprobe.network.objective import Lesson
from pcprobe.network.onednn import product
from pcprobe.network.papers.gradients import fast_gradients
from pcprobe.network.runtime import prepare
from pcprobe.studies.loading import from_config


def operations(work):
    """The floating-point operations in the convolutions and matrix products of `work`."""

    def linear(left, _right, *_rest, out_shape):
        return 2 * math.prod(out_shape) * left[-1]

    custom = {torch.ops.mkldnn._linear_pointwise: linear} if torch.backends.mkldnn.is_available() else {}
    with FlopCounterMode(display=False, custom_mapping=custom) as counter:
        work()
    return counter.get_total_flops()


prepare(1)
square = torch.randn(1024, 1024)
maps, kernel = (
    torch.randn(n, 64, s, s).to(memory_format=torch.channels_last) for n, s in ((32, 32), (64, 3))
)
candidates = (lambda: square @ square, lambda: product(square, square), lambda: F.conv2d(maps, kernel))
found = {"peak": max(operations(work) / min(timeit.repeat(work, number=1, repeat=20)) for work in candidates)}
# With several threads, torch does the convolutions, and they can be counted.
torch.set_num_threads(2)
study = from_config({"study": "cifar10"})
for condition in study.conditions:
    run = study.run_settings(condition, 0)
    step = (initialised(run.network, Task(RGB, 10), 0), torch.randn(128, 3, 32, 32), torch.arange(128) % 10)
    found[condition] = operations(
        lambda step=step, run=run: fast_gradients(*step, run.dynamics, Lesson(run.readout))
    )
print(json.dumps(found))
