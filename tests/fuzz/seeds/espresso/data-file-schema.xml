<qes:espresso xmlns:qes="urn:qes"><output>
<algorithmic_info><uspp>false</uspp><paw>false</paw></algorithmic_info>
<atomic_species><species name="Ni1"/><species name="O"/></atomic_species>
<atomic_structure alat="2.0e0">
  <atomic_positions><atom name="O">1 2 3</atom><atom name="Ni1">0 0 0</atom></atomic_positions>
  <cell><a1>2 0 0</a1><a2>2 4 0</a2><a3>0 0 8</a3></cell>
</atomic_structure>
<basis_set><gamma_only>false</gamma_only><fft_grid nr1="4" nr2="6" nr3="9"/></basis_set>
<band_structure><lsda>true</lsda><noncolin>false</noncolin>
  <ks_energies><k_point weight="0.5">0 0 0</k_point>
    <eigenvalues>-0.1 -0.2</eigenvalues><occupations>1 0</occupations></ks_energies>
  <ks_energies><k_point weight="0.5">0.5 -0.125 0</k_point>
    <eigenvalues>0.3 0.4</eigenvalues><occupations>1 0</occupations></ks_energies>
</band_structure></output></qes:espresso>
