<?xml version="1.0"?>
<simulation>
  <project id="twists" series="0"/>
  <include href="cell.xml"/>
  <wavefunction name="psi0" target="e">
    <sposet_collection type="bspline" href="../diamond/diamond.h5" source="ion0" twist="0.5 0 0">
      <sposet name="bands" size="4"/>
    </sposet_collection>
    <determinantset>
      <slaterdeterminant>
        <determinant sposet="bands"/>
        <determinant sposet="bands"/>
      </slaterdeterminant>
    </determinantset>
    <jastrow name="J2" type="Two-Body" function="bspline">
      <correlation speciesA="u" speciesB="u" size="4">
        <coefficients id="uu" type="Array">0.25 0.15 0.07 0.02</coefficients>
      </correlation>
      <correlation speciesA="u" speciesB="d" size="4">
        <coefficients id="ud" type="Array">0.38 0.20 0.09 0.025</coefficients>
      </correlation>
    </jastrow>
  </wavefunction>
  <include href="hamiltonian.xml"/>
  <qmc method="vmc" move="pbyp">
    <parameter name="total_walkers">128</parameter>
    <parameter name="warmupsteps">50</parameter>
    <parameter name="blocks">40</parameter>
    <parameter name="steps">2</parameter>
    <parameter name="timestep">0.3</parameter>
  </qmc>
  <qmc method="dmc" move="pbyp">
    <parameter name="total_walkers">128</parameter>
    <parameter name="warmupsteps">50</parameter>
    <parameter name="blocks">60</parameter>
    <parameter name="steps">10</parameter>
    <parameter name="timestep">0.04</parameter>
    <parameter name="nonlocalmoves">v3</parameter>
  </qmc>
</simulation>
