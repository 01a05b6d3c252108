warpstep_layer(lint clangd findings)
