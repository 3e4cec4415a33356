#!/usr/bin/env python3
"""Print carbon's pseudopotential in QMCPACK's XML format: ./make_potential.py > C.BFD.xml

The Gaussians are those of M. Burkatzki, C. Filippi and M. Dolg, J. Chem. Phys. 126, 234105 (2007).
"""

from collections.abc import Callable
from math import exp

VALENCE = 4
POINTS = 2001
LAST_RADIUS = 4.0  # bohr; by then every Gaussian is below 1e-24
CUTOFF = 1.7  # bohr; the range of the non-local part
GRID = f'<grid type="linear" units="bohr" ri="0" rf="{LAST_RADIUS}" npts="{POINTS}"/>'


def r_times_local(r: float) -> float:
    return (
        VALENCE * (exp(-8.35973821 * r**2) - 1)
        + 33.43895285 * r**2 * exp(-4.48361888 * r**2)
        - 19.17537323 * r * exp(-3.93831258 * r**2)
    )


def r_times_s(r: float) -> float:
    return r_times_local(r) + 22.55164191 * r * exp(-5.02991637 * r**2)


def channel(letter: str, r_times_v: Callable[[float], float]) -> str:
    values = [f"{r_times_v(LAST_RADIUS * i / (POINTS - 1)):.12f}" for i in range(POINTS)]
    rows = "\n".join(" ".join(values[start : start + 6]) for start in range(0, POINTS, 6))
    return f"""\
    <vps l="{letter}" cutoff="{CUTOFF}">
      <radfunc>
        {GRID}
        <data>
{rows}
        </data>
      </radfunc>
    </vps>"""


def main() -> None:
    print(f"""\
<?xml version="1.0"?>
<!-- Written by make_potential.py from Burkatzki, Filippi and Dolg, J. Chem. Phys. 126, 234105 (2007). -->
<pseudo version="0.5">
  <header symbol="C" atomic-number="6" zval="{VALENCE}"/>
  {GRID}
  <semilocal units="hartree" format="r*V" npots-down="2" npots-up="0" l-local="1">
{channel("s", r_times_s)}
{channel("p", r_times_local)}
  </semilocal>
</pseudo>""")


if __name__ == "__main__":
    main()
