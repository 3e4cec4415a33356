<?xml version="1.0"?>
<!-- A bare proton: V in rydberg, on a logarithmic grid. -->
<pseudo>
  <header symbol="H" zval="1"/>
  <grid type="log" ri="0.5" rf="4" npts="4"/>
  <semilocal units="rydberg" format="V">
    <vps l="s"><radfunc><data>-4 -2 -1 -0.5</data></radfunc></vps>
  </semilocal>
</pseudo>
