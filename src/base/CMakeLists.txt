warpstep_layer(base fmt::fmt Threads::Threads nlohmann_json::nlohmann_json)
