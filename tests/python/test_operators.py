"""Inside PyTorch's tracers, transforms and autograd, a call gives what it gives outside."""

import io

import pytest
import warpkit as wk
from support import DEVICE, host_only, python

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
PLACE = "cuda" if DEVICE == "gpu" else "cpu"

CALLS = {
    "sort": lambda x: wk.sort(x),
    "sort by columns": lambda x: wk.sort(x, dim=0, descending=True, return_indices=True),
    "sort flat": lambda x: wk.sort(x, None),
    "sort into": lambda x: wk.sort(x, out=x * 0) + 1,
    "argsort": lambda x: wk.argsort(x.T, stable=True),
    "sort_pairs": lambda x: wk.sort_pairs(x[:, 0], x),
    "lexsort": lambda x: wk.lexsort([x[0], x[1] > 0]),
    "lexsort rows": lambda x: wk.lexsort([x, x > 0], 0),
    "merge": lambda x: wk.merge(wk.sort(x[0]), wk.sort(x[1])),
    "top_k": lambda x: wk.top_k(x, 2, 0),
    "median": lambda x: (wk.median(x), wk.median(x, 0)),
    "quantile": lambda x: (wk.quantile(x, [0.1, 0.6]), wk.quantile(x, [0.1, 0.6], 1)),
    "searchsorted": lambda x: wk.searchsorted(wk.sort(x[0]), x),
    "reductions": lambda x: (wk.sum(x), wk.argmin(x), wk.max(x > 0), wk.mean(x.long()), wk.norm(x)),
    "by axis": lambda x: (
        wk.sum(x > 0, 0),
        wk.argmax(x, 1),
        wk.norm(x, 0),
        wk.min(x, -1, keepdims=True),
    ),
    "dot": lambda x: wk.dot(x[0], x[1]),
    "add": lambda x: (wk.add(x.T, x.T), wk.axpy(0.5, x, x)),
    "cumsum": lambda x: (wk.cumsum(x), wk.cumsum(x.byte(), 0, exclusive=True)),
    "histogram": lambda x: (*wk.histogram(x, 4), *wk.histogram(x, 3, (0, 1))),
    "compress": lambda x: wk.compress(x[0] > 0, x, 1),
    "take": lambda x: wk.take(x, (x[0] > 0).long(), 1),
    "unique": lambda x: wk.unique(x.round(), True, True, True),
    "reduce_by_key": lambda x: wk.reduce_by_key(x[0] > 0, x[1], "max"),
}


def normal(seed, **options):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(3, 7, generator=generator, device="cpu", **options).to(PLACE)


def agree(got, wanted):
    parts = (part if isinstance(part, tuple | list) else [part] for part in (got, wanted))
    for ours, theirs in zip(*parts, strict=True):
        if isinstance(theirs, torch.Tensor):
            assert ours.dtype == theirs.dtype and ours.equal(theirs)
        else:
            assert ours.shape == () and ours.item() == theirs


def make_fx(call, x, **options):
    from torch.fx.experimental import proxy_tensor

    return proxy_tensor.make_fx(call, **options)(x)


def export(call, x):
    module = type("Module", (torch.nn.Module,), {"forward": lambda self, x: call(x)})()
    return torch.export.export(module, (x,)).module()


def compile_whole(call, x):
    torch.compiler.reset()
    return torch.compile(call, fullgraph=True, backend="aot_eager")


TRACERS = {
    "jit.trace": torch.jit.trace,
    "make_fx": make_fx,
    "symbolic": lambda call, x: make_fx(call, x, tracing_mode="symbolic"),
    "export": export,
    "compile": compile_whole,
}


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("tracer", TRACERS if DEVICE == "cpu" else ["make_fx"])
@pytest.mark.parametrize("name", CALLS)
def test_a_traced_call_works_on_other_values(name, tracer):
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        traced = TRACERS[tracer](CALLS[name], normal(1))
        agree(traced(normal(2)), CALLS[name](normal(2)))


@host_only
@pytest.mark.parametrize("name", CALLS)
def test_shape_functions_tell_the_truth(name):
    graph = make_fx(CALLS[name], normal(1))
    checked = []

    class Checker(torch.fx.Interpreter):
        def call_function(self, target, args, kwargs):
            if getattr(target, "namespace", "") == "warpkit":
                tests = "test_schema", "test_faketensor"
                checked.append(torch.library.opcheck(target, args, kwargs, test_utils=tests))
            return super().call_function(target, args, kwargs)

    Checker(graph).run(normal(2))
    assert checked


