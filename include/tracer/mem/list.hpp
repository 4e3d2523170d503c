#pragma once

namespace tr::mem {

/// The links of any list, so that all lists share their code.
struct list_links_t {
  /// Joins the end of the list that starts at `first`, unless it is linked already.
  void join(list_links_t*& first) noexcept {
    if (previous) return;
    if (first) {
      previous = first->previous;
      previous->next = this;
    } else {
      first = this;
    }
    first->previous = this;
  }

  void leave(list_links_t*& first) noexcept {
    if (!previous) return;
    (next ? next : first)->previous = previous;
    (this == first ? first : previous->next) = next;
    previous = next = nullptr;
  }

  list_links_t* previous = nullptr;  ///< the first's is the last
  list_links_t* next = nullptr;
};

/// The base that lets an object be in one `list_t` per `Tag`.
template <class Tag = void>
class list_node_t {
 public:
  constexpr list_node_t() = default;
  list_node_t(const list_node_t&) = delete;
  list_node_t& operator=(const list_node_t&) = delete;

 private:
  template <class, class>
  friend class list_t;
  list_links_t links_;
};

/// An intrusive list: it never allocates and owns nothing.
template <class T, class Tag = void>
class list_t {
  using node_t = list_node_t<Tag>;

 public:
  /// Stays valid when the item it is on leaves the list.
  class iterator_t {
   public:
    explicit iterator_t(T* item) noexcept : item_(item), next_(item ? after(*item) : nullptr) {}
    T& operator*() const noexcept { return *item_; }
    void operator++() noexcept { *this = iterator_t(next_); }
    bool operator==(const iterator_t& other) const noexcept { return item_ == other.item_; }

   private:
    T* item_;
    T* next_;
  };

  constexpr list_t() = default;
  list_t(const list_t&) = delete;
  list_t& operator=(const list_t&) = delete;

  [[nodiscard]] iterator_t begin() const noexcept { return iterator_t(front()); }
  [[nodiscard]] iterator_t end() const noexcept { return iterator_t(nullptr); }
  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }
  [[nodiscard]] T* front() const noexcept { return item_of(first_); }
  [[nodiscard]] T* back() const noexcept { return first_ ? item_of(first_->previous) : nullptr; }
  static T* after(const node_t& node) noexcept { return item_of(node.links_.next); }
  static bool is_linked(const node_t& node) noexcept { return node.links_.previous != nullptr; }

  /// Adds `node` at the end, unless it is already here.
  void push_back(node_t& node) noexcept { node.links_.join(first_); }
  /// Removes `node`, if it is here.
  void remove(node_t& node) noexcept { node.links_.leave(first_); }

  T* pop_front() noexcept {
    T* item = front();
    if (item) remove(*item);
    return item;
  }

 private:
  static T* item_of(list_links_t* links) noexcept {
    return static_cast<T*>(reinterpret_cast<node_t*>(links));
  }

  list_links_t* first_ = nullptr;
};

}  // namespace tr::mem
