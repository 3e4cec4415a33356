<?xml version="1.0"?>
<qmcsystem>
  <hamiltonian name="h0" type="generic" target="e">
    <pairpot type="coulomb" name="ElecElec" source="e" target="e"/>
    <pairpot type="coulomb" name="IonIon" source="ion0" target="ion0"/>
    <pairpot type="pseudo" name="PseudoPot" source="ion0" wavefunction="psi0" format="xml">
      <pseudo elementType="C" href="../diamond/C.BFD.xml"/>
    </pairpot>
  </hamiltonian>
</qmcsystem>
