#pragma once

namespace tr::mem {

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
  list_node_t* previous_ = nullptr;
  list_node_t* next_ = nullptr;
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
  [[nodiscard]] T* front() const noexcept { return static_cast<T*>(first_); }
  [[nodiscard]] T* back() const noexcept {
    return first_ ? static_cast<T*>(first_->previous_) : nullptr;
  }
  static T* after(const node_t& node) noexcept { return static_cast<T*>(node.next_); }
  static bool is_linked(const node_t& node) noexcept { return node.previous_ != nullptr; }

  /// Adds `node` at the end, unless it is already here.
  void push_back(node_t& node) noexcept {
    if (is_linked(node)) return;
    if (first_) {
      node.previous_ = first_->previous_;
      node.previous_->next_ = &node;
    } else {
      first_ = &node;
    }
    first_->previous_ = &node;
  }

  /// Removes `node`, if it is here.
  void remove(node_t& node) noexcept {
    if (!is_linked(node)) return;
    (node.next_ ? node.next_ : first_)->previous_ = node.previous_;
    (&node == first_ ? first_ : node.previous_->next_) = node.next_;
    node.previous_ = node.next_ = nullptr;
  }

  T* pop_front() noexcept {
    T* item = front();
    if (item) remove(*item);
    return item;
  }

 private:
  node_t* first_ = nullptr;  // its `previous_` is the last node
};

}  // namespace tr::mem
