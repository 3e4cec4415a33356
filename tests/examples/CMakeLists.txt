find_package(Python3 COMPONENTS Interpreter)
foreach(suite IN ITEMS Decks Subcommands BatchScripts Manual)
  add_test(NAME Examples.${suite} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/examples_test.py ${suite})
  set_tests_properties(Examples.${suite} PROPERTIES
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};OMP_NUM_THREADS=set:1"
    DISABLED $<NOT:$<BOOL:${Python3_FOUND}>>)
endforeach()
