splitqmc_library(input
  SOURCES xml.cpp diagnostics.cpp node.cpp check_value.cpp check_document.cpp deck_schema.cpp
          includes.cpp particles.cpp determinants.cpp jastrows.cpp hamiltonian_terms.cpp densities.cpp sections.cpp
          read_deck.cpp deck_list.cpp parameter_overrides.cpp pseudopotential_schema.cpp pseudopotential.cpp eshdf.cpp
  PUBLIC splitqmc_io
  PRIVATE LibXml2::LibXml2)
# Reading takes milliseconds. Optimising it further would only double its build time.
target_compile_options(splitqmc_input PRIVATE $<$<CONFIG:Release>:-O1>)
