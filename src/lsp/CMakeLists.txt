warpstep_layer(lsp clangd lint)
