#include "wrapper/write_guard.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "base/unique_fd.h"

namespace warpstep::wrapper {
namespace {

// From linux/landlock.h, which the oldest supported systems lack.
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr unsigned kAskVersion = 1;
constexpr int kPathBeneath = 1;
constexpr uint64_t kWriteFile = 1 << 1;
constexpr uint64_t kChangeFolder = 0x3ff0;  // Remove, make and move entries of every kind.
constexpr uint64_t kTruncate = 1 << 14;

struct __attribute__((packed)) PathBeneath {
  uint64_t access;
  int32_t descriptor;
};

struct Ruleset {
  UniqueFd descriptor;
  uint64_t access;

  /// A link is passed over: what it leads to is judged where that lies.
  void allow(const fs::path& path) const {
    const UniqueFd file(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0 || S_ISLNK(status.st_mode)) return;
    const PathBeneath rule{S_ISDIR(status.st_mode) ? access : access & ~kChangeFolder, file.get()};
    ::syscall(kAddRule, descriptor.get(), kPathBeneath, &rule, 0);
  }

  /// Landlock can only allow, so everything beside the way to `guarded` is.
  void allowAround(const fs::path& path, const std::vector<fs::path>& guarded) const {
    if (std::ranges::find(guarded, path) != guarded.end()) return;
    if (std::ranges::none_of(guarded, [&](const fs::path& each) { return isInside(each, path); })) {
      return allow(path);
    }
    for (const fs::path& entry : listFolder(path)) allowAround(entry, guarded);
  }
};

}  // namespace

void forbidWrites(const std::vector<fs::path>& guarded, const fs::path& allowed) {
  // Version 1 would refuse every move between folders.
  const long version = ::syscall(kCreateRuleset, nullptr, 0, kAskVersion);
  if (version < 2) return;
  const uint64_t access = kWriteFile | kChangeFolder | (version >= 3 ? kTruncate : 0);
  const Ruleset ruleset{
      UniqueFd(static_cast<int>(::syscall(kCreateRuleset, &access, sizeof access, 0))), access};
  if (!ruleset.descriptor) return;
  ruleset.allowAround("/", guarded);
  ruleset.allow(allowed);
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ::syscall(kRestrictSelf, ruleset.descriptor.get(), 0);
}

}  // namespace warpstep::wrapper
