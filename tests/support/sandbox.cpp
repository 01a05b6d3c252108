#include "support/sandbox.h"

#include <cstdlib>

namespace warpstep::test {
namespace {

void setVariable(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    ::setenv(name.c_str(), value->c_str(), 1);
  } else {
    ::unsetenv(name.c_str());
  }
}

}  // namespace

ScopedVariable::ScopedVariable(std::string name, const std::optional<std::string>& value)
    : name_(std::move(name)) {
  if (const char* previous = std::getenv(name_.c_str())) previous_ = previous;
  setVariable(name_, value);
}

ScopedVariable::~ScopedVariable() {
  setVariable(name_, previous_);
}

Sandbox::Sandbox(const Files& files)
    : root_(folder_.path() / "Zoë's $work, 2"),
      cache_("WARPSTEP_CACHE_DIR", folder_.path() / "cache") {
  fs::create_directories(root_);
  write(files);
}

void Sandbox::write(const Files& files) const {
  for (const auto& [name, content] : files) {
    writeFile(root_ / name, content);
    if (content.starts_with("#!")) fs::permissions(root_ / name, fs::perms::owner_all);
  }
}

Files Sandbox::snapshot() const {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_)) {
    files[entry.path().lexically_relative(root_)] = entry.is_regular_file() ? readFile(entry) : "";
  }
  return files;
}

std::string damaged(std::string text, std::mt19937& random) {
  for (size_t hits = 1 + random() % 4; hits > 0 && !text.empty(); --hits) {
    const size_t at = random() % text.size();
    const size_t kind = random() % 4;
    if (kind == 0) text[at] = static_cast<char>(random());
    if (kind == 1) text[at] = text[random() % text.size()];
    if (kind == 2) text.insert(random() % text.size(), text.substr(at, random() % 20));
    if (kind == 3) text.erase(at, random() % 10 == 0 ? std::string::npos : random() % 20);
  }
  return text;
}

}  // namespace warpstep::test
