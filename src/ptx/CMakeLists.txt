warpstep_layer(ptx base PkgConfig::dw PkgConfig::elf PkgConfig::zstd PkgConfig::lz4)
