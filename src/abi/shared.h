/* Access to words that another process may change at any moment. Each reads or writes exactly
 * once, so a value that has been checked stays the value that is used, and they keep their order.
 */
#pragma once

#define shared_load(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define shared_store(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define shared_swap(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)
#define shared_add(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)
/* Yields whether `place` held `old`, and so now holds `new`. */
#define shared_replace(place, old, new) __sync_bool_compare_and_swap(&(place), old, new)
