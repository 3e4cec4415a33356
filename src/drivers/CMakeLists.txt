splitqmc_library(drivers
  SOURCES block_averages.cpp branching.cpp deck_run.cpp ensemble.cpp failure.cpp group_roll.cpp population.cpp
          restart_files.cpp run_options.cpp section_plan.cpp section_run.cpp stop_signals.cpp trial_energy.cpp walk.cpp
  PUBLIC splitqmc_checkpoint splitqmc_engine splitqmc_input splitqmc_model splitqmc_output splitqmc_parallel
  PRIVATE splitqmc_io splitqmc_stats)
target_compile_definitions(splitqmc_drivers PRIVATE SPLITQMC_VERSION="${PROJECT_VERSION}")
