<?xml version="1.0"?>
<qmcsystem>
  <simulationcell>
    <parameter name="scale">2</parameter>
    <parameter name="lattice">3 0 0 0 4 0 0 0 5</parameter>
  </simulationcell>
  <particleset name="i" size="3">
    <group name="H"><parameter name="charge">1</parameter></group>
    <group name="He"><parameter name="charge">2</parameter><parameter name="mass" unit="amu">4</parameter></group>
    <attrib name="position" datatype="posArray" condition="1">0.5 0 0  0 0.5 0  0 0 0.5</attrib>
    <attrib name="ionid" datatype="stringArray">H He H</attrib>
  </particleset>
  <particleset name="e">
    <group name="u" size="2"><attrib name="position" datatype="posArray">1 2 3  4 5 6</attrib></group>
    <group name="d" size="1"><attrib name="position" datatype="posArray">7 8 9</attrib></group>
  </particleset>
</qmcsystem>
