warpstep_layer(project wrapper toolchain ptx tomlplusplus::tomlplusplus)
add_dependencies(project warpstep-wrapper warpstep-hook)
