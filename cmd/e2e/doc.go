// Package e2e contains the end-to-end tests and benchmarks, which run the built
// weft binary against a mock model server.
package e2e
