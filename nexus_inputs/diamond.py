"""The steps from Quantum ESPRESSO to twist-averaged DMC of diamond, which both machines' scripts share."""

from typing import Any

from nexus import dmc, generate_physical_system, generate_pwscf, generate_qmcpack, vmc
from splitqmc_convert import generate_splitqmc_convert

HALF_EDGE = 3.37316115  # bohr; half the edge of the cubic cell
TIMESTEPS = (0.04, 0.02)


def supercell(tiling: tuple[int, int, int]) -> Any:
    """With those twists of a 2x2x2 grid that differ by symmetry, and their weights."""
    return generate_physical_system(
        units="B",
        axes=[[HALF_EDGE, HALF_EDGE, 0], [0, HALF_EDGE, HALF_EDGE], [HALF_EDGE, 0, HALF_EDGE]],
        elem=["C", "C"],
        pos=[[0, 0, 0], [HALF_EDGE / 2] * 3],
        tiling=tiling,
        kgrid=(2, 2, 2),
        kshift=(0, 0, 0),
        symm_kgrid=True,
        C=4,
    )


def orbitals(system: Any, job: Any, cutoff: float) -> Any:
    """The density on a dense grid, the orbitals on the twists' k-points, and their conversion."""
    shared = {
        "job": job,
        "system": system,
        "input_type": "generic",
        "input_dft": "lda",
        "ecutwfc": cutoff,
        "conv_thr": 1e-8,
        "pseudos": ["C.BFD.upf"],
    }
    scf = generate_pwscf(
        identifier="scf", path="scf", calculation="scf", kgrid=(4, 4, 4), kshift=(0, 0, 0), **shared
    )
    nscf = generate_pwscf(
        identifier="nscf",
        path="nscf",
        calculation="nscf",
        nosym=True,
        noinv=True,
        dependencies=(scf, "charge_density"),
        **shared,
    )
    return generate_splitqmc_convert("nscf", nscf)


def twist_averaged_dmc(system: Any, orbital_step: Any, job: Any, walkers: int, **options: Any) -> Any:
    """VMC, then DMC at each time step, with `walkers` for each twist. `options` go to generate_qmcpack."""
    sections = [vmc(total_walkers=walkers, warmupsteps=50, blocks=20, steps=2, timestep=0.3)]
    for timestep in TIMESTEPS:
        steps = round(0.2 / timestep)
        sections.append(
            dmc(
                total_walkers=walkers,
                warmupsteps=5 * steps,
                blocks=60,
                steps=steps,
                timestep=timestep,
                nonlocalmoves="v3",
            )
        )
    return generate_qmcpack(
        identifier="dmc",
        path="dmc",
        job=job,
        system=system,
        input_type="basic",
        driver="batched",
        pseudos=["C.BFD.xml"],
        # A first guess. For production, depend also on the 'jastrow' of an optimisation by QMCPACK.
        J2=True,
        J2_init="rpa",
        calculations=sections,
        dependencies=(orbital_step, "orbitals"),
        **options,
    )
