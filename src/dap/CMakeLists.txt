warpstep_layer(dap debug project nlohmann_json::nlohmann_json)
