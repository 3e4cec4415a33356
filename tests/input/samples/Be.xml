<?xml version="1.0"?>
<!-- Made-up numbers on a linear grid. -->
<pseudo version="0.5">
  <header symbol="Be" atomic-number="4" zval="2" relativistic="no"/>
  <grid type="linear" units="bohr" ri="0.0" rf="2.0" npts="5"/>
  <semilocal units="hartree" format="r*V" npots-down="2" npots-up="0" l-local="1" nrule="3">
    <vps principal-n="0" l="s" cutoff="1.25">
      <radfunc>
        <grid type="linear" ri="0" rf="2" npts="5"/>
        <data>0.0 0.75 -1.5 -2.0 -2.0</data>
      </radfunc>
    </vps>
    <vps l="p" cutoff="1.5">
      <radfunc><data>0.0 -0.001 -1.75 -2.0 -2.0</data></radfunc>
    </vps>
  </semilocal>
  <pseudowave-functions units="electrons/bohr^(-3/2)"><pswf l="s"/></pseudowave-functions>
</pseudo>
