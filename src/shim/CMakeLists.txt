# warpstep sees only the protocol. The library is loaded into users' programs, so it uses nothing
# but the C library, and has no debug information for gdb to read or step into.
add_library(shim INTERFACE)
warpstep_export_headers(shim INTERFACE)

file(GLOB sources CONFIGURE_DEPENDS preload/*.cpp)
add_library(warpstep-shim MODULE ${sources})
target_link_libraries(warpstep-shim PRIVATE shim)
target_compile_options(warpstep-shim PRIVATE -O2 -g0 -fno-exceptions -fno-rtti -fvisibility=hidden
                       -fasynchronous-unwind-tables -fno-sanitize=all -ftls-model=initial-exec)
# Under the driver's name it is what a program gets that asks for the driver: see driver_guard.cpp.
target_link_options(warpstep-shim PRIVATE -nodefaultlibs -fno-sanitize=all
                    LINKER:-soname,libcuda.so.1,-z,defs,-z,now,-Bsymbolic-functions)
target_link_libraries(warpstep-shim PRIVATE c)
