warpstep_layer(project toolchain ptx nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
