"""Against solutions in closed form, on grids whose sides differ so that no axis can be mistaken."""

import numpy as np
import pytest
import warpkit as wk
from support import DEVICE, ROOT, host_only, same

WALLS = {"bottom": wk.Wall(), "top": wk.Wall()}


@pytest.mark.parametrize("nz", [1, 3])
def test_a_driven_channel_is_a_parabola(nz):
    push = (1e-5, 0, 0)[: 2 + (nz > 1)]
    flow = wk.Flow(
        4,
        12,
        nz,
        viscosity=0.2,
        faces=WALLS,
        acceleration=push,
        trt=3 / 16,
        precision="f64",
        device=DEVICE,
    )
    flow.run(2000)
    y = np.arange(10) + 0.5
    velocity = flow.velocity()
    assert velocity.shape == (*flow.shape, len(push)) and flow.shape == (nz, 12, 4)[nz == 1 :]
    across = velocity[..., 1:-1, 0, 0]
    np.testing.assert_allclose(
        across, np.broadcast_to(1e-5 / 0.4 * y * (10 - y), across.shape), 1e-6
    )
    assert flow.step == 2000 and wk.last_run().device.startswith(DEVICE)


@pytest.mark.parametrize("precision, tolerance", [("f32", 1e-6), ("f16", 1e-3)])
def test_a_sliding_wall_gives_a_line(precision, tolerance):
    faces = {"left": wk.Wall(), "right": wk.Wall((0, 0.05))}
    flow = wk.Flow(10, 3, viscosity=0.3, faces=faces, precision=precision, device=DEVICE)
    flow.run(1000)
    assert flow.velocity().dtype == np.float32
    np.testing.assert_allclose(
        flow.velocity()[1, 1:-1, 1], 0.05 * (np.arange(8) + 0.5) / 8, atol=tolerance
    )


def test_a_shear_wave_decays_at_the_viscous_rate():
    flow = wk.Flow(64, 5, viscosity=0.05, precision="f64", device=DEVICE)
    wave = np.zeros((5, 64, 2))
    wave[..., 1] = 0.01 * np.sin(2 * np.pi * np.arange(64) / 64)
    flow.set_equilibrium(np.full((5, 64), 1.5, np.float32), wave)
    flow.run(500)
    np.testing.assert_allclose(
        flow.velocity(), wave * np.exp(-0.05 * (2 * np.pi / 64) ** 2 * 500), atol=3e-5
    )
    np.testing.assert_allclose(flow.density(), 1.5, rtol=1e-6)


def test_an_obstacle_takes_all_the_push():
    mask = np.zeros((16, 10), bool).T
    mask[3:6, 2:4] = True
    flow = wk.Flow(
        16,
        10,
        viscosity=0.3,
        obstacles=mask,
        acceleration=(1e-6, 0),
        precision="f64",
        device=DEVICE,
    )
    same(flow.solid(), mask)
    flow.run(3000)
    assert flow.force() == flow.force(0) == pytest.approx((154e-6, 0), abs=1e-8)


def test_an_inlet_rises_and_an_outlet_holds_its_density():
    faces = {**WALLS, "left": wk.Inlet((0.02, 0), parabolic=True), "right": wk.Outlet(1.01)}
    flow = wk.Flow(30, 13, viscosity=0.1, faces=faces, ramp=500, incompressible=True, device=DEVICE)
    flow.run(5)
    assert abs(flow.velocity()[6, 1, 0]) < 1e-3
    flow.run(4000)
    assert flow.velocity()[6, 15, 0] == pytest.approx(0.02, rel=0.02)
    assert flow.density()[6, -1] == pytest.approx(1.01, abs=1e-4)


def test_a_long_run_equals_short_ones():
    options = {"viscosity": 0.001, "velocity": (0.01, 0), "faces": WALLS, "smagorinsky": 0.1}
    whole, parts = (wk.Flow(4, 40, **options, device=DEVICE) for _ in range(2))
    whole.run(12_005)
    for steps in (1, 0, 6004, 6000):
        parts.run(steps)
    assert whole.velocity().max() > 0.005
    same(whole.velocity(), parts.velocity())


