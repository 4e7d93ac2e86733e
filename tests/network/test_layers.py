"""The fused layers against plain torch."""

import copy

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from pcprobe.network import onednn
from pcprobe.network.papers import layers


def pair(seed, gain=None, shift=None):
    torch.manual_seed(seed)
    block = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.GELU(), nn.MaxPool2d(2))
    with torch.no_grad():
        block[1].weight.copy_(torch.randn(8) if gain is None else gain)
        block[1].bias.copy_(torch.randn(8) - 0.5 if shift is None else shift)
    return block, copy.deepcopy(block).double()


def compare(ours, plain, images):
    block, below = layers.Block(ours, images, first=False), images.double().requires_grad_()
    expected = plain(below)
    assert_close(block.output.double(), expected, rtol=1e-4, atol=1e-5)
    upstream = torch.randn(expected.shape)
    expected.backward(upstream.double())
    pairs = [(block.learn(upstream), below.grad)]
    pairs += [(a.grad, b.grad) for a, b in zip(ours.parameters(), plain.parameters(), strict=True)]
    for found, exact in pairs:
        assert (found - exact).norm() <= 2e-4 * exact.norm() + 1e-5
    for name in ("running_mean", "running_var"):
        assert_close(getattr(ours[1], name).double(), getattr(plain[1], name), rtol=1e-5, atol=1e-6)


@given(seed=st.integers(0, 10**6), count=st.integers(1, 5), side=st.sampled_from([2, 4, 10]))
def test_block_with_scales_of_both_signs(seed, count, side):
    compare(*pair(seed), torch.randn(count + 1, 3, side, side))


def test_block_where_the_smallest_input_wins():
    compare(*pair(0, gain=torch.full((8,), 0.3), shift=torch.full((8,), -2.0)), torch.randn(4, 3, 8, 8))


def test_block_with_zero_scale_where_every_window_ties():
    compare(*pair(0, gain=torch.zeros(8)), torch.randn(4, 3, 8, 8))


@pytest.mark.parametrize("gain", [1.0, -1.0])
def test_ties_go_to_the_first_element(gain):
    ours, plain = pair(0, gain=torch.full((8,), gain))
    with torch.no_grad():
        ours[0].weight.copy_(torch.randint(-1, 2, (8, 3, 3, 3)))
        plain[0].weight.copy_(ours[0].weight)
    compare(ours, plain, torch.randint(0, 2, (4, 3, 8, 8)).float())


def test_statistics_survive_a_large_mean():
    ours, plain = pair(0)
    with torch.no_grad():
        for block in (ours, plain):
            block[0].weight.zero_()[:, :, 1, 1] = 1
    images = torch.randn(8, 3, 16, 16) + 300
    layers.Block(ours, images, first=True)
    plain(images.double())
    assert_close(ours[1].running_var.double(), plain[1].running_var, rtol=1e-5, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_block_in_evaluation_mode(dtype):
    ours, plain = pair(1)
    images = torch.randn(3, 3, 6, 6, dtype=torch.float64)
    plain(images * 2 + 1)
    ours.load_state_dict(plain.state_dict())
    with torch.no_grad():
        found = layers.Block(ours.to(dtype).eval(), images.to(dtype), first=True).output
    assert_close(found.double(), plain.eval()(images), rtol=1e-4, atol=1e-5)


@given(seed=st.integers(0, 10**6), side=st.integers(1, 5))
def test_upsampling_convolution(seed, side):
    torch.manual_seed(seed)
    conv = nn.Conv2d(5, 3, 3, padding=1).double()
    above = torch.randn(2, 5, side, side, dtype=torch.float64, requires_grad=True)
    below = torch.randn(2, 3, 2 * side, 2 * side, dtype=torch.float64)
    predicted = conv(F.interpolate(above, scale_factor=2))
    expected = torch.autograd.grad(predicted, [above, conv.weight, conv.bias], below)
    with torch.no_grad():
        fused = layers.UpsamplingConv(conv)
        assert_close(fused.error(below, above), below - predicted)
        fused.set_gradient(below, above, 1.0)
        assert_close((fused.adjoint(below), conv.weight.grad, conv.bias.grad), expected)


@pytest.mark.parametrize("used", [onednn._ONEDNN, False])
@given(sizes=st.tuples(*[st.integers(1, 40)] * 3), flips=st.tuples(st.booleans(), st.booleans()))
def test_product_in_any_layout(used, sizes, flips):
    shapes = zip((sizes[:2], sizes[1:]), flips, strict=True)
    left, right = (torch.randn(shape[::-1]).T if flip else torch.randn(shape) for shape, flip in shapes)
    bias = torch.randn(sizes[2])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(onednn, "_ONEDNN", used)
        patch.setattr(onednn, "_FEW", 0)
        assert_close(onednn.packed_product(right, len(left))(left), left @ right, rtol=1e-4, atol=1e-4)
        assert_close(onednn.product(left, right, bias), left @ right + bias, rtol=1e-4, atol=1e-4)
