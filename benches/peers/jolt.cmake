# Jolt's release build has its profiler in it, which a game would not ship.
set(PROFILER_IN_DEBUG_AND_RELEASE OFF CACHE BOOL "")
set(GENERATE_DEBUG_SYMBOLS OFF CACHE BOOL "")
# Its warnings are errors, and newer compilers have more of them.
set(ENABLE_ALL_WARNINGS OFF CACHE BOOL "")
