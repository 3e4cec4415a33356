"""`splitqmc convert` as a Nexus step, in place of pw2qmcpack.x, which needs a patched Quantum ESPRESSO."""

import shlex
from pathlib import Path
from typing import Any

from nexus import Convertpw4qmc, Convertpw4qmcInput, job


class SplitqmcConvert(Convertpw4qmc):  # type: ignore[misc]
    """Like convertpw4qmc it writes eshdf.h5, but it also reads the files of a pw.x built without HDF5."""

    def incorporate_result(self, result_name: str, result: Any, sim: Any) -> None:
        control = sim.input.control
        folder = Path(sim.locdir, control.outdir, f"{control.prefix}.save").resolve()
        self.input.data_file = shlex.quote(str(folder))

    def app_command(self) -> str:
        return f"splitqmc convert {self.input.data_file}"

    def check_sim_status(self) -> None:
        super().check_sim_status()
        self.failed = "Fatal Error" in self.errfile_text()


def generate_splitqmc_convert(path: str, pwscf: Any) -> SplitqmcConvert:
    """Converts the orbitals of the step `pwscf`, on the machine where Nexus itself runs."""
    return SplitqmcConvert(
        identifier="convert",
        path=path,
        job=job(serial=True, local=True),
        input=Convertpw4qmcInput(),
        dependencies=(pwscf, "orbitals"),
    )
