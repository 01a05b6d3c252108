#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <string_view>
#include <vector>

namespace warpstep {

template <typename Item, typename Range>
void append(std::vector<Item>& list, const Range& more) {
  list.insert(list.end(), std::begin(more), std::end(more));
}

template <typename Item>
void append(std::vector<Item>& list, std::initializer_list<Item> more) {
  list.insert(list.end(), more);
}

template <typename Range, typename Item>
bool holds(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

/// Returns whether `item` was new.
template <typename Item>
bool appendIfNew(std::vector<Item>& list, const Item& item) {
  if (holds(list, item)) return false;
  list.push_back(item);
  return true;
}

/// Drops the items that fail `test`, unless all do.
template <typename Item, typename Test>
void preferThose(std::vector<Item>& list, const Test& test) {
  if (std::ranges::none_of(list, test)) return;
  std::erase_if(list, [&](const Item& item) { return !test(item); });
}

inline bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return holds(words, word);
}

}  // namespace warpstep
