// Package cache provides a bounded cache that evicts the least recently used entries.
package cache

// A Cache retains at least its capacity in recently used entries, and at most
// twice that. It is not safe for concurrent use.
type Cache[K comparable, V any] struct {
	capacity          int
	current, previous map[K]V // two generations; previous is evicted as a whole
}

// New returns an empty cache.
func New[K comparable, V any](capacity int) *Cache[K, V] {
	return &Cache[K, V]{capacity: capacity, current: map[K]V{}}
}

// Get returns the value for key. On a miss it stores the result of compute.
func (c *Cache[K, V]) Get(key K, compute func() V) V {
	if value, ok := c.current[key]; ok {
		return value
	}
	value, ok := c.previous[key]
	if !ok {
		value = compute()
	}
	c.Put(key, value)
	return value
}

// Peek returns the value for key without marking it as recently used.
func (c *Cache[K, V]) Peek(key K) (V, bool) {
	value, ok := c.current[key]
	if !ok {
		value, ok = c.previous[key]
	}
	return value, ok
}

// Put stores value under key.
func (c *Cache[K, V]) Put(key K, value V) {
	if len(c.current) >= c.capacity {
		c.previous, c.current = c.current, make(map[K]V, c.capacity)
	}
	c.current[key] = value
}
