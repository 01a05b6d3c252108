warpstep_layer(debug captures check gdb run)

# Conditions run these for every warp that passes their line.
set_source_files_properties(
  expression/warp_evaluator.cpp expression/word_evaluator.cpp
  virtual/trap_sieve.cpp virtual/word_range.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "$<$<CONFIG:Release,RelWithDebInfo>:-O3>;-fno-trapping-math;-ffp-contract=off")
