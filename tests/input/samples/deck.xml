<?xml version="1.0"?>
<!-- Made-up numbers, no two alike, for nearly all that a deck can say. -->
<simulation>
  <project id="sample" series="3">
    <parameter name="driver_version">batched</parameter>
    <parameter name="max_seconds">7200</parameter>
    <application name="qmcpack" role="molecu" class="serial" version="1.0"/>
  </project>
  <random seed="71"/>
  <qmcsystem>
    <simulationcell>
      <parameter name="lattice" units="bohr">8.0 0.5 0.0 0.0 4.0 0.0 0.25 0.0 5.0</parameter>
      <parameter name="bconds">p p p</parameter>
      <parameter name="LR_dim_cutoff">25</parameter>
    </simulationcell>
    <particleset name="e" random="yes" randomsrc="ion0">
      <group name="u" size="3"><parameter name="charge">-1</parameter></group>
      <group name="d" size="2" mass="1.0"/>
    </particleset>
    <particleset name="ion0">
      <group name="Be" size="2">
        <parameter name="charge">2</parameter>
        <parameter name="valence">2</parameter>
        <parameter name="atomicnumber">4</parameter>
        <attrib name="position" datatype="posArray" condition="0">
          0.0 0.125 0.375
          4.0 0.25 0.0
        </attrib>
      </group>
      <group name="H" size="1">
        <parameter name="charge">1</parameter>
        <attrib name="position" datatype="posArray" condition="1">0.5 0.25 0.75</attrib>
      </group>
    </particleset>
    <wavefunction name="psi0" target="e">
      <sposet_collection type="bspline" href="orbitals.h5" source="ion0" tilematrix="2 0 0 1 1 0 0 0 1"
                         twistnum="2"
                         twist="0.5 0 -0.25"
                         meshfactor="0.8" precision="float" gpusharing="yes" Spline_Size_Limit_MB="512">
        <sposet name="up" size="4" spindataset="0">
          <occupation mode="excited" format="energy">-3 5</occupation>
        </sposet>
        <sposet name="down" size="2" spindataset="1"/>
      </sposet_collection>
      <determinantset>
        <slaterdeterminant delay_rank="16">
          <determinant sposet="up"/>
          <determinant sposet="down"/>
        </slaterdeterminant>
      </determinantset>
      <jastrow name="J1" type="One-Body" function="bspline" source="ion0">
        <correlation elementType="H" size="3" rcut="1.5" cusp="1">
          <coefficients id="eH" type="Array">-0.3 -0.2 -0.001</coefficients>
        </correlation>
      </jastrow>
      <jastrow name="J2" type="Two-Body" function="bspline">
        <correlation speciesA="u" speciesB="d" size="2">
          <coefficients id="ud" type="Array" optimize="no">0.4 0.15</coefficients>
        </correlation>
      </jastrow>
      <jastrow name="J3" type="eeI" function="polynomial" source="ion0">
        <correlation ispecies="Be" especies1="u" especies2="d" isize="3" esize="2" rcut="1.75">
          <coefficients id="udBe" type="Array"/>
        </correlation>
      </jastrow>
    </wavefunction>
    <hamiltonian name="h0" type="generic" target="e">
      <pairpot type="coulomb" name="ElecElec" source="e" target="e"/>
      <pairpot type="coulomb" name="IonIon" source="ion0" target="ion0"/>
      <pairpot type="pseudo" name="PseudoPot" source="ion0" wavefunction="psi0" format="xml" DLA="yes">
        <pseudo elementType="H" href="H.xml" disable_randomize_grid="yes"/>
        <pseudo elementType="Be" href="Be.xml" nrule="6" l-local="0"/>
      </pairpot>
      <pairpot type="MPC" name="MPC" source="e" target="e" ecut="60.0" cutoff="12.5" physical="no"/>
      <estimator type="flux" name="Flux"/>
      <estimator type="chiesa" name="KEcorr" source="e" psi="psi0"/>
      <estimator type="density" name="Density" delta="0.5 0.25 0.1"/>
    </hamiltonian>
  </qmcsystem>
  <qmc method="vmc" move="pbyp" checkpoint="-1">
    <estimator name="LocalEnergy" hdf5="no"/>
    <parameter name="total_walkers">1000</parameter>
    <parameter name="warmupsteps">7</parameter>
    <parameter name="blocks">20</parameter>
    <parameter name="steps">11</parameter>
    <parameter name="substeps">2</parameter>
    <parameter name="timestep">0.3</parameter>
    <parameter name="usedrift">no</parameter>
  </qmc>
  <loop max="2">
    <qmc method="dmc" move="pbyp" checkpoint="5">
      <estimators>
        <estimator type="spindensity" name="Spin">
          <parameter name="grid">4 5 6</parameter>
        </estimator>
      </estimators>
      <parameter name="walkers_per_rank">64</parameter>
      <parameter name="targetwalkers">130</parameter>
      <parameter name="timestep">0.005</parameter>
      <parameter name="nonlocalmoves">v3</parameter>
      <parameter name="branching_cutoff_scheme">ZSGMA</parameter>
      <parameter name="refenergy_update_scheme">limited_history</parameter>
      <parameter name="feedback">0.7</parameter>
      <parameter name="sigmaBound">9</parameter>
      <parameter name="energyUpdateInterval">13</parameter>
      <parameter name="blocks_between_recompute">6</parameter>
    </qmc>
  </loop>
</simulation>
