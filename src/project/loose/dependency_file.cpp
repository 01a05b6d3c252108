#include "project/loose/dependency_file.h"

#include <algorithm>

namespace warpstep::project {

std::vector<std::string> parseDependencies(std::string_view text) {
  std::vector<std::string> names(1);
  for (size_t at = std::min(text.find(": "), text.size()) + 1; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      names.back() += text[++at];
    } else if (pair == "\\\n" || text[at] == ' ' || text[at] == '\t') {
      if (pair == "\\\n") ++at;
      names.emplace_back();
    } else if (text[at] == '\n') {
      break;
    } else {
      names.back() += text[at];
    }
  }
  std::erase(names, "");
  return names;
}

}  // namespace warpstep::project
