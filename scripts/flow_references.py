"""The published figures that validate_flow.py compares with."""

# Ghia, Ghia and Shin, J. Comput. Phys. 48 (1982), tables I and II: by the point out of 128, the
# velocity across the centre line over the lid's, at Re 100, 400 and 1000. None is a misprint.
GHIA_RE = (100, 400, 1000)
GHIA: dict[str, dict[int, tuple[float | None, ...]]] = {
    "ux": {
        125: (0.84123, 0.75837, 0.65928),
        124: (0.78871, 0.68439, 0.57492),
        123: (0.73722, 0.61756, 0.51117),
        122: (0.68717, 0.55892, 0.46604),
        109: (0.23151, 0.29093, 0.33304),
        94: (0.00332, 0.16256, 0.18719),
        79: (-0.13641, 0.02135, 0.05702),
        64: (-0.20581, -0.11477, -0.06080),
        58: (-0.21090, -0.17119, -0.10648),
        36: (-0.15662, -0.32726, -0.27805),
        22: (-0.10150, -0.24299, -0.38289),
        13: (-0.06434, -0.14612, -0.29730),
        9: (-0.04775, -0.10338, -0.22220),
        8: (-0.04192, -0.09266, -0.20196),
        7: (-0.03717, -0.08186, -0.18109),
    },
    "uy": {
        124: (-0.05906, -0.12146, -0.21388),
        123: (-0.07391, -0.15663, -0.27669),
        122: (-0.08864, -0.19254, -0.33714),
        121: (-0.10313, -0.22847, -0.39188),
        116: (-0.16914, None, -0.51550),
        110: (-0.22445, -0.44993, -0.42665),
        103: (-0.24533, -0.38598, -0.31966),
        64: (0.05454, 0.05188, 0.02526),
        30: (0.17527, 0.30174, 0.32235),
        29: (0.17507, 0.30203, 0.33075),
        20: (0.16077, 0.28124, 0.37095),
        12: (0.12317, 0.22965, 0.32627),
        10: (0.10890, 0.20920, 0.30353),
        9: (0.10091, 0.19713, 0.29012),
        8: (0.09233, 0.18360, 0.27485),
    },
}

# The refined values of Schaefer and Turek's (1996) cylinder in a channel, and their band.
STEADY = {"cd": 5.579535, "cl": 0.010619, "dp": 0.117520}
SHEDDING = {"cd": 3.2274, "cl": 0.9866}
STROUHAL_BAND = (0.295, 0.305)

# Schiller and Naumann's fit to the standard drag curve, at Re 100.
SPHERE_CD = 24 / 100 * (1 + 0.15 * 100**0.687)

# Its variant 2D-3, whose inflow rises and falls, as refined by John (2004).
PULSE = {"cd": 2.950921575, "cl": 0.47795}

# A cylinder in open flow at Re 100: Williamson (1989), and Park, Kwon and Choi (1998).
OPEN_CYLINDER = {"strouhal": 0.164, "cd": 1.33}

# Erturk (2008): where the flow behind a step reattaches, in its heights, by the Reynolds number.
REATTACHMENT = {100: 2.922, 400: 8.237}

# Zick and Homsy (1982): the drag in a simple cubic array of touching spheres, over Stokes's.
TOUCHING_SPHERES = 42.1
