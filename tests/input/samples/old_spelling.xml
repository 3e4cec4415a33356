<?xml version="1.0"?>
<!-- The spellings of QMCPACK 3, with an include and saved walkers. -->
<simulation>
  <include href="particles.xml"/>
  <wavefunction name="psi0" target="e">
    <determinantset type="einspline" href="orbitals.h5" source="i" twistnum="1" sort="0" gpusharing="auto">
      <slaterdeterminant>
        <determinant id="updet" size="2">
          <occupation mode="excited" format="band" pairs="1" spindataset="0">0 1 2 3</occupation>
        </determinant>
        <determinant id="downdet" size="1"><occupation mode="ground" spindataset="1"/></determinant>
      </slaterdeterminant>
    </determinantset>
  </wavefunction>
  <hamiltonian name="h0" type="generic" target="e">
    <pairpot type="coulomb" name="ElecElec" source="e" target="e"/>
    <pairpot type="coulomb" name="ElecIon" source="i" target="e"/>
    <constant type="coulomb" name="IonIon" source="i" target="i"/>
    <estimator type="spindensity">
      <parameter name="dr">0.3 0.5 1</parameter>
      <parameter name="cell">2 0 0 0 2 0 0 0 2</parameter>
      <parameter name="center">3 2 1</parameter>
    </estimator>
  </hamiltonian>
  <mcwalkerset fileroot="run" node="-1" nprocs="4" version="0 4" collected="yes"/>
  <qmc method="vmc" move="pbyp" gpu="yes">
    <walkers>4</walkers>
    <parameter name="samples">96</parameter>
    <parameter name="stepsbetweensamples">5</parameter>
    <parameter name="tau">0.25</parameter>
  </qmc>
  <qmc method="dmc_batch"><parameter name="nonlocalmove">yes</parameter></qmc>
</simulation>
