// Package scale measures the built binary, on Linux. It holds benchmarks alone:
//
//	go test ./internal/e2e/scale -bench . -benchtime 1x
package scale