@host_only
def test_a_saved_trace_loads():
    stored = io.BytesIO()
    torch.jit.save(torch.jit.trace(CALLS["sort"], normal(1)), stored)
    stored.seek(0)
    assert torch.jit.load(stored)(normal(2)).equal(normal(2).sort().values)


@host_only
def test_inductor_is_the_first_to_need_the_operators():
    done = python("""if True:
        import sys, warpkit as wk
        wk.sort([2, 1])
        assert "torch" not in sys.modules
        import torch
        wk.sort(torch.ones(2))
        assert "warpkit.operators" not in sys.modules
        ranked = torch.compile(lambda x: wk.argsort(wk.sort(x, dim=0)), fullgraph=True)
        print(ranked(torch.tensor([[5.0, 1.0], [0.0, 2.0]])).tolist())
    """)
    assert done.stdout == "[[0, 1], [1, 0]]\n", done.stderr


DIFFERENTIABLE = {
    "sort": (lambda x: wk.sort(x, 0), lambda x: x.sort(0).values),
    "flat": (lambda x: wk.sort(x, None, return_indices=True)[0], lambda x: x.flatten().sort()[0]),
    "argsort": (lambda x: x[wk.argsort(x[:, 0])], lambda x: x[x[:, 0].argsort()]),
    "top_k": (lambda x: wk.top_k(x, 3)[0], lambda x: x.topk(3).values),
    "pairs": (lambda x: wk.sort_pairs(x[:, 1], x)[1], lambda x: x[x[:, 1].argsort()]),
}


def backward(call, x):
    x = x.clone().requires_grad_()
    call(x).backward()
    return x.grad


def dual(call, x):
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(call(forward_ad.make_dual(x, normal(3)))).tangent


DERIVATIVES = {
    "backward": backward,
    "dual": dual,
    "grad": lambda call, x: torch.func.grad(call)(x),
    "jvp": lambda call, x: torch.func.jvp(call, (x,), (normal(3),))[1],
    "hessian": lambda call, x: torch.func.hessian(call)(x),
    "vmap of grad": lambda call, x: torch.vmap(torch.func.grad(call))(torch.stack([x, -x])),
    "compiled": lambda call, x: backward(compile_whole(call, x), x),
    "compiled grad": lambda call, x: compile_whole(torch.func.grad(call), x)(x),
}


@pytest.mark.parametrize("derivative", DERIVATIVES if DEVICE == "cpu" else ["backward"])
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_sorted_values_have_pytorchs_derivatives(name, derivative):
    def loss(call):
        return lambda x: call(x).flatten().cumsum(0).square().sum()

    got, wanted = (DERIVATIVES[derivative](loss(call), normal(1)) for call in DIFFERENTIABLE[name])
    assert wanted.abs().sum() > 0
    torch.testing.assert_close(got, wanted)


@pytest.mark.parametrize("derivative", ["backward", "dual", "grad", "jvp"])
@pytest.mark.parametrize("call", [wk.sum, wk.cumsum, wk.median, lambda x: wk.add(x.detach(), x)])
def test_other_calls_refuse_to_lose_a_derivative(call, derivative):
    with pytest.raises(TypeError, match="computes none"):
        DERIVATIVES[derivative](call, normal(1))


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_vmap(axis):
    batch = torch.stack([normal(seed) for seed in range(4)], 1)
    for call in (wk.sort, wk.argsort, wk.cumsum, lambda x, axis: wk.top_k(x, 2, axis)[1]):
        wanted = torch.stack([call(x, axis) for x in batch.unbind(1)])
        agree(torch.vmap(call, (1, None))(batch, axis), wanted)


def test_numbers_stay_numbers_outside_a_trace():
    weights = torch.nn.Parameter(normal(1))
    assert type(wk.argmax(weights)) is int
    with torch.no_grad():
        assert type(wk.sum(weights)) is float
    with torch.device(PLACE):
        assert wk.sum(normal(1)) == wk.sum(weights.detach())
    assert wk.top_k(torch.empty(4, 9, device="meta"), 2)[1].shape == (4, 2)
    with pytest.raises(TypeError, match="in one place"):
        wk.add(normal(1), normal(1).to("meta"))


def test_results_are_laid_out_and_typed_as_pytorchs():
    x = normal(1)
    assert wk.sort(x, 0).is_contiguous() and wk.argsort(x, 0).is_contiguous()
    assert wk.sort(x.T, 0).stride() == x.T.sort(0).values.stride()
    small = (x * 99).abs().byte()
    agree(wk.cumsum(small, 0) + 1, small.cumsum(0) + 1)
    agree(wk.sum(small, 1), small.sum(1))
