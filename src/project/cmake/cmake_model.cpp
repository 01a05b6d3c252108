#include "project/cmake/cmake_model.h"

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"

namespace warpstep::project {
namespace {

constexpr const char* kApiFolder = ".cmake/api/v1";

CmakeTarget readTarget(const Json& json, const Json& roots) {
  CmakeTarget target{.id = json["id"].text(),
                     .name = json["name"].text(),
                     .isLibrary = json["type"].text().ends_with("LIBRARY")};
  if (json["type"].text() == "EXECUTABLE") {
    target.executable =
        fs::path(roots["build"].text()) / json["artifacts"].items().at(0)["path"].text();
  }
  for (const Json& source : json["sources"].items()) {
    target.sources.push_back(fs::path(roots["source"].text()) / source["path"].text());
  }
  for (const Json& group : json["compileGroups"].items()) {
    for (const Json& include : group["includes"].items()) {
      if (!include["isSystem"].booleanOr(false))
        appendIfNew(target.includeFolders, fs::path(include["path"].text()));
    }
  }
  for (const Json& dependency : json["dependencies"].items())
    target.dependencies.push_back(dependency["id"].text());
  return target;
}

}  // namespace

void requestCmakeModel(const fs::path& buildFolder) {
  writeFile(buildFolder / kApiFolder / "query/codemodel-v2", "");
}

std::vector<CmakeTarget> readCmakeModel(const fs::path& buildFolder,
                                        const std::string& configuration) {
  const fs::path replies = buildFolder / kApiFolder / "reply";
  const auto read = [&](const Json& reference) {
    return Json::parse(readFile(replies / reference["jsonFile"].text()));
  };
  std::vector<fs::path> indexes = listFolder(replies);
  std::erase_if(indexes, [](const fs::path& file) {
    return !file.filename().native().starts_with("index-");
  });
  if (indexes.empty())
    throw Error("this CMake does not describe its targets", "Install CMake 3.15 or later.");

  const Json model = read(Json::parse(readFile(indexes.back()))["reply"]["codemodel-v2"]);
  std::vector<Json> configurations = model["configurations"].items();
  preferThose(configurations,
              [&](const Json& each) { return each["name"].text() == configuration; });
  std::vector<CmakeTarget> targets;
  for (const Json& reference : configurations.at(0)["targets"].items()) {
    targets.push_back(readTarget(read(reference), model["paths"]));
  }
  return targets;
}

}  // namespace warpstep::project