def test_instability_is_an_exception():
    faces = {**WALLS, "top": wk.Wall((0.5, 0)), "left": wk.Wall(), "right": wk.Wall()}
    with pytest.raises(wk.ConvergenceError, match="step"):
        wk.Flow(32, 32, viscosity=1e-6, faces=faces, device=DEVICE).run(20_000)


def test_a_case_file(tmp_path):
    text = "[domain]\nunits = lattice\nsize = 12 8\n[fluid]\nviscosity = 0.1\n[run]\nsteps = 9\n"
    text += "[top]\ntype = wall\nvelocity = {} 0\n"
    (tmp_path / "lid.ini").write_text(text.format(0.05))
    faces = {**WALLS, "top": wk.Wall((0.05, 0)), "left": wk.Wall(), "right": wk.Wall()}
    flows = (
        wk.Flow.from_case(tmp_path / "lid.ini", device=DEVICE),
        wk.Flow(14, 10, viscosity=0.1, trt=3 / 16, incompressible=True, faces=faces, device=DEVICE),
    )
    assert [flow.case for flow in flows] == [wk.Case(9, 1, 1), None]
    for flow in flows:
        flow.run(2000)
    np.testing.assert_allclose(flows[0].velocity(), flows[1].velocity(), atol=1e-6)
    (tmp_path / "lid.ini").write_text(text.format(0.25))
    with pytest.warns(RuntimeWarning, match="Mach"):
        wk.Flow.from_case(tmp_path / "lid.ini", device=DEVICE)


def test_a_case_in_si_units_gives_its_scales(tmp_path):
    text = "[domain]\nunits = si\nsize = 0.4 0.2\ncell_size = 0.05\n[fluid]\nviscosity = 0.01\n"
    (tmp_path / "box.ini").write_text(
        text + "density = 1\n[run]\ntime = 2\n[solver]\ntime_step = 0.02\n"
    )
    flow = wk.Flow.from_case(tmp_path / "box.ini", device=DEVICE)
    assert (flow.shape, flow.case) == ((6, 10), wk.Case(100, pytest.approx(0.05), 0.02))


def small(**options):
    return wk.Flow(4, 3, **{"viscosity": 0.1, **options})


@host_only
@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: small(viscosity=-1 / 6), ValueError, "viscosity is"),
        (lambda: small(velocity=(0, 0, 0)), ValueError, "must be 2 numbers"),
        (lambda: small(faces={"back": wk.Wall()}), ValueError, "left, right, bottom, top$"),
        (lambda: small(faces={"top": wk.Wall}), TypeError, "not a Wall"),
        (lambda: small(faces={"top": wk.Wall()}), ValueError, "periodic"),
        (lambda: small(obstacles=np.zeros((4, 3))), ValueError, r"needs \(3, 4\)"),
        (lambda: small().run(-1), ValueError, "steps is -1"),
        (lambda: small().set_equilibrium(np.full((3, 4), np.nan)), ValueError, "density"),
        (lambda: wk.Flow(10**5, 10**5, 10**5, viscosity=0.1, device="cpu"), MemoryError, "memory"),
        (lambda: wk.Flow.from_case(ROOT / "absent.ini"), FileNotFoundError, "absent.ini"),
        (lambda: wk.Flow.from_case(__file__), ValueError, "test_flow.py"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_permeability_does_not_depend_on_viscosity():
    sample = np.random.default_rng(5).random((12, 14)) < 0.15
    found = []
    for viscosity in (0.02, 0.5):
        flow = wk.Flow(
            14, 12, viscosity=viscosity, obstacles=sample, acceleration=(1e-7, 0), device=DEVICE
        )
        flow.run(4000)
        found.append(flow.permeability())
    assert found[0] == pytest.approx(found[1], rel=1e-3)
    assert flow.porosity() == pytest.approx(1 - sample.mean())


def test_permeability_between_outlets():
    faces = WALLS | {"left": wk.Outlet(1.001), "right": wk.Outlet()}
    flow = wk.Flow(20, 14, viscosity=0.2, faces=faces, device=DEVICE)
    flow.run(2000)
    assert flow.permeability() == pytest.approx(12, rel=0.01)


@pytest.mark.parametrize("side", [wk.Slip(), wk.Outlet()])
def test_a_stream_stays_uniform(side):
    faces = {"left": wk.Inlet((0.05, 0)), "right": wk.Outlet(), "bottom": side, "top": side}
    flow = wk.Flow(24, 10, viscosity=0.05, faces=faces, device=DEVICE)
    flow.run(4000)
    np.testing.assert_allclose(flow.velocity()[~flow.solid()] - (0.05, 0), 0, atol=3e-4)


def test_torque_between_cylinders():
    shapes = [wk.Sphere((24, 23), 10, spin=1e-3), wk.Sphere((24, 23), 20, invert=True)]
    flow = wk.Flow(48, 46, viscosity=0.2, shapes=shapes, device=DEVICE)
    flow.run(1000)
    exact = 4 * np.pi * 0.2 * 1e-3 * 400 / 3
    assert flow.torque((24, 23), 0) + flow.torque((24, 23), 1) == pytest.approx(
        (-exact, exact), rel=0.02
    )


def test_a_flow_rate_through_part_of_a_face():
    inlet = wk.Inlet((0.01, 0), parabolic=True, flow_rate=0.1, part=wk.Box((0, 3), (5, 9)))
    flow = wk.Flow(
        24, 14, viscosity=0.1, faces=WALLS | {"left": inlet, "right": wk.Outlet()}, device=DEVICE
    )
    flow.run(3000)
    assert flow.velocity()[:, 12, 0].sum() == pytest.approx(0.1, rel=1e-3)
    assert abs(flow.velocity()[11, 1, 0]) < 1e-3


@pytest.mark.parametrize("factor", ["t/50", wk.Table([0, 100], [0, 2])])
def test_means_under_a_force_that_grows(factor):
    flow = wk.Flow(
        4,
        3,
        viscosity=0.1,
        acceleration=(1e-4, 0),
        acceleration_factor=factor,
        statistics=True,
        device=DEVICE,
    )
    for _ in range(10):
        flow.run(10)
        flow.sample()
    speeds = 1e-6 * np.arange(10, 101, 10) ** 2
    np.testing.assert_allclose(flow.mean()[1][..., 0], speeds.mean(), rtol=1e-4)
    np.testing.assert_allclose(flow.rms()[1][..., 0], speeds.std(), rtol=1e-4)


def test_forces_that_oscillate_are_averaged_over_whole_periods():
    flow = wk.Flow(
        12,
        12,
        viscosity=0.5,
        shapes=[wk.Sphere((6, 6), 3)],
        acceleration=(1e-5, 0),
        acceleration_factor="1 + sin(2*pi*t/330)",
        statistics=True,
        device=DEVICE,
    )
    flow.run(1000)
    forces = flow.record_forces(1205, every=10)
    assert flow.step == 2205 and forces.history.shape == (120, 2)
    assert tuple(forces.history[-1]) == flow.force()
    assert forces.mean == pytest.approx((1e-5 * (~flow.solid()).sum(), 0), rel=1e-3, abs=1e-8)
    assert forces.rms[0] == pytest.approx(np.ptp(forces.history[:, 0]) / 8**0.5, rel=1e-2)
    assert forces.strouhal(6, 0.01) == pytest.approx(600 / 330, rel=1e-3)
    assert flow.rms()[1].max() > 0


def test_a_steady_force_has_no_period():
    flow = wk.Flow(
        12, 12, viscosity=0.5, shapes=[wk.Sphere((6, 6), 3)], acceleration=(1e-5, 0), device=DEVICE
    )
    flow.run(2000)
    forces = flow.record_forces(2000)
    assert forces.period is None and forces.strouhal(6, 0.01) is None
    assert forces.mean[0] == pytest.approx(flow.force()[0], rel=1e-4)
    with pytest.raises(ValueError, match="steps"):
        flow.record_forces(5, every=10)
